"""The definition around a line in a language with braces, read from the one top-level item that holds the line.

An item is a piece of a file that parses on its own, with the comments above it. The commonest kinds are recognised
by their shape, and the others are parsed.
"""

import functools
import re
from typing import NamedTuple

from ocbb.languages import Language
from ocbb.symbols import extract
from ocbb.symbols.nearby.source import Source, UnsureError, many
from ocbb.symbols.outline import Outline
from ocbb.symbols.symbol import Symbol

_DEEPEST_BRACES, _DEEPEST_PARENTHESES = 14, 4
_SHORT_BYTES = 4096
_BLOCK_COMMENT = rb"/\*[^*]*+" + many(rb"\*(?!/)[^*]*+") + rb"\*/"
_COMMENT = rb"//[^\n]*+\n|" + _BLOCK_COMMENT
_LINE_END = rb"[ \t\r]*+(?://[^\n]*+|" + _BLOCK_COMMENT + rb"[ \t\r]*+)?\n"
_CHARACTER = rb"'(?:\\.[^'\n]{0,9}+|[^'\\\n]|[\x80-\xff]{2,4})'"
_DIRECTIVE = rb"#" + many(rb"[^\\\n/]++|\\\r?[\s\S]|" + _BLOCK_COMMENT + b"|/") + rb"\n"
# An item ends with a brace or a semicolon, if the next code starts in the first column and does not go on with it.
_AFTER_BRACE = rb"(?<=[;}])" + _LINE_END + rb"(?=(?:[ \t\r]*+\n)*+(?:(?!else|catch|finally|while)[\w/#@]|\Z))"
_COMMENT_LINES = re.compile(rb"[ \t]*+(?://[^\n]*+|" + _BLOCK_COMMENT + rb"[ \t\r]*+)\n|(?P<blank>[ \t\r]*+\n)")
_TRAILER = re.compile(rb";?" + _LINE_END)
_BEFORE_ITEM = "//\n\n"  # stands for the text above an item, so that the item's comments are not taken for a header


def _quoted(quote: bytes, *, one_line: bool = True) -> bytes:
    return quote + many(rb"[^\\" + quote + (rb"\n" if one_line else b"") + rb"]++|\\\r?[\s\S]") + quote


class _Syntax(NamedTuple):
    strings: tuple[bytes, ...]
    item_end: bytes
    # The regex of the start of each plain kind of item. One with a body ends at the body's opening brace.
    shapes: tuple[tuple[str, bytes], ...] = ()
    nested: tuple[bytes, ...] = ()  # regexes for what may define something inside a body
    nameless: bytes = b"(?!)"  # the regex of a whole item that defines nothing


_C_QUALIFIER = rb"(?:static|inline|extern|const|struct|enum|union)\b"
_C_TYPE = rb"(?!typedef)(?:(?:" + _C_QUALIFIER + rb"|unsigned|signed|long)\s++)*(?!" + _C_QUALIFIER + rb")\w++[\s*]++"
_C_PARAMETERS = rb"\([^(){};#]*+\)"
_C = _Syntax(
    (_quoted(b'"'), _CHARACTER),
    _AFTER_BRACE + b"|" + _DIRECTIVE,
    (
        ("function", _C_TYPE + rb"(?P<name>\w++)" + _C_PARAMETERS + rb"\s*+\{"),
        ("macro", rb"#[ \t]*+define[ \t]++(?P<name>\w++)(?=[^\n/]*+\n|[^\n/]*+/\*[^\n]*\*/\r?\n)"),
        ("struct", rb"(?:struct|union) (?P<name>\w++)\s*+\{"),
        ("enum", rb"enum (?P<name>\w++)\s*+\{"),
        ("variable", _C_TYPE + rb"(?P<name>\w++)(?:\[\w*+\])*+ = \{"),
        ("prototype", _C_TYPE + rb"(?P<name>\w++)" + _C_PARAMETERS + b";"),
    ),
    (rb"#[ \t]*+(?:define|el)", rb"typedef", rb"struct \w+\s*+\{", rb"union \w+\s*+\{", rb"enum \w+\s*+\{"),
    rb"#[ \t]*+(?:include|if|else|endif)[^\n]*+\n|EXPORT_SYMBOL\w*+\(\w++\);\r?\n",
)
_C_FUNCTION_HEADER = re.compile(many(_COMMENT + rb"|[^{};=#/)\x22']++|\)(?!\s*+\{)") + rb"\)\s*+\{")
_C_DEFINITION = re.compile(rb"#[ \t]*+define|\btypedef\b|\b(?:struct|union|enum) \w+\s*+\{")
_GO = _Syntax(
    (_quoted(b'"'), _CHARACTER, rb"`[^`]*+`"),
    rb"(?<=[\w)}\]\"'`])" + _LINE_END,
    (
        ("function", rb"func (?P<name>\w++)[(\[]"),
        ("method", rb"func \((?:\w++ )?\*?(?P<owner>\w++)\) (?P<name>\w++)\("),
        ("type", rb"type (?P<name>\w++) "),
        ("variable", rb"(?:var|const) (?P<name>\w++) "),
    ),
    (rb"type(?<=\stype) (?:\(|\w++ )", rb"interface ?\{(?!\})"),
    rb"(?:package|import)\b[^;]*+",
)
# A Go group of constants or variables with one on each line. Generated files have thousands in one.
_GROUP = re.compile(rb"(?:const|var) \(\r?\n")
_NOT_ONE_ON_EACH_LINE = re.compile(rb"[{`;]|,\r?\n|/\*|\n\t\t|\n[^\t\r\n)]")
_GROUP_MEMBER = re.compile(rb"\t(\w++)[ \r\n]")
_JAVASCRIPT = _Syntax((_quoted(b'"'), _quoted(b"'"), _quoted(b"`", one_line=False)), _AFTER_BRACE)
_RUST_RAW_STRINGS = (rb'(?<=r)"[^"]*+"', rb'(?<=r#)"(?s:.*?)"#', rb'(?<=r##)"(?s:.*?)"##')
SYNTAXES = {
    "c": _C,
    "cpp": _Syntax((rb'(?<=R)"\((?s:.*?)\)"', *_C.strings), _C.item_end),
    "go": _GO,
    "rust": _Syntax((*_RUST_RAW_STRINGS, _quoted(b'"', one_line=False), _CHARACTER), _AFTER_BRACE),
    "javascript": _JAVASCRIPT,
    "typescript": _JAVASCRIPT,
    "tsx": _JAVASCRIPT,
}


