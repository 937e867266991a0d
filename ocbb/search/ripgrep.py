"""Running ripgrep and reading its answers. A failure is never taken for "no matches"."""

import functools
import itertools
import os
import re
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from ocbb import dirs, git, process, wording
from ocbb.binaries import catalog, locate
from ocbb.errors import OcbbError
from ocbb.search.content import LARGE_BYTES
from ocbb.search.query import Query
from ocbb.watch import status
from ocbb.workspace import STAGED

SECONDS = 60
SHORT_LINE = 240  # a line of hits that has no more characters than this is shown whole
_CLOCK_LAG_NS = 20_000_000  # the clock that stamps files may be this far behind
NOT_PLAIN_ASCII = Query(r"(?-u:[\x00\x80-\xff])")
_WALK_FLAGS = ("--hidden", "--glob=!.git", f"--glob=!{STAGED}")
# A name ends at NUL, so it may hold anything else: colons, newlines, bytes that are not UTF-8.
_COUNT = re.compile(r"([^\0]+)\0(\d+)\r?\n")
_BLOCK = re.compile(r"([^\0]+)\0((?:\d[^\n]*+\n)++)(?:\r?\n)?")
_LINE = re.compile(r"^(\d+):(?:(\d+):)?", re.MULTILINE)
_NOT_FATAL = re.compile(r"\(os error \d+\)|error parsing glob|: line \d+: ")
_IGNORED = re.compile(r"^(?:rg: )?DEBUG\|ignore::walk\|[^\n]*?: ignoring (.*?): Ignore\((.*)", re.MULTILINE)
_LARGE = re.compile(r"^(?:rg: )?DEBUG\|ignore::walk\|[^\n]*?: ignoring (.*): \d+ bytes\r?$", re.MULTILINE)
_SEARCH_RULE = re.compile(r'from: Some\("[^"]*\.(?:rg)?ignore"\)')
_DEBUG = re.compile(r"^(?:rg: )?DEBUG\|.*\n?", re.MULTILINE)


class Walk(NamedTuple):
    """What ripgrep found below some directories, and what it left out."""

    files: list[str]
    large: list[str]  # the files over `LARGE_BYTES`, which are not among `files`
    ignored: list[str]  # the files and directories that ignore rules left out
    ignored_by_git: list[str]  # those of them that git's rules left out, and not `.ignore` or `.rgignore`


class Hits(Protocol):
    """One file's matching lines."""

    @property
    def data(self) -> bytes | None:
        """The file's bytes, if it was searched in this process."""

    def __len__(self) -> int: ...

    def take(self, part: slice) -> list[tuple[int, int]]:
        """Return the number of each line in `part`, and the byte offset of its first match.

        The offset is for cutting a long line, and may be 0 in one of `SHORT_LINE` bytes or fewer.
        """


class _PrintedHits:
    """One file's matching lines as ripgrep printed them. Only those that are shown get parsed."""

    data = None

    def __init__(self, printed: str) -> None:
        self._printed = printed

    def __len__(self) -> int:
        return self._printed.count("\n")

    def take(self, part: slice) -> list[tuple[int, int]]:
        found = itertools.islice(_LINE.finditer(self._printed), part.start, part.stop)
        return [(int(line[1]), int(line[2] or 1) - 1) for line in found]


