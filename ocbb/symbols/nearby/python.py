"""The definition around a line of Python, read from the indentation of the statements near it."""

import bisect
import functools
import keyword
import re
from collections.abc import Iterator

import stringzilla  # type: ignore[import-not-found]

from ocbb.symbols.nearby.source import Source, UnsureError, many
from ocbb.symbols.symbol import Symbol

_DEEPEST_BRACKETS = 10
_COMMENT = rb"#[^\n]*+"
_SHORT_STRING = b"|".join(
    quote + b"(?!" + quote * 2 + b")" + many(rb"[^\\\n" + quote + rb"]++|\\\r?[\s\S]") + quote for quote in (b'"', b"'")
)
_LONG_STRING = b"|".join(
    quote * 3 + many(rb"[^\\" + quote + rb"]++|\\[\s\S]|" + quote + b"(?!" + quote * 2 + b")") + quote * 3
    for quote in (b'"', b"'")
)


def _statement() -> bytes:
    """Return the regex of a logical line: one that goes on inside brackets and strings, and after a backslash."""
    skipped = b"|".join([_SHORT_STRING, _LONG_STRING, _COMMENT])
    brackets = b"(?!)"
    for _ in range(_DEEPEST_BRACKETS):
        brackets = rb"[(\[{]" + many(rb"""[^"'#()\[\]{}]++|""" + brackets + b"|" + skipped) + rb"[)\]}]"
    return many(rb"""[^"'#()\[\]{}\\\n]++|""" + brackets + b"|" + skipped + rb"|\\\r?\n") + rb"\n"


_STATEMENT = re.compile(_statement())
_NEXT_LONG_STRING = re.compile(many(rb"""[^"'#]++|""" + _SHORT_STRING + b"|" + _COMMENT) + b"(" + _LONG_STRING + b")?")
_NAME = rb"[\w\x80-\xff]++"
_HEADER = re.compile(rb"[ \t]*+(?:async[ \t]++)?(def|class)[ \t]++(" + _NAME + b")")
# A greedy start makes these two find their last match before a given end.
_LAST_HEADER = re.compile(rb"(?s:.*)\n(?=[ \t]*+(?:async[ \t]++)?(?:def|class)[ \t])")
_LAST_CODE_LINE = rb"(?s:.*)\n(?=[ \t]{0,%d}+[^\s#])"
_ASSIGNMENT = re.compile(rb"[ \t]*+(" + _NAME + rb")[ \t]*+(?:=(?!=)|:)")
_INDENT = re.compile(rb"[ \t]*+")
_NO_CODE = re.compile(many(rb"[ \t\r\f]*+(?:#[^\n]*+)?\n"))
_COMMENT_LINE = re.compile(rb"[ \t]*+#")
_LAMBDA = re.compile(rb"[^\n(]*=\s*lambda\b")
# Outside functions, these may define something in the middle of a line, or in a way that is not read here.
_UNUSUAL = re.compile(
    rb"[ \t]*+(?:type \w|(?:if|elif|else|try|except|finally|for|while|with)\b[^:\n]*+:.*\w = |[^\n#\"']*;)"
)
_ANY_INDENT = 1000


@functools.cache
def _last_code_line(most_indent: int) -> re.Pattern[bytes]:
    return re.compile(_LAST_CODE_LINE % most_indent)


@functools.cache
def _next_code_line(most_indent: int) -> re.Pattern[bytes]:
    return re.compile(rb"\n(?=[ \t]{0,%d}+[^\s#])" % most_indent)