class _Patterns(NamedTuple):
    item: re.Pattern[bytes]
    body: re.Pattern[bytes]  # from an opening brace to the one that closes it
    shapes: list[tuple[str, re.Pattern[bytes]]]
    nested: list[re.Pattern[bytes]]
    nameless: re.Pattern[bytes]


@functools.cache
def _patterns(syntax: _Syntax) -> _Patterns:
    skipped = b"|".join([_COMMENT, *syntax.strings, rb"""[/"'`]"""])
    braces = b"(?!)"
    for _ in range(_DEEPEST_BRACES):
        braces = rb"\{" + many(rb"""[^{}/"'`]++|""" + braces + b"|" + skipped) + rb"\}"
    parentheses = b"(?!)"
    for _ in range(_DEEPEST_PARENTHESES):
        parentheses = rb"\(" + many(rb"""[^()/"'`]++|""" + parentheses + b"|" + skipped) + rb"\)"
    token = b"|".join([rb"""[^{}()/"'`;#\s]++|[;#\s]""", braces, parentheses, skipped])
    item = many(b"(?!" + syntax.item_end + b")(?:" + token + b")") + b"(?:" + syntax.item_end + b")"
    shapes = [(kind, re.compile(shape)) for kind, shape in syntax.shapes]
    nested = list(map(re.compile, syntax.nested))
    return _Patterns(re.compile(item), re.compile(braces), shapes, nested, re.compile(syntax.nameless))


def _plain_body_end(patterns: _Patterns, data: bytes, opening: int, stop: int) -> int | None:
    """Return the offset of the brace that closes a body, if that is surely the end of the item which stops at `stop`.

    It must be the first brace to start a line, since `#if` and `#else` can unbalance the ones before it.
    """
    end = data.find(b"\n}", opening, stop) + 1
    is_plain = end and _TRAILER.fullmatch(data, end + 1, stop) and patterns.body.fullmatch(data, opening, end + 1)
    return end if is_plain else None


def without_c_bodies(text: str) -> str:
    """Return C code with only the line breaks left of each function body that defines nothing.

    A macro that is used as a statement, such as `for_each_cpu(i)`, derails the parser. It then ends the function at the
    wrong brace, and takes later functions for parts of this one.
    """
    data, kept, done = Source(text.encode()).data, [], 1
    start, patterns = 1, _patterns(_C)
    while item := patterns.item.match(data, start):
        header = _C_FUNCTION_HEADER.match(data, start, item.end())
        end = _plain_body_end(patterns, data, header.end() - 1, item.end()) if header else None
        if header and end and not _C_DEFINITION.search(data, header.end(), end):
            kept += [data[done : header.end()], b"\n" * data.count(b"\n", header.end(), end)]
            done = end
        start = item.end()
    return b"".join([*kept, data[done:]]).decode()


