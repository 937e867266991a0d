"""The text of a file that is being rewritten, with its syntax tree and its habits of layout."""

import bisect
import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from ast_grep_py import SgNode

from ocbb.rewrite.strings import protect
from ocbb.rewrite.template import indent_at
from ocbb.search.syntax_trees import Span, SyntaxTree

JAVASCRIPT = ("javascript", "typescript", "tsx")


class ParsedSource:
    """`text` has its newlines inside strings protected, where they lie in a match. The tree's text is the real one."""

    def __init__(self, tree: SyntaxTree, matches: Iterable[Span]) -> None:
        self.tree = tree
        self.language = tree.language.name
        text = tree.text
        tall, done = [], 0
        for start, end in sorted(matches):
            if end > done and text.find("\n", start, end) >= 0:
                tall.append(self.tree.enclosing(start, end))
                done = end
        self.text = protect(text, self.tree.strings(tall))
        self._newlines = [found.start() for found in re.finditer("\n", self.text)]

    def line_start(self, offset: int) -> int:
        index = bisect.bisect_left(self._newlines, offset)
        return self._newlines[index - 1] + 1 if index else 0

    def indent(self, offset: int) -> str:
        return indent_at(self.text, self.line_start(offset))

    def starts_line(self, offset: int) -> bool:
        return self.line_start(offset) + len(self.indent(offset)) >= offset

    def ending(self, offset: int) -> str:
        """The ending of the line at an offset, or of the line before it if it has none."""
        index = min(bisect.bisect_left(self._newlines, offset), len(self._newlines) - 1)
        return "\r\n" if index >= 0 and self.text.endswith("\r", 0, self._newlines[index]) else "\n"

    def keeps_statements_apart(self, start: int, end: int) -> bool:
        """Whether, without a JavaScript statement, the next one would carry on the one before, as `[1]` does `a`."""
        if self.language not in JAVASCRIPT:
            return False
        statement = self.tree.enclosing(start, end).inner
        before, after = (
            next((node.text() for node in nodes if "comment" not in node.kind()), "")
            for nodes in (_siblings(statement, SgNode.prev), _siblings(statement, SgNode.next))
        )
        return after.startswith(tuple("([`+-/<")) and before not in ("", "{") and not before.endswith(";")

    @functools.cached_property
    def indent_unit(self) -> str:
        """The commonest step from one line's indentation to the next one's, or nothing in a file without any."""
        indents = re.findall(r"(?m)^[ \t]*(?=[^\s*])", self.text)
        pairs = itertools.pairwise(indents)
        steps = Counter(new[len(old) :] for old, new in pairs if new != old and new.startswith(old))
        return steps.most_common(1)[0][0] if steps else ""


def _siblings(node: SgNode, step: Callable[[SgNode], SgNode | None]) -> Iterator[SgNode]:
    while sibling := step(node):
        yield sibling
        node = sibling
