"""Finds the places in the project's own files that the output of a failed check points to."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocbb import dirs
from ocbb.workspace import contains

_LONGEST_LINE = 1000
_MOST_CANDIDATES = 500
_FRAME = re.compile(
    r"""
      ^ \s* File [ ] " (?P<traceback> [^"]+ ) ", [ ] line [ ] (?P<traceback_line> \d{1,7} )
    | (?: \( | \bat [ ] | ^ ) (?: file:// )? (?P<absolute> / [^:()]+ ) : (?P<absolute_line> \d{1,7} ) \b
    | (?<! [\w./@+-] ) (?P<plain> [\w./@+-]+ \. [A-Za-z]\w* ) (?: : | \( (?= \d+,\d+ \) ) ) (?P<plain_line> \d{1,7} ) \b
    """,
    re.VERBOSE,
)
_PYTEST_FRAME = re.compile(r"\S+\.py:\d+:(?: in \S+| \w+)?\s*$")
# eslint prints a file's path, and below it a row for each problem.
_LINT_ROW = re.compile(r"\s+(\d{1,7}):\d+\s+error\s")
# go test names files without their directory, which only the package's result line gives.
_GO_PACKAGE = re.compile(r"^FAIL\t(\S+)", re.MULTILINE)
_NO_FAILURE = re.compile(r"[\d)]:? (?:- )?(?:warning|note|information|\w+Warning)\b|^\s*(?:SKIPPED|XFAIL)\b")
_FOREIGN = {"node_modules", "site-packages", "dist-packages", "vendor", ".venv", ".git", ".cargo", "target", "dist"}
_TEST_FILE = re.compile(r"(?:^|[/_.-])(?:tests?|specs?)(?:[/_.-])")


class Frame(NamedTuple):
    """A line of a file."""

    path: str
    line: int


def find(output: str, directories: Sequence[str], root: str) -> list[Frame]:
    """Return the frames under `root`, those most likely to need the fix first. The check ran in `directories`."""
    bases = [folder for directory in directories for folder in dirs.ancestors(directory) if contains(root, folder)]
    for package in _GO_PACKAGE.findall(output)[:20]:
        parts = package.split("/")
        bases += [os.path.join(base, *parts[start:]) for base in directories for start in range(len(parts))]
    found = []
    for name, line in list(dict.fromkeys(_mentions(output)))[:_MOST_CANDIDATES]:
        paths = (os.path.normpath(os.path.join(base, name)) for base in bases)
        path = next(filter(os.path.isfile, paths), None)
        if path and line and _is_own(path, root) and _is_own(os.path.realpath(path), root):
            found.append(Frame(path, line))
    # A runner usually quotes the test that failed, and the fix is usually elsewhere.
    return sorted(dict.fromkeys(found), key=lambda frame: bool(_TEST_FILE.search(os.path.relpath(frame.path, root))))


def _mentions(output: str) -> Iterator[tuple[str, int]]:
    """Yield each file name with a line number, with the innermost frames of a stack first."""
    python_frames = []  # Python prints the innermost frame last, unlike the others
    heading, in_warning = "", False
    for line in output.splitlines():
        if len(line) > _LONGEST_LINE or "\0" in line:
            continue
        # A Rust warning names its place on a later line, and ends at an empty one.
        in_warning = line.startswith("warning") or (in_warning and line.startswith((" ", *"0123456789")))
        if in_warning or _NO_FAILURE.search(line):
            continue
        if row := _LINT_ROW.match(line):
            yield heading, int(row[1])
        elif line.startswith("/"):
            heading = line
        for frame in _FRAME.finditer(line):
            kind = next(kind for kind in ("traceback", "absolute", "plain") if frame[kind])
            name, number = frame[kind], int(frame[f"{kind}_line"])
            if _FOREIGN.intersection(name.split("/")) and kind == "plain":
                continue
            if kind == "traceback" or _PYTEST_FRAME.match(line):
                python_frames.append((name, number))
            else:
                yield name, number
    yield from reversed(python_frames)


def _is_own(path: str, root: str) -> bool:
    return contains(root, path) and not _FOREIGN.intersection(os.path.relpath(path, root).split(os.sep))
