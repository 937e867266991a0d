"""Warnings about likely mistakes in an edit. The text is still written as given; the reply says what looks wrong."""

import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ocbb.core.context import Context
from ocbb.errors import OcbbError, explain
from ocbb.hashline.document import Document
from ocbb.hashline.splice import Revision
from ocbb.hashline.writer import Change
from ocbb.search import dialects, syntax
from ocbb.search.astgrep import AstGrep

BROKE = "no longer parses"
_LONGEST_ECHO = 20
_PYTHON = (".py", ".pyi")
_SHORT_FILE = 200  # lines; parsing all of these costs less than finding the part to parse


class _File(NamedTuple):
    label: str
    change: Change
    before: str
    after: str


def echoes(revision: Revision) -> Iterator[str]:
    """Warn of new lines that repeat the lines next to them, as when a replacement overshoots its range."""
    lines, part = revision.after.lines, revision.after.version.part
    for _, _, start, stop in revision.hunks:
        sizes = range(min(stop - start, _LONGEST_ECHO), 0, -1)
        for seam, size in ((seam, size) for size in sizes for seam in (start, stop) if seam >= size):
            repeated = lines[seam : seam + size]
            if part(seam - size, seam) == part(seam, seam + size) and any(line.strip() for line in repeated):
                what = f"line {seam + 1} repeats" if size == 1 else f"lines {seam + 1}-{seam + size} repeat"
                yield f"{revision.after.label}: {what} what stands just above. Remove one copy if unintended."
                break


def broken_syntax(context: Context, changes: Sequence[Change]) -> list[str]:
    """Return a warning for each file that parsed before and no longer does.

    A false warning makes an agent undo good code, so an error that may be the parser's own is not reported.
    """
    warnings, pending = [], []
    for change in changes:
        revision, path = change.writes, change.final_path
        if not revision or not (dialects.is_json(path) or dialects.grammars(path)):
            continue
        label = context.workspace.label(path)
        if len(revision.after.data) > syntax.MAX_BYTES:
            warnings.append(f"{label}: syntax is not checked in files over {syntax.MAX_BYTES >> 20} MiB.")
            continue
        if path.endswith(_PYTHON) and _surely_parses(revision):
            continue
        file = _File(label, change, _text(revision.before), _text(revision.after))
        if dialects.is_json(path):
            error = dialects.json_error(path, file.after, file.before)
            if error and not dialects.json_error(path, file.before, file.before):
                warnings += _broken(file, error[0], f" ({error[1]})")
        elif not path.endswith(_PYTHON):
            pending.append(file)
        elif error := syntax.python_error(file.after):
            if dialects.may_be_newer_python(file.after, *error) or syntax.python_error(file.before):
                pending.append(file)
            else:
                python = "Python {}.{}".format(*sys.version_info)
                warnings += _broken(file, error[0], f" ({python}: {error[1]})")
    try:
        return warnings + _broken_for_ast_grep(AstGrep(context.workspace.root, context.cancel), pending)
    except (OcbbError, OSError) as failure:
        return [*warnings, f"syntax was not checked: {explain(failure)}"]


def _surely_parses(revision: Revision) -> bool:
    """Whether the changed parts of a long Python file show that the edit broke nothing."""
    if len(revision.after.lines) <= _SHORT_FILE or revision.before.is_legacy or revision.after.is_legacy:
        return False
    from ocbb.search import python_regions

    return python_regions.still_parses(revision.before.lines, revision.after.lines, revision.hunks)


def _broken_for_ast_grep(astgrep: AstGrep, files: Sequence[_File]) -> list[str]:
    """Warn of the files in which ast-grep finds a syntax error that was not there before."""
    after = _errors(astgrep, [(file.change.final_path, file.after) for file in files])
    failing = [(file, line) for file, line in zip(files, after, strict=True) if line]
    before = _errors(astgrep, [(file.change.final_path, file.before) for file, _ in failing])
    warnings = []
    for (file, line), old_error in zip(failing, before, strict=True):
        language = dialects.grammars(file.change.final_path)[0]
        if old_error or (language.name == "bash" and syntax.bash_accepts(file.after)):
            continue
        if dialects.confirms(language, file.before, file.after, line):
            warnings += _broken(file, line)
    return warnings


def _errors(astgrep: AstGrep, sources: Sequence[tuple[str, str]]) -> list[int | None]:
    """Return for each path and text the furthest line that a grammar gets to, or None if any grammar parses it."""
    attempts = [(language, text) for path, text in sources for language in dialects.grammars(path)]
    lines = iter(syntax.first_errors(astgrep, attempts))
    results = [[next(lines) or 0 for _ in dialects.grammars(path)] for path, _ in sources]
    return [max(found) if all(found) else None for found in results]


def _broken(file: _File, line: int, detail: str = "") -> list[str]:
    if dialects.is_template(file.after, line):
        return []
    verdict = "does not parse" if file.change.create else BROKE
    return [f"{file.label} {verdict}: syntax error near line {line}{detail}."]


def _text(document: Document) -> str:
    return document.decode(b"".join(document.lines))
