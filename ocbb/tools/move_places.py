"""Where in a file a moved definition works as code, which a check of the syntax cannot tell."""

import re
from collections.abc import Sequence

from ocbb import languages
from ocbb.errors import OcbbError
from ocbb.hashline.document import Document
from ocbb.rewrite.imports import kinds
from ocbb.rewrite.imports.module import Layout
from ocbb.search import embedded
from ocbb.symbols import outline
from ocbb.tools import edit_layout, symbol_edits

_MAIN_GUARD = re.compile(r"""if __name__ *== *["']__main__["']""")
_PHP_TAG = re.compile(r"(?P<opening><\?(?:php|=|\s))|\?>[ \t]*$", re.MULTILINE | re.IGNORECASE)


def default_place(document: Document, moved: Sequence[str], names: Sequence[str]) -> int:
    """Return the index at which definitions go when the caller names no place."""
    needed_at = _above_first_use(document, moved, names)
    return _end_of_code(document) if needed_at is None else needed_at


def _above_first_use(document: Document, moved: Sequence[str], names: Sequence[str]) -> int | None:
    """Return the index of the first statement that uses the names as the file loads, if they can go above it."""
    kind, language = kinds.of_file(document.path), languages.of_file(document.path)
    if not kind or not language or outline.obstacle(document):
        return None
    text = "\n".join([*symbol_edits.texts(document, 0, len(document.lines)), ""])
    module = kind(document.path, document.label, text, language, Layout("", frozenset()))
    code = module.with_text("\n".join([*moved, ""]))
    uses = [each for name in names if not code.is_hoisted(name) for each in module.early_uses(name)]
    if not uses:
        return None
    first = min(map(module.line_of, uses))
    nodes = [node for node in module.tree.children() if node.range().start.line <= first]
    at = nodes.pop().range().start.line
    # A comment directly above belongs to the statement.
    while nodes and nodes[-1].kind() == "comment" and nodes[-1].range().end.line == at - 1:
        start = nodes.pop().range().start
        if start.column:
            break
        at = start.line
    needed = [each for name in code.outer_words() if code.early_uses(name) for each in module.definitions(name)]
    return None if any(module.line_of(each) >= at for each in needed) else at


def _end_of_code(document: Document) -> int:
    lines = symbol_edits.texts(document, 0, len(document.lines))
    if scripts := _scripts(document):
        return scripts[-1][-1]
    last = edit_layout.blanks_around(document, len(lines), len(lines))[0] - 1
    if document.path.endswith(".php") and last >= 0 and lines[last].strip() == "?>":
        return last
    if document.path.endswith(".py"):
        # A script's main block runs before anything below it is defined.
        at = next((index for index in range(last, -1, -1) if re.match(r"[^\s#]", lines[index])), None)
        if at is not None and _MAIN_GUARD.match(lines[at]):
            while at > 2 and lines[at - 1].startswith("#"):  # a shebang and an encoding line stay on top
                at -= 1
            return at
    return len(lines)


def check_is_code(document: Document, at: int, moved: list[str]) -> None:
    """Refuse a place at which definitions would be plain text, or would belong to no package."""
    above = "\n".join([*symbol_edits.texts(document, 0, at), ""])
    advice = "Name another place, or start a new file with that line by op create in the same call."
    if document.path.endswith(languages.MARKUP_SUFFIXES):
        if not any(at in script for script in _scripts(document)):
            raise OcbbError(f"That place in {document.label} is outside a script. Name a place inside one.")
    elif document.path.endswith(".php"):
        tags = list(_PHP_TAG.finditer(above))
        if not (tags and tags[-1]["opening"]) and not moved[0].startswith("<?"):
            raise OcbbError(f"No `<?php` is open at that place in {document.label}. {advice}")
    elif document.path.endswith(".go") and not re.search(r"(?m)^\s*package\s", above + "\n".join(moved)):
        raise OcbbError(f"No `package` line precedes that place in {document.label}. {advice}")


def _scripts(document: Document) -> list[range]:
    """Return, for each script of a markup file, the indexes at which inserted lines would lie inside it."""
    if not document.path.endswith(languages.MARKUP_SUFFIXES):
        return []
    text = "\n".join(symbol_edits.texts(document, 0, len(document.lines)))
    spans = [
        range(text.count("\n", 0, block.start - 1) + 1, text.count("\n", 0, block.stop) + 1)
        for block in embedded.blocks(text, document.path)
        if block.language and block.language.name != "css"
    ]
    return [span for span in spans if span]
