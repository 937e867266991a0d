"""Writing one replacement.

This is a three-way merge with the pattern as its base. The tokens come from the rewrite. What lies between two tokens
comes from the match wherever the rewrite left them side by side, so layout, comments and unnamed code survive.
"""

import bisect
import re
from collections.abc import Sequence

from ocbb.rewrite import extras, layout
from ocbb.rewrite.alignment import Alignment
from ocbb.rewrite.edit import WHOLE, Fragment, LeftAloneError, Mark, MatchEdit, OutputPart, plain, reindent
from ocbb.rewrite.source import ParsedSource
from ocbb.rewrite.strings import STRING_NEWLINE
from ocbb.rewrite.template import Token
from ocbb.search.syntax_trees import Span

_OPERATORS = frozenset("+-*%&|^.=!")
_HEREDOC = re.compile(r"""<<[-~]?['"]?[A-Za-z_]\w*""")


def copy(source: ParsedSource, start: int, end: int, edits: Sequence[MatchEdit]) -> list[Fragment]:
    """A range of the source, with the output of each edit that lies in it."""
    fragments: list[Fragment] = []
    pending = [(edits, bisect.bisect_left(edits, start + 1, key=lambda edit: edit.found.end))]
    while pending:
        siblings, index = pending.pop()
        if index == len(siblings) or siblings[index].found.start >= end:
            continue
        edit = siblings[index]
        pending.append((siblings, index + 1))
        if edit.refusal or edit.found.start < start or edit.found.end > end:
            pending.append((edit.inner, 0))
        else:
            fragments += [source.text[start : edit.found.start], *edit.output]
            start = edit.found.end
    return [*fragments, source.text[start:end]]


