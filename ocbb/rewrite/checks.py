"""Reading the rewritten file back, to see that each part is still the unit that it was meant to be.

The grammar decides, so no table of operators is needed: where `a + b` is no longer one node, it needs parentheses.
"""

import bisect
import re

from ocbb.rewrite import chains, extras, leniency
from ocbb.rewrite.alignment import SEPARATORS
from ocbb.rewrite.edit import WHOLE, MatchEdit, OutputPart, Placed
from ocbb.rewrite.source import ParsedSource
from ocbb.search import syntax
from ocbb.search.syntax_trees import Node, Span, SyntaxTree

_UNPARSABLE = "the result would not parse"
_REGROUPED = "the replacement would not stay one unit in the code around it"
_NEEDED = "the code around it needs something in its place"
_SHORT_CIRCUIT = "it would change how much is skipped when the optional chain meets null"
# Names, calls and member accesses bind tightest. `obj.$CALL` is meant to join them to what comes before.
_TIGHT = re.compile(
    r"identifier|name$|call|invocation|member|attribute|selector|field_|subscript|index(?!_type)|access|navig"
)
_OPERATION = re.compile(r"expression$|operator$|infix|binary|^lambda$")
_ARGUMENT = re.compile(r"keyword_argument|^(value_)?argument$|splat|spread")
_ITEMS = re.compile(r"argument|list|array|tuple|set|dictionary|object|hash")
_NO_EXPRESSION = re.compile(r"statement|declaration|definition|block|_item$|clause|^let_|argument$|splat|spread")
_NEEDS_CHILDREN = re.compile(
    r"^(if|else|for|for_in|enhanced_for|foreach|while|do|with|labeled|return)_(statement|clause)$"
    r"|expression$|operator$|assignment|declarator|arrow_function|lambda|binary"
)