class PythonReader(Source):
    """Finds definitions in one file. A statement is known by the offset of its first line."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        self._string_edges: list[int] = []  # the start and the end of each triple-quoted string, up to `_lexed`
        self._lexed = 0
        self._triple_quotes = [quotes for quotes in (b'"""', b"'''") if stringzilla.contains(data, quotes)]
        self._headers: dict[int, list[int]] = {}
        self._symbols: dict[int, Symbol] = {}
        self._last_lines: dict[int, int] = {}  # by header
        self._last_header: tuple[int, int | None] = 0, None  # the last question to `_header_at`, and its answer
        self._ends: dict[int, int] = {}
        self._statements = [1]  # those that were found so far, in order

    def around(self, offset: int) -> Symbol | None:
        """Return the definition that best places the line which starts at an offset."""
        line, header = self.number(offset), self._header_at(offset)
        if header and self._is_plainly_inside(header, offset):
            return self._definition(header)
        statement = self._statement_at(offset)
        following = self._code_from(statement)
        while self.data.startswith(b"@", following + self._indent(following)):
            following = self._code_from(self._end(following))
        own = self._defined_by(following) if following < len(self.data) else None
        if own and own.first <= line:
            is_field = own.line == own.last and not own.is_callable and self._headers_above(following)
            if not is_field:
                return own
        if self._code_from(statement) == statement:
            headers = self._headers_above(statement)
        elif previous := self._code_before(statement, _ANY_INDENT):
            headers = [previous] if _HEADER.match(self.data, previous) else []
            headers += self._headers_above(previous)
        else:
            headers = []
        holders = (self._definition(header) for header in headers)
        return next((symbol for symbol in holders if line <= symbol.last), None)

    def _is_plainly_inside(self, header: int, line: int) -> bool:
        """Return whether a line is in a function that defines nothing. Most are, and their statements do not matter."""
        data = self.data
        if not data.startswith((b"def", b"async"), header + self._indent(header)):
            return False
        self._definition(header)
        end = self.line_end(self._last_lines[header])
        if self._code_from(line) > end:  # even a comment at its end may belong to the next definition
            return False
        return not _LAST_HEADER.match(data, header, end) and data.find(b"lambda", header, end) < 0

    def _defined_by(self, statement: int) -> Symbol | None:
        """Return the function, class or variable that a statement defines."""
        data = self.data
        if _HEADER.match(data, statement):
            return self._definition(statement)
        if _LAMBDA.match(data, statement):
            raise UnsureError
        owners = list(self._owners(statement))
        if any(kind == b"def" for kind, _ in owners):
            return None
        if _UNUSUAL.match(data, statement):
            raise UnsureError
        assigned = _ASSIGNMENT.match(data, statement)
        if not assigned or keyword.iskeyword(assigned[1].decode()):
            return None
        name = b".".join([*(name for _, name in owners), assigned[1]]).decode()
        line, last = self.number(statement), self.number(self._end(statement) - 1)
        return Symbol(name, "variable", self.number(self._comments_above(statement)), line, line, last)

    def _definition(self, header: int) -> Symbol:
        """Return the function or class that starts with a header."""
        if header not in self._symbols:
            found, owners = _HEADER.match(self.data, header), list(self._owners(header))
            assert found
            is_method = bool(owners) and owners[-1][0] == b"class"
            kind = "class" if found[1] == b"class" else "method" if is_method else "function"
            name = b".".join([*(name for _, name in owners), found[2]]).decode()
            start = self._decorators_above(header)
            self._last_lines[header] = self._last_line(header)
            offsets = self._comments_above(start), start, header, self._last_lines[header]
            first, code_first, line, last = map(self.number, offsets)
            self._symbols[header] = Symbol(name, kind, first, code_first, line, last)
        return self._symbols[header]

    def _owners(self, statement: int) -> Iterator[tuple[bytes, bytes]]:
        """Yield the keyword and the name of each definition around a statement, the outermost first."""
        for header in reversed(self._headers_above(statement)):
            if found := _HEADER.match(self.data, header):
                yield found[1], found[2]

    def _headers_above(self, statement: int) -> list[int]:
        """Return the headers of the definitions around a statement, the innermost first."""
        if statement not in self._headers:
            indent = self._indent(statement)
            parent = self._code_before(statement, indent - 1) if indent else None
            headers = [parent] if parent and _HEADER.match(self.data, parent) else []
            self._headers[statement] = headers + self._headers_above(parent) if parent else []
        return self._headers[statement]

    def _decorators_above(self, header: int) -> int:
        """Return the start of a definition's first decorator, or the header if it has none."""
        start, indent = header, self._indent(header)
        while found := _last_code_line(_ANY_INDENT).match(self.data, 0, start):
            # A decorator's last line is its first one, or ends with a bracket. That rules out most statements cheaply.
            text = self.data[found.end() : self.line_end(found.end())]
            if b"@" not in text and b")" not in text:
                break
            previous = self._statement_at(found.end())
            if not self.data.startswith(b"@", previous + indent):
                break
            start = previous
        return start

    def _comments_above(self, statement: int) -> int:
        """Return the start of the comment lines directly above a statement, or the statement if there are none."""
        start = statement
        while start > 1 and _COMMENT_LINE.match(self.data, above := self.line_start(start - 1)):
            if self._string_around(above):
                break
            start = above
        self.check_comments(start, statement)
        return start

    def _last_line(self, header: int) -> int:
        """Return an offset in a definition's last line. Comments after its code count if they are indented as it is."""
        data, indent = self.data, self._indent(header)
        body = end = self._end(header)
        while (found := _next_code_line(indent).search(data, end - 1)) and (end := found.end()):
            statement = self._statement_at(end)
            if statement == end:
                break
            end = self._end(statement)
        stop = end if found else len(data)
        code = _last_code_line(_ANY_INDENT).match(data, 0, stop)
        assert code
        last = self.line_end(code.end())
        if string := self._string_around(last):
            last = self.line_end(string[1])
        if last < body:
            return last
        body_indent = self._indent(self._code_from(body))
        for comment in re.finditer(rb"(?m)^([ \t]*)#", data[last:stop]):
            if len(comment[1]) < body_indent:
                break
            body = last + comment.end()
        return max(last, body)

    def _code_before(self, statement: int, most_indent: int) -> int | None:
        """Return the nearest earlier statement that is indented by no more than this."""
        while found := _last_code_line(most_indent).match(self.data, 0, statement):
            statement = self._statement_at(found.end())
            if self._indent(statement) <= most_indent:
                return statement
        return None

    def _code_from(self, statement: int) -> int:
        """Return the first statement from here on that is not a blank line or a comment."""
        found = _NO_CODE.match(self.data, statement)
        assert found
        return found.end()

    def _header_at(self, line: int) -> int | None:
        """Return the last line up to this one that starts a function or a class."""
        known_line, header = self._last_header if self._last_header[0] <= line else (0, None)
        before = self.line_end(line)
        while found := _LAST_HEADER.match(self.data, known_line, before):
            string = self._string_around(found.end())
            if not string:
                header = found.end()
                break
            before = max(string[0], known_line)
        self._last_header = line, header
        return header

    def _statement_at(self, line: int) -> int:
        """Return the statement that holds a line. The count may start at a header, as no bracket can be open there."""
        place = bisect.bisect_right(self._statements, line)
        start = self._statements[place - 1]
        if start < line:
            start = max(start, self._header_at(line) or 1)
            while start < line and (end := self._end(start)) <= line:
                start = end
            self._statements.insert(place, start)
        return start

    def _end(self, statement: int) -> int:
        if statement not in self._ends:
            found = _STATEMENT.match(self.data, statement)
            if not found:
                raise UnsureError
            self._ends[statement] = found.end()
        return self._ends[statement]

    def _indent(self, line: int) -> int:
        found = _INDENT.match(self.data, line)
        assert found
        return found.end() - line

    def _string_around(self, offset: int) -> tuple[int, int] | None:
        """Return the start and the end of the triple-quoted string that holds an offset."""
        edges = self._string_edges
        while self._lexed < offset:
            stop = self.line_end(offset) + 1
            # Lines without a triple quote cannot start such a string, and are passed over in bulk.
            places = [stringzilla.find(self.data, quotes, self._lexed, stop) for quotes in self._triple_quotes]
            nearest = min((place for place in places if place >= 0), default=stop)
            self._lexed = max(self._lexed, self.line_start(nearest))
            if self._lexed == stop:
                break
            stop = self.line_end(nearest) + 1
            found = _NEXT_LONG_STRING.match(self.data, self._lexed, stop)
            if found and not found[1] and found.end() < stop:  # a string starts there, and ends on a later line
                found = _NEXT_LONG_STRING.match(self.data, found.end())
            if not found or found.end() == self._lexed:
                raise UnsureError
            if found[1]:
                edges += found.span(1)
            self._lexed = found.end()
        place = bisect.bisect_left(edges, offset)
        return (edges[place - 1], edges[place]) if place % 2 and offset < edges[place] else None
