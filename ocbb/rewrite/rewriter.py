"""Rewriting all the matches in one text."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

from ast_grep_py import SgNode

from ocbb.rewrite import leniency, render
from ocbb.rewrite.alignment import Found, align
from ocbb.rewrite.checks import RewriteReview
from ocbb.rewrite.edit import WHOLE, LeftAloneError, MatchEdit, flatten, plain
from ocbb.rewrite.source import ParsedSource
from ocbb.rewrite.template import Template
from ocbb.search import syntax, syntax_trees
from ocbb.search.syntax_trees import Span, SyntaxTree

# Each round parses the file. After the first few, parentheses are added without waiting to see if fewer would do.
_CAREFUL_ROUNDS = 8
_MAX_ROUNDS = 60
_STATEMENT_LISTS = ("program", "block", "statement_block", "compound_statement", "switch_case", "switch_default")


class RewriteOutcome(NamedTuple):
    replacements: list[tuple[int, int, str]]  # ranges of the text that do not overlap, in order
    made: list[Found]  # the matches that were rewritten, nested ones included
    left_alone: list[tuple[Found, str]]  # with the reason


def rewrite(templates: Sequence[Template], tree: SyntaxTree, nodes: Sequence[SgNode]) -> RewriteOutcome:
    """Rewrite the matched nodes of a tree. There is a template for each pattern that a match may spell out."""
    variables = {token.name for template in templates for token in (*template.pattern, *template.rewrite)}
    names = [name for name in variables if name and not name.startswith("_")]
    matches = sorted((_found(node, names) for node in nodes), key=lambda found: (found.start, -found.end))
    source = ParsedSource(tree, [(found.start, found.end) for found in matches])
    if not templates[0].rewrite:
        matches = [_with_semicolon(source, found) for found in matches]
    edits = [_edit(templates, source, found) for found in matches]
    outermost = _nest(edits)
    is_python = source.language == "python" and not syntax.python_error(tree.text)
    for round_number in itertools.count():
        for edit in reversed(edits):
            if round_number == _MAX_ROUNDS:
                edit.refusal = edit.refusal or "the rewrite breaks this file in too many places"
            _render(source, edit)
        text, placed = flatten(render.copy(source, 0, len(source.text), outermost))
        if not any(item.part.edit.changes for item in placed):
            break
        if not RewriteReview(source, text, placed, is_python).amend(round_number >= _CAREFUL_ROUNDS):
            break
    written = {item.part.edit for item in placed if item.part.token == WHOLE}
    _note_overlaps(edits, written)
    replacements = []
    for edit in outermost:
        start, end = edit.found.start, edit.found.end
        fragments = render.copy(source, start, end, [edit])
        if plain(fragments) != source.text[start:end]:
            replacements.append((start, end, flatten(fragments)[0]))
    made = [edit.found for edit in edits if edit in written and edit.changes]
    return RewriteOutcome(replacements, made, [(edit.found, edit.refusal) for edit in edits if edit.refusal])


def _found(node: SgNode, names: Sequence[str]) -> Found:
    captures: dict[str, Span | None] = {}
    for name in names:
        single = node.get_match(name)
        spans = [syntax_trees.span(captured) for captured in ([single] if single else node.get_multiple_matches(name))]
        captures[name] = (spans[0][0], spans[-1][1]) if spans and spans[0][0] < spans[-1][1] else None
    return Found(*syntax_trees.span(node), captures)


def _with_semicolon(source: ParsedSource, found: Found) -> Found:
    """A match that is to be deleted, with the semicolon that would be left as an empty statement."""
    if not source.text.startswith(";", found.end):
        return found
    statement = source.tree.enclosing(found.start, found.end + 1)
    is_whole = statement.span == (found.start, found.end + 1) and statement.kind == "expression_statement"
    is_listed = statement.parent and statement.parent.kind in _STATEMENT_LISTS
    if is_whole and is_listed and not source.keeps_statements_apart(*statement.span):
        return found._replace(end=statement.end)
    return found


def _edit(templates: Sequence[Template], source: ParsedSource, found: Found) -> MatchEdit:
    if source.language == "swift":
        node = source.tree.enclosing(found.start, found.end)
        if node.span == (found.start, found.end) and leniency.is_misread(node):
            return MatchEdit(found, templates[0], None, refusal="the grammar groups a call after an operator wrongly")
    for template in templates:
        if alignment := align(template.pattern, found, source):
            return MatchEdit(found, template, alignment)
    return MatchEdit(found, templates[0], None)


def _nest(edits: Sequence[MatchEdit]) -> list[MatchEdit]:
    """Give each edit those directly inside it, and return those that are inside none."""
    outermost: list[MatchEdit] = []
    around: list[MatchEdit] = []
    for edit in edits:
        while around and around[-1].found.end <= edit.found.start:
            around.pop()
        (around[-1].inner if around else outermost).append(edit)
        if around and (alignment := around[-1].alignment):
            edit.leads_capture = any(start == edit.found.start for start, _ in alignment.spans)
        around.append(edit)
    return outermost


def _render(source: ParsedSource, edit: MatchEdit) -> None:
    if edit.refusal:
        return
    if edit.alignment is None:
        edit.refusal = "it is not the code that the pattern spells out"
        return
    try:
        render.Renderer(source, edit, edit.alignment).run()
    except LeftAloneError as reason:
        edit.refusal = str(reason)


def _note_overlaps(edits: Sequence[MatchEdit], written: set[MatchEdit]) -> None:
    """Give a reason to each match that shares tokens of the pattern with a rewritten one, as in `f(f(f(x)))`."""
    for outer in edits:
        if outer in written and outer.changes and outer.alignment:
            for edit in outer.inner:
                start, end = edit.found.start, edit.found.end
                deleted = any(first <= start and end <= last for first, last in outer.alignment.spans)
                if edit not in written and not deleted:
                    edit.refusal = edit.refusal or "it overlaps a match that was rewritten"