class RewriteReview:
    """One reading of a rewritten file. Each fault that it finds is mended in its edit, or the edit is refused."""

    def __init__(self, source: ParsedSource, text: str, placed: list[Placed], is_python: bool) -> None:
        self._source = source
        self._tree = SyntaxTree(text, source.tree.language)
        self._placed = [item for item in placed if item.part.edit.changes]
        self._nested_captures = [item for item in self._placed if item.part.token != WHOLE and item.part.edit.inner]
        self._deleted = {self._old_span(item) for item in self._placed if item.start == item.end}
        self._replacements = {
            item.part.edit: (item.start, item.end)
            for item in self._placed
            if item.part.token == WHOLE and not item.part.kept
        }
        self._is_python = is_python
        self._just_moved: set[MatchEdit] = set()

    def amend(self, all_at_once: bool) -> bool:
        """Whether anything had to change. A part that holds a faulty one waits, since mending that may mend it."""
        latest = -1  # where the last faulty part starts
        faulty: set[Span] = set()
        for item in self._placed:
            waits = (item.start, item.end) in faulty or (latest >= item.start and not all_at_once)
            settled = item.part.edit.refusal or item.part.edit in self._just_moved
            if not waits and not settled and self._amend_part(item):
                latest = item.start
                faulty.add((item.start, item.end))
                if not all_at_once and self._new_error(item):
                    break  # What follows a syntax error may be misread too.
        return bool(faulty) or self._amend_errors(all_at_once)

    def _amend_part(self, item: Placed) -> bool:
        edit, token, kept = item.part
        if kept:
            if self._survives(kept, item):
                return False
            self._rehouse(edit, kept)
            return True
        old = self._old_node(item)
        if token == WHOLE and item.start == item.end:
            edit.refusal = _NEEDED if self._is_needed(old) else None
            return bool(edit.refusal)
        if self._is_sound(item, old):
            return self._source.language in chains.LANGUAGES and self._amend_chain(item, old)
        if self._takes_parentheses(item, old):
            edit.parenthesized.add(token)
        elif outer := self._loose_capture_around(item):
            outer.edit.parenthesized.add(outer.token)
        else:
            edit.refusal = _UNPARSABLE if self._new_error(item) else _REGROUPED
        return True

    def _amend_chain(self, item: Placed, old: Node) -> bool:
        """Keep what an optional chain skips the same, by parentheses or by refusing. Returns whether it had to."""
        edit, token, _ = item.part
        if old.span != self._old_span(item) or not chains.can_be_skipped(self._source.tree, old):
            return False
        new = self._tree.enclosing(item.start, item.end)
        was, now = chains.skipped_with(self._source.tree, old), chains.skipped_with(self._tree, new)
        if token == WHOLE:
            # A rewrite that starts as its pattern does, such as `$A?.b` to `$A.b`, drops the test on purpose.
            first = edit.template.rewrite[0].name
            is_deliberate = first is not None and first == edit.template.pattern[0].name
            is_kept = not was or is_deliberate or chains.can_be_skipped(self._tree, new)
        elif token in edit.parenthesized:
            is_kept = not was
        elif now and not was:
            edit.parenthesized.add(token)
            return True
        elif was and now:
            match = edit.found.start, edit.found.end
            is_kept = chains.covers(was, match) == chains.covers(now, self._replacements[edit])
        else:
            is_kept = not was or chains.is_tested(self._tree, new)
        edit.refusal = None if is_kept else _SHORT_CIRCUIT
        return not is_kept

    def _is_sound(self, item: Placed, old: Node) -> bool:
        if item.part.token == WHOLE:
            if self._source.language == "swift" and item.part.edit.template.is_renaming and leniency.is_misread(old):
                return True  # The match was no node of the tree either, and new names regroup nothing.
            return self._holds_together(item, old) and self._keeps_its_place(item)
        return not self._can_regroup(item, old) or self._holds_together(item, old)

    def _loose_capture_around(self, item: Placed) -> OutputPart | None:
        """A capture of an outer match that lacks parentheses, which may be why a part inside it is misread."""
        for outer in self._nested_captures:
            if outer is not item and outer.start <= item.start and item.end <= outer.end:
                old = self._old_node(outer)
                if self._takes_parentheses(outer, old) and not self._is_sound(outer, old):
                    return outer.part
        return None

    def _rehouse(self, edit: MatchEdit, kept: Node) -> None:
        """Drop a lone separator that does not fit. Other nodes get one more try, beside their other neighbour."""
        assert edit.alignment
        gap, nodes = next((gap, nodes) for gap, nodes in edit.alignment.extras.items() if kept in nodes)
        essential = [node for node in nodes if node.kind not in SEPARATORS]
        if kept.kind in SEPARATORS and kept.end < edit.found.end and all(node.is_comment for node in essential):
            edit.dropped.add(kept)
        elif gap not in edit.moved and essential:
            edit.moved.add(gap)
            self._just_moved.add(edit)
        else:
            edit.refusal = extras.would_lose(self._source, (essential or nodes)[0])

    def _old_span(self, item: Placed) -> Span:
        found, token = item.part.edit.found, item.part.token
        span = None if token == WHOLE else found.captures.get(item.part.edit.template.rewrite[token].name or "")
        return span or (found.start, found.end)

    def _old_node(self, item: Placed) -> Node:
        return self._source.tree.enclosing(*self._old_span(item))

    def _is_list(self, item: Placed, old: Node) -> bool:
        return item.part.token != WHOLE and old.span != self._old_span(item)

    def _takes_parentheses(self, item: Placed, old: Node) -> bool:
        """Whether a part is an expression that has none yet. In `get_$A` they would make a call."""
        edit, token, _ = item.part
        rewrite = edit.template.rewrite
        if item.start == item.end or (token > 0 and rewrite[token - 1].is_word and not rewrite[token].space):
            return False
        return not (token in edit.parenthesized or _NO_EXPRESSION.search(old.kind) or self._is_list(item, old))

    def _can_regroup(self, item: Placed, old: Node) -> bool:
        """Whether a capture could bind to its new neighbours in a way that it should not."""
        template, index = item.part.edit.template, item.part.token
        if 0 < index < len(template.rewrite) - 1 and all(map(template.repeats, range(index - 1, index + 2))):
            fenced = template.rewrite[index - 1].text in "([{," and template.rewrite[index + 1].text in ")]},"
            if fenced and None not in (template.kept_gap(index), template.kept_gap(index + 1)):
                return False
        if not self._is_list(item, old):
            if re.fullmatch(r"\d+", self._tree.text[item.start : item.end]):
                return self._tree.text.startswith(".", item.end) and not self._tree.quoting(item.start, item.end)
            is_constructor = index > 0 and template.rewrite[index - 1].text == "new"
            if not old.children or (_TIGHT.search(old.kind) and not is_constructor):
                return False
        quoting = self._tree.quoting(item.start, item.end)
        return quoting is None or quoting.span == (item.start, item.end)

    def _holds_together(self, item: Placed, old: Node) -> bool:
        edit, token, _ = item.part
        new = self._tree.enclosing(item.start, item.end)
        if new.span != (item.start, item.end):
            return _is_unit(self._tree, item.start, item.end, token == WHOLE or edit.template.rewrite[token].many)
        if token != WHOLE and _ARGUMENT.search(old.kind) and old.span == self._old_span(item):
            return new.kind == old.kind and bool(new.parent and _ITEMS.search(new.parent.kind))
        if token != WHOLE and (old.kind, new.kind) == ("object", "statement_block"):
            return False
        if token == WHOLE and self._source.language == "rust" and old.parent and new.parent:
            # A Rust block that comes first ends its statement, and `- 1` after it is read as the next one.
            was_operand = old.parent.start == old.start and old.parent.kind.endswith("_expression")
            if was_operand and new.parent.kind == "expression_statement" and not item.part.edit.leads_capture:
                return False
        if leniency.is_misplaced_declaration(new):
            return False
        return not leniency.needs_parentheses(new, self._source.language)

    def _keeps_its_place(self, item: Placed) -> bool:
        """Whether a replacement continues the same construct as its match.

        A line break can end a `return`, and an opening bracket can carry on the line above.
        """
        if item.part.edit.leads_capture:
            return True
        was = _opened_before(self._source.tree, *self._old_span(item))
        now = _opened_before(self._tree, item.start, item.end)
        return was == now or "ERROR" in (was, now)

    def _survives(self, kept: Node, item: Placed) -> bool:
        """Whether a node that the pattern does not name has the same role as before."""
        if kept.is_comment:
            comment = self._tree.comment_at(item.start)
            return bool(comment and comment.start == item.start and not self._tree.text[item.end : comment.end].strip())
        found = item.part.edit.found
        if kept.kind == ";" and kept.end == found.end:
            return not self._tree.comment_at(item.start)
        owners = [node for node in kept.lineage()[1:] if found.start <= node.start and node.end <= found.end]
        top = self._source.tree.enclosing(found.start, found.end)
        roles = [node.kind for node in owners[: owners.index(top) + 1 if top in owners else None]]
        if kept.kind in SEPARATORS:
            roles = roles[:1]
        lineage = self._tree.enclosing(item.start, item.end).lineage()
        same = [index for index, node in enumerate(lineage) if node.span == (item.start, item.end)]
        return any([node.kind for node in lineage[index + 1 : index + 1 + len(roles)]] == roles for index in same)

    def _is_needed(self, old: Node) -> bool:
        """Whether deleting a node would let other code take its place, as the next statement does after `if (x)`."""
        while old.parent and old.parent.span == old.span:
            old = old.parent
        if self._source.language == "python" and (old.kind == "block" or self._empties_block(old)):
            return True
        if self._source.keeps_statements_apart(*old.span):
            return True
        if any(neighbour and neighbour.kind() == "," for neighbour in (old.inner.prev(), old.inner.next())):
            return True
        return bool(old.parent and _NEEDS_CHILDREN.search(old.parent.kind)) and not old.kind.endswith("_clause")

    def _empties_block(self, old: Node) -> bool:
        """Whether a node is the last statement of a block whose statements are all deleted."""
        block = old.parent
        if not block or block.kind != "block" or old is not block.children[-1]:
            return False
        return all(child.is_comment or child.span in self._deleted for child in block.children)

    def _new_error(self, item: Placed) -> bool:
        found = item.part.edit.found
        return _touches(self._tree.errors, item.start, item.end) and not _touches(
            self._source.tree.errors, found.start, found.end
        )

    def _amend_errors(self, all_at_once: bool) -> bool:
        """Blame each new syntax error on the replacement that holds it, or else on the nearest one before it."""
        wholes = [item for item in self._placed if item.part.token == WHOLE and not item.part.kept]
        if not wholes:
            return False
        blamed: list[Placed] = []
        if self._is_python:
            if error := syntax.python_error(self._tree.text):
                lines = self._tree.text.split("\n")[: error[0]]
                # Python reports one error at a time. The grammar sees more of them, but places them less well.
                blamed = [item for item in wholes if all_at_once and self._new_error(item)]
                blamed.append(_nearest(wholes, len("\n".join(lines))))
        elif self._tree.errors:
            blamed = [item for item in wholes if self._new_error(item)]
            if not blamed and not self._source.tree.errors:
                blamed = [_nearest(wholes, self._tree.errors[0][1])]
        loose = self._loose_parts() if blamed else {}
        for edit in {item.part.edit for item in blamed}:
            if tokens := loose.get(edit):
                edit.parenthesized |= (tokens - {WHOLE}) or tokens
            else:
                edit.refusal = _UNPARSABLE
        return bool(blamed)

    def _loose_parts(self) -> dict[MatchEdit, set[int]]:
        """The Python expressions that may need parentheses only to be allowed: `a := b`, or one over several lines."""
        loose: dict[MatchEdit, set[int]] = {}
        for item in self._placed if self._is_python else []:
            edit, token, kept = item.part
            old = self._old_node(item)
            if kept or not self._takes_parentheses(item, old):
                continue
            if "\n" in self._tree.text[item.start : item.end] or _OPERATION.search(old.kind) or token == WHOLE:
                loose.setdefault(edit, set()).add(token)
        return loose