class BraceReader(Source):
    """Finds definitions in one file. Lines are best asked about in ascending order."""

    def __init__(self, data: bytes, language: Language) -> None:
        super().__init__(data)
        self._language = language
        self._patterns = _patterns(SYNTAXES[language.name])
        # The item that was read last, and its outline, in which a line's number is `_shift` lower than in the file.
        self._start = self._stop = 1
        self._outline: Outline | None = None  # None if the item is in doubt
        self._shift = 0

    def around(self, offset: int) -> Symbol | None:
        """Return the definition that best places the line which starts at an offset."""
        if not self._start <= offset < self._stop:
            start, end = self._item_at(offset)
            stop = end or len(self.data)  # what cannot be divided, as after an unclosed brace, is parsed as one
            first, code = self._comments_and_code(start, stop)
            if end and (member := self._group_member(code, stop, offset)):
                return member
            plain = self._by_shape(start, first, code, stop) if end else None
            self._start, self._stop, self._outline = start, stop, None
            self._outline, self._shift = plain or self._by_parsing(start, code, stop)
        if self._outline is None:
            raise UnsureError
        symbol, shift = self._outline.placing(self.number(offset) - self._shift), self._shift
        if symbol is None:
            return None
        first, code_first, line, last = (number + shift for number in symbol[2:6])
        return Symbol(symbol.name, symbol.kind, first, code_first, line, last)

    def _item_at(self, offset: int) -> tuple[int, int | None]:
        """Return the start of the item that holds an offset, and its end if it has a clear one."""
        data, match = self.data, self._patterns.item.match
        start = self._stop if self._stop <= offset else 1
        while (item := match(data, start)) and item.end() <= offset:
            start = item.end()
        return start, item.end() if item else None

    def _comments_and_code(self, start: int, stop: int) -> tuple[int, int]:
        """Return the start of the comments directly above an item's code, and the start of that code."""
        first = code = start
        while found := _COMMENT_LINES.match(self.data, code, stop):
            code = found.end()
            if found["blank"]:
                first = code
        return first, code

    def _group_member(self, code: int, stop: int, offset: int) -> Symbol | None:
        """Return what a line defines, if it is a whole member of a plain group."""
        data = self.data
        member = _GROUP_MEMBER.match(data, offset) if self._language.name == "go" and offset > code else None
        if not member or not _GROUP.match(data, code) or _NOT_ONE_ON_EACH_LINE.search(data, code, stop):
            return None
        first = offset
        while data.startswith(b"\t//", above := self.line_start(first - 1)):
            first = above
        self.check_comments(first, offset)
        line = self.number(offset)
        return Symbol(member[1].decode(), "variable", self.number(first), line, line, line)

    def _by_shape(self, start: int, first: int, code: int, stop: int) -> tuple[Outline, int] | None:
        """Return the outline of an item that is one plain definition or none, or None for any other."""
        data = self.data
        if self._patterns.nameless.fullmatch(data, code, stop):
            return Outline([], ""), 0
        matches = ((kind, shape.match(data, code, stop)) for kind, shape in self._patterns.shapes)
        kind, header = next(((kind, header) for kind, header in matches if header), ("", None))
        if header is None or data.find(b"/**", start, first) >= 0:
            return None
        if any(pattern.search(data, header.end(), stop) for pattern in self._patterns.nested):
            return None
        end = stop - 1
        if header[0].endswith(b"{"):
            closing = _plain_body_end(self._patterns, data, header.end() - 1, stop)
            if closing is None:
                return None
            end = closing
        elif data.find(b"\n", header.end(), stop) < end and kind == "prototype":
            return None
        if extract.may_be_about_the_file(data[first:code].decode()):
            return None
        name = b".".join(filter(None, (header.groupdict().get("owner"), header["name"]))).decode()
        numbers = map(self.number, (first, code, header.start("name"), end))
        first_line, code_first, line, last = numbers
        return Outline([Symbol(name, kind, first_line, code_first, line, last)], ""), 0

    def _by_parsing(self, start: int, code: int, stop: int) -> tuple[Outline, int]:
        if stop - start > max(_SHORT_BYTES, len(self.data) // 2):
            raise UnsureError  # the whole outline costs little more, and is kept for the next search
        if start > 1:
            self.check_comments(start, code)
        before = _BEFORE_ITEM if start > 1 else ""
        text = before + self.data[start:stop].decode()
        if self._language.name == "c":
            text = without_c_bodies(text)
        # Macros put errors in the parse of most C files, so there an error does not show that the item is cut wrongly.
        found = extract.symbols_of_part(text, self._language, may_have_errors=self._language.name in ("c", "cpp"))
        if found is None:
            raise UnsureError
        ordered = sorted(found, key=lambda symbol: symbol.first)
        return Outline(ordered, ""), self.number(start) - 1 - before.count("\n")
