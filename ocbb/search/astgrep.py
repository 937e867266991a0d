"""Running ast-grep and reading its matches."""

import contextlib
import functools
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence

import msgspec

from ocbb import process
from ocbb.binaries import catalog, locate
from ocbb.errors import OcbbError

SECONDS = 300
_SKIPPED = re.compile(r"entity\|file\|(.*): skipped=(\w+)")
_REASONS = {"invalidUtf8": "ast-grep reads only UTF-8", "fileTooLarge": "too large for ast-grep"}


class RawPosition(msgspec.Struct, gc=False):
    line: int
    column: int


class RawRange(msgspec.Struct, gc=False):
    start: RawPosition
    end: RawPosition


class RawMatch(msgspec.Struct, gc=False):
    file: str
    range: RawRange
    rule: str = msgspec.field(name="ruleId")


class AstGrep:
    """One call's use of ast-grep. Files that it passed over are collected in `warnings`."""

    def __init__(self, root: str, cancel: process.Cancel) -> None:
        self.root = root
        self.cancel = cancel
        self.warnings: set[str] = set()

    @functools.cached_property
    def _program(self) -> str:
        return locate.require(catalog.AST_GREP).path

    def run(
        self, arguments: Sequence[str], on_line: Callable[[bytes], None] | None = None, config: str = os.devnull
    ) -> process.Finished:
        """Run an ast-grep command.

        A project's sgconfig.yml is not read: it could change which files count as which language.
        """
        argv = [self._program, arguments[0], f"--config={config}", "--color=never", *arguments[1:]]
        return process.run(argv, seconds=SECONDS, cwd=self.root, cancel=self.cancel, on_line=on_line)

    def scan(
        self,
        configs: Mapping[str, Mapping[str, object]],
        language: str,
        files: Sequence[str],
        on_match: Callable[[str, str, tuple[int, int], tuple[int, int]], None],
    ) -> None:
        """Report each match as its rule's name, its file, and the line and column, from 0, of its start and end."""
        decode = msgspec.json.Decoder(RawMatch).decode

        def on_line(line: bytes) -> None:
            match = decode(line)
            start, end = match.range.start, match.range.end
            name = "-" if match.file == "./-" else match.file
            on_match(match.rule, name, (start.line, start.column), (end.line, end.column))

        documents = ({"id": name, "language": language, **config} for name, config in configs.items())
        rules = "\n---\n".join(msgspec.json.encode(document).decode() for document in documents)
        options = ["scan", f"--inline-rules={rules}", "--json=stream", "--inspect=entity", "--"]
        with _forcing(language) as project:
            for batch in process.batches(files):
                done = self.run([*options, *("./-" if name == "-" else name for name in batch)], on_line, project)
                if done.code not in (0, 1) or re.search(r"^Error: |panicked", done.err, re.MULTILINE):
                    raise OcbbError(f"ast-grep failed (exit code {done.code}): {cause(done.err)}")
                self.warnings.update(re.findall(r"^ERROR: (.*?)(?: \(os error \d+\))?$", done.err, re.MULTILINE))
                skipped = [(name, why) for name, why in _SKIPPED.findall(done.err) if why != "emptyFile"]
                self.warnings.update(f"{name}: {_REASONS.get(why, why)}" for name, why in skipped)


def cause(complaint: str) -> str:
    """Return the reason in ast-grep's error output."""
    lines = [line for line in complaint.split("\n") if line.strip() and not line.startswith("sg: ")]
    return complaint.rpartition("▻ ")[2].strip() if "▻" in complaint else " ".join(lines[:3]) or "it gave no reason"


@contextlib.contextmanager
def _forcing(language: str) -> Iterator[str]:
    """A project file that has every file parsed as one language."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="ocbb-") as directory:
        config = os.path.join(directory, "sgconfig.yml")
        with open(config, "wb") as file:
            file.write(msgspec.json.encode({"ruleDirs": [], "languageGlobs": {language: ["*"]}}))
        yield config
