"""Changing one member of a JSONC text while keeping every other character.

A new member goes last in its object, in the object's own style, so that removing it gives the old text back.
"""

import functools
import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ocbb.errors import OcbbError

_STRING = r""""(?:[^"\\\r\n]|\\\r\n|\\.)*+"?|'(?:[^'\\\r\n]|\\\r\n|\\.)*+'?"""
_COMMENT = re.compile(rf"{_STRING}|(\A\ufeff|//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])", re.DOTALL)
_BARE_KEY = re.compile(r"[^\s:]+")
_SPACE = re.compile(r"\s*")
_INDENT = re.compile(r"[ \t]*")
_BREAK = re.compile(r"\r\n|\n|\r")
_DECODER = json.JSONDecoder()
Keys = Sequence[str | int]  # the way to a value: the keys of objects and the indexes of lists


class _Member(NamedTuple):
    """One member of an object or a list: the offsets of its key, its value, its end, and the comma after it."""

    key: str | int
    start: int
    value: int
    end: int
    comma: int | None


class _Object(NamedTuple):
    """The members of an object or a list, and the offsets of its two brackets."""

    start: int
    close: int
    members: list[_Member]


class Jsonc:
    """A text that holds one object, or nothing yet. `source` names it in errors.

    With `json5`, the text may use what ocbb's own config allows and OpenCode's does not, such as bare keys.
    """

    def __init__(self, text: str, source: str, *, json5: bool = False) -> None:
        self.text, self._source, self._json5 = text, source, json5
        self._without_comments = _blank_out(_COMMENT, text)
        self._objects: dict[int, _Object] = {}
        self.blank = not self._without_comments.strip()
        self.value: dict[str, Any] = {} if self.blank else self._parse()

    def has(self, path: Keys) -> bool:
        return not self.blank and (not path or self._find(path)[1] is not None)

    def get(self, path: Keys) -> Any:
        """Return the value at `path`, or None if there is none."""
        member = None if self.blank else self._find(path)[1]
        return self._decode(member.value)[0] if member else None

    def items(self, path: Keys) -> list[Any]:
        """Return the list at `path`, which is empty if it is not there."""
        return [self._decode(member.value)[0] for member in self._list(path).members] if self.has(path) else []

    def append(self, path: Keys, value: object) -> "Jsonc":
        """Add a last item to the list at `path`, making the list if need be."""
        return self._with(self._append(self._list(path), None, value)) if self.has(path) else self.put(path, [value])

    def put(self, path: Keys, value: object) -> "Jsonc":
        """Set the member at `path`, making the objects on the way to it."""
        if self.blank:
            gap = self._newline if self.text.lstrip("\ufeff") and not self.text.endswith(("\n", "\r")) else ""
            return self._with(f"{self.text}{gap}{{}}{self._newline}").put(path, value)
        parent, member, depth = self._find(path)
        for key in reversed(path[depth + 1 :]):
            value = {key: value}
        if not member:
            return self._with(self._append(parent, str(path[depth]), value))
        if _canonical(self._decode(member.value)[0]) == _canonical(value):
            return self
        written = self._dump(value, self._indent(member.start), self._newline)
        return self._with(self.text[: member.value] + written + self.text[member.end :])

    def remove(self, path: Keys) -> "Jsonc":
        """Drop the member at `path`, if there is one. Comments around it stay."""
        if self.blank:
            return self
        parent, member, _ = self._find(path)
        if not member:
            return self
        head, tail = self.text[: member.start], self.text[member.end :]
        if member.comma is not None:
            tail = self.text[member.end : member.comma] + self.text[member.comma + 1 :]
        elif len(parent.members) > 1 and (comma := parent.members[-2].comma):
            head = head[:comma] + head[comma + 1 :]
        if self._indent(member.start) is None:
            head = head.removesuffix(" ")
        elif tail.lstrip(" \t").startswith(("\n", "\r")):
            head = head.rstrip(" \t").removesuffix("\n").removesuffix("\r")
            tail = tail.lstrip(" \t")
        else:
            tail = tail.lstrip(" \t")
        return self._with(head + tail)

    def comments(self, path: Keys) -> list[str]:
        """Return the comments inside the member at `path`."""
        member = None if self.blank else self._find(path)[1]
        found = _COMMENT.findall(self.text, member.start, member.end) if member else []
        return [comment for comment in found if comment]

    def hollow(self, path: Keys) -> str | None:
        """Return the white space in the empty object or list at `path`, or None if it holds a member or a comment."""
        inner = self._enter(path)
        inside = self.text[inner.start + 1 : inner.close]
        return None if inside.strip() else inside

    def refill(self, path: Keys, space: str) -> "Jsonc":
        """Give an empty object or list the white space that it had before `put` spread it over lines."""
        if self.hollow(path) is None or space.strip():
            return self
        inner = self._enter(path)
        return self._with(self.text[: inner.start + 1] + space + self.text[inner.close :])

    def _with(self, text: str) -> "Jsonc":
        return Jsonc(text, self._source, json5=self._json5)

    def _parse(self) -> dict[str, Any]:
        try:
            value = json.loads(self._strict_json)
        except json.JSONDecodeError as error:
            if not self._json5:
                cause = error.msg.removesuffix(" at").removesuffix(" starting")
                raise self._error_at(error.pos, f"not valid JSONC ({cause}). Correct it first") from error
            from ocbb import config

            value = config.parse_jsonc(self.text.removeprefix("\ufeff"), self._source)
        except (RecursionError, ValueError) as error:
            raise OcbbError(f"{self._source} is nested too deeply, or holds too long a number.") from error
        if not isinstance(value, dict):
            raise self._error_at(self._skip(0), "the file must hold one object, in braces")
        return value

    def _error_at(self, at: int, problem: str) -> OcbbError:
        return OcbbError(f"{self._source}, line {len(_BREAK.findall(self.text, 0, at)) + 1}: {problem}.")

    def _skip(self, at: int) -> int:
        """Return the first offset from `at` on that is neither white space nor a comment."""
        return _end(_SPACE, self._without_comments, at)

    def _decode(self, at: int) -> tuple[Any, int]:
        """Return the value that starts at `at`, and where it ends."""
        try:
            value, end = _DECODER.raw_decode(self._strict_json, at)
            if not self._json5 or self._without_comments.startswith((",", "}", "]", ":"), self._skip(end)):
                return value, end
        except json.JSONDecodeError:
            pass
        import json5

        value, _, end = json5.parse(self._without_comments, start=at, consume_trailing=False)
        return value, at + len(self._without_comments[at:end].rstrip())

    @functools.cached_property
    def _strict_json(self) -> str:
        """The text with its comments and trailing commas turned into spaces."""
        return _blank_out(_TRAILING_COMMA, self._without_comments)

    def _object(self, start: int) -> _Object:
        if start not in self._objects:
            self._objects[start] = self._scan(start)
        return self._objects[start]

    def _scan(self, start: int) -> _Object:
        members: list[_Member] = []
        at = self._skip(start + 1)
        is_list = self._without_comments[start] == "["
        while self._without_comments[at] not in "]}":
            key, value = (len(members), at) if is_list else self._key(at)
            end = self._decode(value)[1]
            comma = after if self._without_comments[after := self._skip(end)] == "," else None
            members.append(_Member(key, at, value, end, comma))
            at = after if comma is None else self._skip(comma + 1)
        return _Object(start, at, members)

    def _key(self, at: int) -> tuple[str, int]:
        """Return the key that starts at `at`, and where its value starts."""
        if self._without_comments[at] in "\"'":
            key, colon = self._decode(at)
        else:
            key = self._without_comments[at : (colon := _end(_BARE_KEY, self._without_comments, at))]
        return key, self._skip(self._skip(colon) + 1)

    def _find(self, path: Keys) -> tuple[_Object, _Member | None, int]:
        """Return the last object on the way to `path`, the member if it is there, and the depth that was reached."""
        parent = self._object(self._skip(0))
        depth = 0
        while True:
            found = [member for member in parent.members if member.key == path[depth]]
            if len(found) > 1:
                raise self._error_at(found[1].start, f"{_quote(path[depth])} is given twice. Keep one of them")
            if not found or depth == len(path) - 1:
                return parent, found[0] if found else None, depth
            parent, depth = self._inside(found[0], "[" if isinstance(path[depth + 1], int) else "{"), depth + 1

    def _inside(self, member: _Member, openers: str) -> _Object:
        if self._without_comments[member.value] not in openers:
            shape = "a list, in square brackets" if openers == "[" else "an object, in braces"
            raise self._error_at(member.value, f"{_quote(member.key)} must be {shape}")
        return self._object(member.value)

    def _list(self, path: Keys) -> _Object:
        return self._enter(path, "[")

    def _enter(self, path: Keys, openers: str = "{[") -> _Object:
        if not path:
            return self._object(self._skip(0))
        member = self._find(path)[1]
        assert member, path
        return self._inside(member, openers)

    def _append(self, parent: _Object, key: str | None, value: object) -> str:
        """Return the text with a new last member, laid out like those before it. In a list it has no key."""
        text, last = self.text, parent.members[-1] if parent.members else None
        head, tail = text[: parent.close], text[parent.close :]
        label = "" if key is None else f"{_quote(key)}: "
        outer = self._indent(parent.close)
        root = parent.start == self._skip(0)
        if outer is None and not head[parent.start + 1 :].strip() and (root or _BREAK.search(text.strip())):
            line = self._line_start(parent.start)
            outer = text[line : _end(_INDENT, text, line)]
            head = head[: parent.start + 1] + self._newline + outer
        if outer is None:
            at = len(head.rstrip(" \t"))
            entry = f" {label}{self._dump(value, None, '')}"
        else:
            at = len(head.rstrip(" \t").removesuffix("\n").removesuffix("\r"))
            newline = head[at:].rstrip(" \t")
            indent = self._indent(last.start) if last else None
            indent = outer + self._indent_unit if indent is None else indent
            entry = f"{newline}{indent}{label}{self._dump(value, indent, newline)}"
        if last and last.comma is None:
            return f"{head[: last.end]},{head[last.end : at]}{entry}{head[at:]}{tail}"
        return f"{head[:at]}{entry}{',' if last else ''}{head[at:]}{tail}"

    def _dump(self, value: object, indent: str | None, newline: str) -> str:
        text = json.dumps(
            value, ensure_ascii=False, allow_nan=False, indent=None if indent is None else self._indent_unit
        )
        # JSON5 and editors take these two for line ends.
        text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
        return text.replace("\n", newline + (indent or ""))

    def _line_start(self, at: int) -> int:
        return max(self.text.rfind("\n", 0, at), self.text.rfind("\r", 0, at)) + 1

    def _indent(self, at: int) -> str | None:
        """Return the indentation before `at`, or None unless only a line break and white space come first."""
        start = self._line_start(at)
        return self.text[start:at] if start and not self.text[start:at].strip(" \t") else None

    @property
    def _indent_unit(self) -> str:
        return self._indent(self._skip(self._skip(0) + 1)) or "  "

    @property
    def _newline(self) -> str:
        return found[0] if (found := _BREAK.search(self.text)) else "\n"


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    """Replace whatever the pattern's group matches with spaces, so that every offset stays."""
    return pattern.sub(lambda found: " " * len(found[1]) if found[1] else found[0], text)


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    return found.end() if (found := pattern.match(text, at)) else at


def _quote(key: str | int) -> str:
    return json.dumps(key, ensure_ascii=not str(key).isprintable())


def _canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True)