def _is_unit(tree: SyntaxTree, start: int, end: int, several: bool) -> bool:
    """Whether a range is one node but for comments and a semicolon, or, if `several` may do, a run of them."""
    start, end = tree.core(start, end)
    if start == end:
        return True
    node = tree.enclosing(start, end)
    if tree.core(*node.span) == (start, end):
        return True
    if not node.children:  # part of a word, or of a string's text
        return node.is_string
    first, last = node.child_at(start), node.child_at(end - 1)
    if not several or not first or not last or _OPERATION.search(node.kind):
        return False
    if first is node.children[0] and not first.inner.is_named() and node.kind != "modifiers":
        return False  # The range opens a construct that goes on after it, as an `if` does that takes a later `else`.
    return tree.core(*first.span)[0] == start and tree.core(*last.span)[1] == end


def _opened_before(tree: SyntaxTree, start: int, end: int) -> str | None:
    """The kind of the smallest node that begins before a range and goes on into it, other than the whole file."""
    start, end = tree.core(start, end)
    around = tree.enclosing(start, min(start + 1, end)).lineage()[:-1]
    return next((node.kind for node in around if node.start < start), None)


def _touches(errors: list[Span], start: int, end: int) -> bool:
    return any(stop >= start for _, stop in errors[: bisect.bisect_right(errors, end, key=lambda error: error[0])])


def _nearest(wholes: list[Placed], offset: int) -> Placed:
    return max((item for item in wholes if item.start <= offset), key=lambda item: item.start, default=wholes[0])
