"""One import statement, and its text with names taken out or put in. The rest of its layout stays as it is."""

import re
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from ocbb.search.syntax_trees import Span

WHOLE_MODULE, DEFAULT = "*", "default"
_LONGEST_LINE = 80
_END_OF_LINE = re.compile(r"[ \t]*,?[ \t]*(?:(?:#|//).*)?\n")


class Item(NamedTuple):
    """One imported name."""

    name: str  # as the module exports it, or `WHOLE_MODULE`; in Python's `import a.b`, the dotted name
    local: str
    span: Span  # in the statement's text
    is_listed: bool = True  # whether it stands in a list that can take further names


class Statement(NamedTuple):
    """An import or a re-export that has its lines to itself."""

    text: str  # those lines, without the last line break
    first: int  # the index of the first
    form: Literal["from", "import", "export", "require"]
    module: str  # as it is written; empty for Python's `import a`
    module_span: Span
    items: tuple[Item, ...]
    is_star: bool = False
    is_type: bool = False  # TypeScript's `import type`
    guard: str = ""  # the condition of the `if TYPE_CHECKING:` block that holds it
    is_nested: bool = False  # it is in a function or in any other block

    @property
    def stop(self) -> int:
        return self.first + self.text.count("\n") + 1

    @property
    def indent(self) -> str:
        return self.text[: len(self.text) - len(self.text.lstrip())]

    def is_for_types(self, item: Item) -> bool:
        """Whether a name is imported for the type checker alone."""
        return bool(self.guard) or self.is_type or bool(re.match(r"type\s+(?!as\b)", self.text[slice(*item.span)]))

    def keeping(self, kept: Collection[Item], module: str | None = None) -> str:
        """Return the text with only some of the names, and perhaps with another module."""
        text = self.text
        removed = [item.span for item in self.items if item not in kept]
        for start, stop in sorted([*removed, self.module_span] if module else removed, reverse=True):
            if module and (start, stop) == self.module_span:
                text = text[:start] + module + text[stop:]
            else:
                text = _without_name(text, start, stop)
        return re.sub(r",\s*\{\s*\}", "", text)

    def with_names(self, names: Sequence[str]) -> str | None:
        """Return the text with more names at the end of its list, or None if they do not fit."""
        last = next((item for item in reversed(self.items) if item.is_listed), None)
        if last is None:
            return None
        before, after = self.text[: last.span[1]], self.text[last.span[1] :]
        if line := _own_line(self.text, *last.span):
            indent, has_comma = self.text[line[0] : last.span[0]], after.lstrip().startswith(",")
            added = ",\n".join(indent + name for name in names) + (",\n" if has_comma else "\n")
            comma = "" if has_comma else ","
            return before + comma + self.text[last.span[1] : line[1]] + added + self.text[line[1] :]
        text = ", ".join([before, *names]) + after
        return text if max(map(len, text.split("\n"))) <= _LONGEST_LINE else None


def on_one_line(text: str) -> str:
    """Return a statement on one line, if it fits there and has no comments."""
    if "\n" not in text or re.search(r"#|//|/\*|\\", text):
        return text
    line = re.sub(r",? \}", " }", re.sub(r"\s*\n\s*", " ", text))
    line = re.sub(r" import \( ?(.*?),? ?\)$", r" import \1", line)
    return line if len(line) <= _LONGEST_LINE else text


def _own_line(text: str, start: int, stop: int) -> Span | None:
    """Return the line of a name, if it holds nothing else but a comma and a comment."""
    line_start = text.rfind("\n", 0, start) + 1
    rest = _END_OF_LINE.match(text, stop)
    return (line_start, rest.end()) if rest and not text[line_start:start].strip() else None


def _without_name(text: str, start: int, stop: int) -> str:
    if line := _own_line(text, start, stop):
        return text[: line[0]] + text[line[1] :]
    before, after = text[:start], text[stop:]
    if following := re.match(r"\s*,\s*", after):
        return before + after[following.end() :]
    return re.sub(r",[\s\\]*$", "", before) + after