class Ripgrep:
    """One call's use of ripgrep. Files that could not be read are collected in `warnings`."""

    def __init__(self, root: str, cancel: process.Cancel) -> None:
        self.root = root
        self.cancel = cancel
        self.warnings: set[str] = set()
        self._started = time.time_ns()

    @functools.cached_property
    def binary(self) -> locate.Binary:
        return locate.require(catalog.RG)

    def walk(self, roots: Sequence[str], *, no_ignore: bool, sizes: bool) -> Walk:
        """List what is below the roots. Outside a repository, no ignore rule from above the workspace holds.

        With `sizes`, the large files are listed apart from the others.
        """
        flags = [f"--max-filesize={LARGE_BYTES}"] if sizes else []
        if no_ignore or in_repository(self.root):
            return self._walk(roots, [*flags, "--no-ignore"] if no_ignore else flags)
        flags += ["--no-require-git", "--no-ignore-global"]
        if not any(os.path.exists(os.path.join(parent, ".gitignore")) for parent in dirs.ancestors(self.root)[1:]):
            return self._walk(roots, flags)
        # ripgrep reads the rules of all parents or of none, so the workspace's own hold only in a walk from its top.
        flags.append("--no-ignore-parent")
        whole = self._walk([""] if not all(map(os.path.isabs, roots)) else [], flags)
        hidden = tuple(f"{name}/" for name in whole.ignored)
        rest = self._walk([root for root in roots if os.path.isabs(root) or f"{root}/".startswith(hidden)], flags)
        return Walk(*(first + second for first, second in zip(whole, rest, strict=True)))

    def matching(self, query: Query, files: Sequence[str], *, unicode: bool = True) -> list[str]:
        """Return those of `files` that match."""
        flags = ["--files-with-matches"] if unicode else ["--files-with-matches", "--no-unicode"]
        return [name for out in self._run_in_batches(flags, query, files, False) for name in _names(out)]

    def matching_or_not_ascii(self, query: Query, files: Sequence[str]) -> list[str]:
        """Return those of `files` that match a query from `simple_regex`, or that are not plain ASCII text.

        No other file can match, and this search needs no Unicode, which makes it up to three times as fast.
        """
        either = query._replace(pattern=f"{NOT_PLAIN_ASCII.pattern}|{query.regex}", literal=False)
        return self.matching(either, files, unicode=False)

    def counts(
        self, query: Query, files: Sequence[str], *, light: bool = False, unicode: bool = True
    ) -> dict[str, int]:
        """Return the number of matching lines for each of `files` that has any."""
        outputs = self._run_in_batches(["--count"] if unicode else ["--count", "--no-unicode"], query, files, light)
        return {name: count for out in outputs for name, count in _counts(out).items()}

    def hits(
        self, query: Query, files: Sequence[str], most: int | None = None, *, light: bool = False, unicode: bool = True
    ) -> dict[str, Hits]:
        """Return the matching lines of each of `files`. Their text is left out: it is read along with the anchors."""
        flags = ["--line-number", "--column", "--heading", "--max-columns=1"]
        if not unicode:
            flags.append("--no-unicode")
        if most:
            flags.append(f"--max-count={most}")
        outputs = self._run_in_batches(flags, query, files, light)
        return {_name(name): _PrintedHits(lines) for out in outputs for name, lines in _BLOCK.findall(out)}

    def hits_in(self, query: Query, text: str) -> Hits | None:
        """Return the matching lines of a text, or None if it has none."""
        import tempfile

        with tempfile.TemporaryDirectory(prefix="ocbb-") as directory:
            copy = os.path.join(directory, "text")
            with open(copy, "wb") as file:
                file.write(text.encode())
            return next(iter(self.hits(query, [copy], light=True).values()), None)

    def may_have_changed(self, name: str) -> bool:
        """Return whether a file may have changed since this call began to search."""
        try:
            changed = status.stat(os.path.join(self.root, name)).st_ctime_ns
        except OSError:
            return True
        return changed > self._started - _CLOCK_LAG_NS

    def _run_in_batches(self, flags: list[str], query: Query, files: Sequence[str], light: bool) -> list[str]:
        """Search the files, as many at a time as a command line takes, and return each run's output.

        With no files, this still checks the pattern. For a `light` job, threads would cost more than they save.
        """
        flags = [*flags, "--text", "--no-ignore", *_WALK_FLAGS, *query_flags(query)]
        if light:
            flags.append("--threads=1")
        if not files and not query.surely_valid:
            files = [os.devnull]
        # While one run starts or waits for its last file, another keeps the cores busy.
        return process.side_by_side(lambda batch: self._run(flags, batch)[0], list(process.batches(files)))

    def _walk(self, roots: Sequence[str], flags: list[str]) -> Walk:
        """List files. Only ripgrep's debug output tells which entries it left out, and why."""
        if not roots:
            return Walk([], [], [], [])
        out, trace = self._run(["--files", "--debug", *_WALK_FLAGS, *flags], roots)
        ignored = [(_name(name), rule) for name, rule in _IGNORED.findall(trace) if "Override(" not in rule]
        by_git = [name for name, rule in ignored if not _SEARCH_RULE.search(rule)]
        large = [
            name for name in map(_name, _LARGE.findall(trace)) if not os.path.islink(os.path.join(self.root, name))
        ]
        return Walk(_names(out), large, [name for name, _ in ignored], by_git)

    def _run(self, flags: list[str], names: Sequence[str]) -> tuple[str, str]:
        """Run ripgrep and return its output and its error output. Raises unless only single files failed."""
        # With memory maps, ripgrep would look for NUL bytes only near a file's start.
        argv = [self.binary.path, "--no-config", "--no-mmap", "--null", *flags, "--"]
        argv += [name if name not in ("", "-") else f"./{name}" for name in names]
        done = process.run(argv, seconds=SECONDS, cwd=self.root, cancel=self.cancel)
        complaints = _DEBUG.sub("", done.err).strip()
        minor = [line.removeprefix("rg: ") for line in complaints.split("\n") if _NOT_FATAL.search(line)]
        fatal = complaints.removeprefix("rg: ").startswith("regex parse error") or not minor
        if done.code not in (0, 1, 2) or (done.code == 2 and fatal):
            raise OcbbError(_explain(complaints, done.code))
        self.warnings.update(_name(re.sub(r" \(os error \d+\)", "", line)) for line in minor)
        return os.fsdecode(done.out), done.err