class Renderer:
    """Fills in an edit's output. The edits inside it must have theirs already."""

    def __init__(self, source: ParsedSource, edit: MatchEdit, alignment: Alignment) -> None:
        self._template = edit.template
        self._source = source
        self._edit = edit
        self._alignment = alignment
        self._spans = alignment.spans
        self._base = source.indent(edit.found.start)
        self._ending = source.ending(edit.found.start)
        self._homes = extras.homes(source, edit, alignment)
        self._output: list[Fragment] = []
        self._indent = self._base  # of the line being written
        self._last = ""  # the last character written that is not white space
        self._at_line_start = False
        self._in_comment = False  # the line being written ends in a comment

    def run(self) -> None:
        edit, text = self._edit, self._source.text
        start, end = edit.found.start, edit.found.end
        omitted = self._omitted()
        opening = True  # a token left out at the start of a list takes the space after it along
        for index, token in enumerate(self._template.rewrite):
            self._gap(index, spaced=index not in omitted and not (opening and index - 1 in omitted))
            if index not in omitted:
                self._token(index, token)
                opening = token.text in "([{"
        self._gap(len(self._template.rewrite), spaced=False)
        written = plain(self._output)
        edit.changes = written != plain(copy(self._source, start, end, edit.inner))
        if edit.changes:
            self._check_heredocs(written)
        # A capture used twice doubles the output at each level of nesting. Nothing else comes near this bound.
        if len(self._output) > 4 * (len(self._template.rewrite) + 10) * (end - start + 1):
            raise LeftAloneError("the rewrite repeats matches nested in it too many times")
        if WHOLE in edit.parenthesized:
            self._output, written = ["(", *self._output, ")"], "()"
        part = OutputPart(edit, WHOLE)
        before = " " if _joins(text[start - 1 : start], written) and edit.changes else ""
        after = " " if _joins(written, text[end : end + 1]) and edit.changes else ""
        edit.output = [before, Mark(part, True), *self._output, Mark(part, False), after]

    def _omitted(self) -> set[int]:
        """The tokens of the rewrite that are not written: empty lists, and separators that would separate nothing."""
        rewrite, text = self._template.rewrite, self._source.text
        omitted = set()
        for index, token in enumerate(rewrite):
            before = rewrite[index - 1].text if index else ""
            after = rewrite[index + 1].text if index + 1 < len(rewrite) else ""
            if token.name is None:
                if self._is_absent(index) and not self._separates_new_items(index):
                    omitted.add(index)
            elif (span := self._capture(index)) is None:
                omitted.add(index)
                for gap, neighbour in ((index, before), (index + 1, after)):
                    if neighbour in _OPERATORS and self._template.kept_gap(gap) is None and not rewrite[gap].quoted:
                        raise LeftAloneError(f"{token.text} is empty here, and `{neighbour}` needs an operand")
                if after in (",", ";") and self._template.kept_gap(index + 1) is None:
                    omitted.add(index + 1)
                elif before == "," and self._template.kept_gap(index) is None:
                    omitted.add(index - 1)
            elif after in (",", ";") and self._template.kept_gap(index + 1) is None:
                core_end = self._source.tree.core(*span)[1]
                if after in (text[core_end - 1], text[core_end : span[1]].lstrip()[:1]):
                    omitted.add(index + 1)
        end, pattern = self._edit.found.end, self._template.pattern
        if rewrite and rewrite[-1].text == ";" and pattern[-1].text != ";":
            unnamed = self._alignment.extras.get(len(pattern))
            if unnamed[-1].kind == ";" if unnamed else (text[end - 1] != ";" and text.startswith(";", end)):
                omitted.add(len(rewrite) - 1)
        return omitted

    def _is_absent(self, index: int) -> bool:
        """Whether a token of the rewrite repeats one of the pattern that the match lacks."""
        old = self._template.origin.get(index)
        return old is not None and self._spans[old][0] == self._spans[old][1]

    def _separates_new_items(self, index: int) -> bool:
        """Whether the comma of `f($A, $$$B)`, which `f(a)` lacks, is needed for an item that the rewrite adds."""
        pattern, rewrite, old = self._template.pattern, self._template.rewrite, self._template.origin[index]
        if pattern[old].text != "," or not any(token.many for token in pattern[old + 1 : old + 2]):
            return False
        if index and rewrite[index - 1].many and self._capture(index - 1) is None:
            return False
        for following, token in enumerate(rewrite[index + 1 :], index + 1):
            if token.text != "," and not (token.many and self._capture(following) is None):
                return token.text not in ")]}"
        return False

    def _capture(self, index: int) -> Span | None:
        token, captures = self._template.rewrite[index], self._edit.found.captures
        if self._template.repeats(index):
            start, end = self._spans[self._template.origin[index]]
            return (start, end) if start < end else None
        span = captures.get(token.name or "")
        if span is None and not token.many:
            raise LeftAloneError(f"{token.text} captured nothing here")
        return span

    def _token(self, index: int, token: Token) -> None:
        if self._in_comment:
            self._write([self._ending + self._indent])
        span = None if token.name is None else self._capture(index)
        if span is None:
            crlf = token.text == STRING_NEWLINE and self._ending == "\r\n" and not self._tail().endswith("\r")
            self._write([f"\r{token.text}" if crlf else token.text])
            return
        source, (start, end) = self._source, span
        if self._last == ":" and not self._at_line_start and self._is_suite(start, end):
            self._output[-1:] = [item.rstrip(" ") if isinstance(item, str) else item for item in self._output[-1:]]
            self._write([self._ending + self._indent + (source.indent_unit or "    ")])
        fragments = reindent(copy(source, start, end, self._edit.inner), source.indent(start), self._indent)
        if token.space and _joins(self._tail(), source.text[start]):
            self._write([" "])
        if index in self._edit.parenthesized:
            fragments = ["(", *fragments, ")"]
        part = OutputPart(self._edit, index)
        self._write([Mark(part, True), *fragments, Mark(part, False)])
        comment = source.tree.comment_at(end - 1) if token.many else None
        self._in_comment = bool(comment and not source.text.endswith(("*/", "-}", "-->"), start, end))

    def _is_suite(self, start: int, end: int) -> bool:
        """Whether a capture is Python statements that had lines of their own."""
        if self._source.language != "python" or not self._source.starts_line(start):
            return False
        node = self._source.tree.enclosing(start, end)
        return self._source.text.find("\n", start, end) >= 0 and node.kind.endswith(
            ("block", "statement", "definition")
        )

    def _gap(self, gap: int, spaced: bool) -> None:
        """Write what comes before a token of the rewrite, or after the last one."""
        template = self._template
        kept, homes = template.kept_gap(gap), self._homes.get(gap, [])
        space = template.rewrite[gap].space if spaced else ""
        if kept is not None and self._keeps_layout(gap, kept):
            self._copy_gap(gap, kept, *self._gap_span(kept))
            return
        for old, after_left in homes:
            start, end = self._gap_span(old)
            nodes = self._alignment.extras[old]
            if not after_left:
                self._space(space)
                self._copy_gap(gap, old, nodes[0].start, end)
                space = ""
            elif nodes[-1].is_comment and "\n" not in space:
                self._copy_gap(gap, old, start, end)
                space = "" if end > nodes[-1].end else space
            else:
                self._copy_gap(gap, old, start, nodes[-1].end)
        borrowed = self._borrowed_gap(gap) if spaced and not homes else None
        if borrowed is not None:
            self._copy_gap(gap, borrowed, *self._gap_span(borrowed))
        else:
            self._space(space)

    def _keeps_layout(self, gap: int, old: int) -> bool:
        """Whether the match's own spacing stands, because the rewrite does not ask for other spacing here."""
        pattern, rewrite = self._template.pattern, self._template.rewrite
        if any(node in self._edit.dropped for node in self._alignment.extras.get(old, [])):
            return False
        if gap in (0, len(rewrite)):
            return True
        if self._is_absent(gap - 1) and self._separates_new_items(gap - 1):
            return False
        was, wanted = pattern[old], rewrite[gap]
        if wanted.quoted != was.quoted:
            return False
        breaks = self._source.text.find("\n", *self._gap_span(old)) >= 0
        return was.space == wanted.space or (breaks and "\n" in wanted.space and "\n" not in was.space)

    def _borrowed_gap(self, gap: int) -> int | None:
        """A gap of the match whose white space suits a gap where the rewrite adds or removes tokens."""
        template = self._template
        if not gap or template.rewrite[gap].quoted:
            return None
        for old in layout.lenders(template, gap, self._last):
            if 0 < old < len(self._spans) and self._source.text[slice(*self._gap_span(old))].isspace():
                return old
        return None

    def _gap_span(self, old: int) -> Span:
        found = self._edit.found
        start = self._spans[old - 1][1] if old else found.start
        return start, self._spans[old][0] if old < len(self._spans) else found.end

    def _copy_gap(self, gap: int, old: int, start: int, end: int) -> None:
        """Copy from a gap of the match, moved as far in or out as the rewrite moves the line that leads to it."""
        if start == end:
            return
        fragments: list[Fragment] = []
        for node in self._alignment.extras.get(old, []):
            fragments.append(self._source.text[start : node.start])
            if node not in self._edit.dropped:
                part = OutputPart(self._edit, WHOLE, node)
                kept = copy(self._source, node.start, node.end, self._edit.inner)
                fragments += [Mark(part, True), *kept, Mark(part, False)]
            start = node.end
        fragments.append(self._source.text[start:end])
        was = self._template.pattern[max(old - 1, 0)].indent
        now = self._template.rewrite[max(gap - 1, 0)].indent
        if was != now:
            fragments = reindent(fragments, self._base + self._in_style(was), self._base + self._in_style(now))
        self._write(fragments)

    def _space(self, space: str) -> None:
        """Write white space of the rewrite, with the file's line ending and kind of indentation."""
        if self._in_comment and "\n" not in space:
            return
        if "\n" in space:
            ending = self._ending * space.count("\n")
            if self._tail().endswith("\r"):  # a line comment's node takes in the CR of its line's ending
                ending = ending.removeprefix("\r")
            space = ending + self._base + self._in_style(space.rpartition("\n")[2])
        self._write([space])

    def _in_style(self, indent: str) -> str:
        """An indentation of the rewrite, in the steps that the file takes."""
        unit = self._template.indent_unit
        if not indent or not unit:
            return indent
        own = layout.indent_unit(self._template, self._source, self._spans, self._base)
        return re.sub(rf"^(?:{unit})+", lambda found: own * (len(found[0]) // len(unit)), indent)

    def _write(self, fragments: list[Fragment]) -> None:
        self._output += [item for item in fragments if item != ""]
        text = plain(fragments)
        if "\n" in text:
            line = text.rpartition("\n")[2]
            self._indent = line[: len(line) - len(line.lstrip(" \t"))]
            self._at_line_start, self._in_comment = not line.strip(), False
        elif text.strip():
            self._at_line_start = False
        self._last = text.rstrip()[-1:] or self._last

    def _tail(self) -> str:
        return next((item for item in reversed(self._output) if isinstance(item, str)), "")

    def _check_heredocs(self, written: str) -> None:
        """A heredoc's text follows the line that opens it, so it may lie outside the match and cannot move with it."""
        source, found = self._source, self._edit.found
        if source.language not in ("ruby", "bash"):
            return
        old = source.text[found.start : found.end]
        lead = source.text[source.line_start(found.start) : found.start]

        def openings(text: str) -> tuple[list[str], int]:
            first = _HEREDOC.search(lead + text)
            return _HEREDOC.findall(text), (lead + text).count("\n", first.start()) if first else 0

        if openings(old) != openings(written):
            raise LeftAloneError("the rewrite would part a heredoc from its text")


def _joins(left: str, right: str) -> bool:
    """Whether two texts would run together into one word, or into the start of a comment."""
    return bool(re.fullmatch(r"\w\w|/[*/]", left[-1:] + right[:1]))
