"""Finding the first syntax error in source texts, in any language that ast-grep parses."""

import os
import re
import symtable
import sys
import tempfile
import warnings
from collections.abc import Sequence
from typing import Any

import msgspec

from ocbb import process
from ocbb.errors import OcbbError
from ocbb.languages import Language
from ocbb.search.astgrep import AstGrep, RawMatch, RawRange, cause

MAX_BYTES = 2 << 20
SOURCE = "<ocbb syntax check>"
warnings.filterwarnings("ignore", module=re.escape(SOURCE))


class _Node(msgspec.Struct):
    range: RawRange


class _Captures(msgspec.Struct):
    single: dict[str, _Node]


class _Finding(RawMatch, rename="camel"):
    meta_variables: _Captures | None = None


def first_errors(astgrep: AstGrep, sources: Sequence[tuple[Language, str]]) -> list[int | None]:
    """Return the line of each source's first error, or None for one that parses."""
    lines: list[int | None] = [None] * len(sources)
    if not sources:
        return lines

    def note(row: bytes) -> None:
        finding = msgspec.json.decode(row, type=_Finding)
        node = finding.meta_variables.single.get("GAP") if finding.meta_variables else None
        index = int(os.path.basename(finding.file).partition(".")[0])
        lines[index] = min(lines[index] or sys.maxsize, (node or finding).range.start.line + 1)

    with tempfile.TemporaryDirectory(prefix="ocbb-") as directory:
        for index, (language, text) in enumerate(sources):
            with open(os.path.join(directory, f"{index}{language.suffixes[0]}"), "wb") as file:
                file.write(text.encode())
        rules = [rule for language in {language for language, _ in sources} for rule in _rules(language)]
        inline = "\n---\n".join(msgspec.json.encode(rule).decode() for rule in rules)
        everything = [f"--no-ignore={kind}" for kind in ("hidden", "dot", "exclude", "global", "parent", "vcs")]
        done = astgrep.run(["scan", f"--inline-rules={inline}", "--json=stream", *everything, directory], note)
    if done.code:
        raise OcbbError(f"ast-grep failed: {cause(done.err)}")
    return lines


def python_error(text: str) -> tuple[int, str] | None:
    """Return the line and message of Python's own first complaint.

    ast-grep's grammar lets wrong indentation pass, which is the commonest slip.
    """
    try:
        symtable.symtable(text, SOURCE, "exec")  # parses without building a tree of objects
    except SyntaxError as error:
        return error.lineno or 1, error.msg
    except (ValueError, RecursionError, MemoryError) as error:
        return 1, str(error)
    return None


def bash_accepts(text: str) -> bool:
    """Whether bash is installed and parses the script, which it does not run. The grammar misses rarer forms."""
    bash = next(process.installed("bash"), None)
    if not bash or sys.platform == "win32":
        return False
    return not process.run([bash, "-n", "-O", "extglob"], seconds=10, input=text.encode()).code


def _rules(language: Language) -> list[dict[str, Any]]:
    """Return the rules that find text the parser skipped, and tokens that it invented."""
    # A token that the parser had to invent is an empty node. Some named nodes are rightly empty.
    invented: list[dict[str, Any]] = [{"not": {"pattern": "$_NAMED"}}]
    if language.has_identifiers:
        invented.append({"kind": "identifier"})
    gap = {"stopBy": "end", "all": [{"regex": "^$"}, {"pattern": "$$GAP"}, {"any": invented}]}
    return [
        {"id": f"{language.name}-error", "language": language.name, "rule": {"kind": "ERROR"}},
        {"id": f"{language.name}-gap", "language": language.name, "rule": {"kind": language.root, "has": gap}},
    ]