def in_repository(root: str) -> bool:
    """Whether git's rules hold in a workspace. Dotfiles kept in git do not put all of a home under them."""
    return os.path.exists(os.path.join(git.top(root), ".git"))


def query_flags(query: Query) -> list[str]:
    """Return the options that make ripgrep search for a query."""
    flags = ["--with-filename", f"--regexp={query.regex}"]
    if not query.names_return:
        flags.append("--crlf")
    if query.may_need_pcre2:
        flags.append("--engine=auto")
    if query.ignore_case:
        flags.append("--ignore-case")
    if query.multiline:
        flags.append("--multiline")
    return flags


def _name(printed: str) -> str:
    return (printed.replace("\\", "/") if sys.platform == "win32" else printed).removeprefix("./")


def _names(out: str) -> list[str]:
    """Return the names in a list that ripgrep printed. They are cleaned as one text, since there may be very many."""
    return _name(out).replace("\0./", "\0").split("\0")[:-1]


def _counts(out: str) -> dict[str, int]:
    return {_name(name): int(count) for name, count in _COUNT.findall(out)}


def _explain(complaint: str, code: int) -> str:
    """Turn ripgrep's complaint into a message for the caller. Its own advice names flags that the tool lacks."""
    cause = complaint.removeprefix("rg: ").split("\n\nConsider")[0]
    if "--multiline" in complaint:
        return f"The pattern holds a newline. Set {wording.argument('multiline')} to match across lines."
    if "PCRE2: error compiling" in complaint:
        return f"Invalid pattern: {complaint.rpartition('PCRE2: ')[2]}"
    if "--pcre2" in complaint or "PCRE2 is not available" in complaint:
        return f"Invalid pattern: {cause}\nThis ripgrep lacks PCRE2. Rewrite it without look-around or backreferences."
    if "regex" in cause or "pattern" in cause:
        return (
            f"Invalid pattern: {cause}\nEscape special characters, or set {wording.argument('literal')} for plain text."
        )
    return f"ripgrep failed (exit code {code}): {cause or 'line gave no reason'}"
