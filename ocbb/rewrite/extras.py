"""Where the code that a pattern does not name goes in the replacement."""

from collections import defaultdict
from typing import NamedTuple

from ocbb.rewrite.alignment import SEPARATORS, Alignment
from ocbb.rewrite.edit import LeftAloneError, MatchEdit
from ocbb.rewrite.source import ParsedSource
from ocbb.rewrite.template import Template
from ocbb.search.syntax_trees import Node

# In Ruby, Kotlin and Swift these are a last argument, so only a call can take them.
_TRAILING_CLOSURES = ("block", "do_block", "annotated_lambda", "lambda_literal")


class Home(NamedTuple):
    gap: int  # of the pattern
    after_left: bool  # the nodes follow the token on their left, rather than lead the token on their right


def homes(source: ParsedSource, edit: MatchEdit, alignment: Alignment) -> dict[int, list[Home]]:
    """For each gap of the rewrite, the gaps of the match whose nodes it takes. They stay beside a token that stays."""
    placed: defaultdict[int, list[Home]] = defaultdict(list)
    template = edit.template
    end = len(template.rewrite)
    for gap, nodes in sorted(alignment.extras.items()):
        left, right = template.successor.get(gap - 1), template.successor.get(gap)
        kinds = [node.kind for node in nodes if node not in edit.dropped]
        essential = [node for node in nodes if node.kind not in SEPARATORS]
        if not kinds:
            continue
        if gap == len(template.pattern) and kinds == [";"]:
            if end:
                placed[end].append(Home(gap, True))
            continue
        for node in essential:
            if _is_ambiguous(template, node, gap) or _shares_a_changed_head(template, alignment, node):
                raise LeftAloneError(would_lose(source, node))
        if not essential and (left is None or (kinds == [","] and right != left + 1)):
            continue
        if left is not None and gap not in edit.moved:
            placed[left + 1].append(Home(gap, True))
        elif end and gap == len(template.pattern):
            if essential and essential[0].kind in _TRAILING_CLOSURES and template.rewrite[-1].text != ")":
                raise LeftAloneError(would_lose(source, essential[0]))
            placed[end].append(Home(gap, True))
        elif right is not None:
            placed[right].append(Home(gap, False))
        else:
            raise LeftAloneError(would_lose(source, essential[0]))
    return placed


def would_lose(source: ParsedSource, node: Node) -> str:
    lines = source.tree.text[node.start : node.end].strip().splitlines() or [""]
    excerpt = lines[0][:30] + ("…" if lines[1:] or lines[0][30:] else "")
    return f"the rewrite has no place for `{excerpt}`, which the pattern does not capture"


def _is_ambiguous(template: Template, node: Node, gap: int) -> bool:
    """Whether the rewrite leaves it unclear what a node belongs to."""
    if node.is_comment:
        # Beside a variable that gives its place to another, it would describe the wrong code.
        near = [old for old in (gap - 2, gap - 1, gap) if old in template.successor and template.pattern[old].name]
        return any(not template.repeats(template.successor[old]) for old in near)
    # When two `if`s are merged or one is split, an `else` could go with either.
    first = node.parent.children[0] if node.parent else node
    return not first.inner.is_named() and first.kind.isalpha() and first.kind in template.multiplied


def _shares_a_changed_head(template: Template, alignment: Alignment, node: Node) -> bool:
    """Whether a node is a further item of a list whose head changes, as `c` is if `from a import b, c` changes `a`."""
    comma = node.inner.prev()
    if node.is_comment or not node.parent or not comma or comma.kind() != ",":
        return False
    first_comma = next(index for index, child in enumerate(node.parent.children) if child.kind == ",")
    head_end = node.parent.children[max(first_comma - 1, 0)].start
    head = [old for old, (start, _) in enumerate(alignment.spans) if node.parent.start <= start < head_end]
    return not all(old in template.successor and template.repeats(template.successor[old]) for old in head)
