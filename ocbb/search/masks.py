"""Finds the matches that ast-grep misses because of comments, type arguments and other incidental code.

`f(m($A))` does not match `f(/* why */ m(a))` or `f(m<T>(a))`. Such code is masked, and the text is searched again.
A mask is as long as the code it covers, so a match has the same offsets in both texts.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ast_grep_py import SgNode

from ocbb.languages import Language
from ocbb.search import syntax_trees
from ocbb.search.pattern import Pattern

Rule = dict[str, Any]

_COMMENT_KINDS = ("comment", "line_comment", "block_comment", "multiline_comment")
# For each kind of TypeScript node, the child that may be left out of a pattern.
_OPTIONAL_TYPES = {
    "call_expression": "type_arguments",
    "new_expression": "type_arguments",
    "variable_declarator": "type_annotation",
}
# A Python call whose only argument is a generator has no list of arguments.
_BARE_GENERATOR: Rule = {"kind": "generator_expression", "inside": {"kind": "call", "field": "arguments"}}
# The Swift grammar reads `2 * f(a)` as a call of `2 * f`, and `!a.b` as a member of `!a`.
MISREAD_SWIFT_OPERATION: Rule = {
    "any": [
        {"kind": "additive_expression"},
        {"kind": "multiplicative_expression"},
        {"kind": "prefix_expression", "regex": "^[-+!~]"},
    ],
    "nthChild": 1,
    "inside": {"any": [{"kind": "call_expression"}, {"kind": "navigation_expression"}]},
}


class _Mask(NamedTuple):
    """A range of the text, and the character that overwrites it."""

    start: int
    end: int
    filler: str


class Masks:
    """Masks the code that may hide a match of one pattern.

    `suspects` is the rule for the nodes that must be searched again, or None if nothing can hide a match.
    """

    def __init__(self, pattern: Pattern, config: Rule, language: Language) -> None:
        self._config = config
        self._language = language
        top = _top_node(pattern, language)
        kinds = {node.kind() for node in syntax_trees.walk(top)}
        comments = _comment_kinds(language)
        self._comment: Rule | None = None
        if comments and kinds.isdisjoint(comments):
            self._comment = {"any": [{"kind": kind} for kind in comments]}
        # A repeated variable compares texts, and masks could make different code look equal.
        variables = re.findall(r"\$([A-Z][A-Z0-9_]*)", pattern.text)
        masks_code = len(variables) == len(set(variables))
        self._types: dict[str, str] = {}
        if masks_code and language.name in ("typescript", "tsx"):
            self._types = {owner: kind for owner, kind in _OPTIONAL_TYPES.items() if kind not in kinds}
        self._masks_generators = masks_code and language.name == "python" and "generator_expression" not in kinds
        self._masks_operands = masks_code and language.name == "swift"
        choices = [MISREAD_SWIFT_OPERATION] if self._masks_operands else []
        if suspect := self._suspect(top):
            words = [{"regex": word} for word in pattern.words]
            choices.append({"all": [suspect, *words, {"not": config["rule"]}]})
        self.suspects: Rule | None = {"any": choices} if choices else None

    def complete(self, text: str, root: SgNode, matches: list[SgNode]) -> list[SgNode]:
        """Return `matches` and the hidden matches. The nodes of the hidden ones belong to masked copies of the text."""
        suspects = root.find_all(**self.suspects) if self.suspects else []
        if not suspects:
            return matches
        found = {syntax_trees.span(node): node for node in matches}
        blanks = {mask for suspect in suspects for mask in self._blanks(suspect)}
        covers = {mask for suspect in suspects for mask in self._covers(suspect)}
        for layer in [[], *_layers(covers)]:
            if not layer and not blanks:
                continue
            masked = syntax_trees.parse(_masked(text, [*blanks, *layer]), self._language)
            operands = {mask.end: mask.start for mask in layer if self._masks_operands}
            for node in masked.find_all(self._config):  # type: ignore[call-overload]
                start, end = syntax_trees.span(node)
                if start in operands:  # It takes the place of a match that wrongly included the operand.
                    found.pop((operands[start], end), None)
                found.setdefault((start, end), node)
        return list(found.values())

    def _suspect(self, node: SgNode) -> Rule | None:
        """Return the rule for code that is shaped like a pattern's node, but holds something that prevents a match."""
        if not self._has_structure(node):
            return None
        obstacles: list[Rule] = []
        if node.kind() in self._types:
            obstacles.append({"kind": self._types[node.kind()]})
        if self._masks_generators and node.kind() == "call":
            obstacles.append(_BARE_GENERATOR)
        for child in filter(self._has_structure, node.children()):
            if self._comment:
                obstacles.append({"kind": child.kind(), "follows": self._comment})
            if inner := self._suspect(child):
                obstacles.append(inner)
        return {"kind": node.kind(), "has": {"any": obstacles}} if obstacles else None

    def _has_structure(self, node: SgNode) -> bool:
        is_variable = re.fullmatch(rf"{re.escape(self._language.dollar)}+[A-Z0-9_]*", node.text())
        return node.is_named() and not node.is_leaf() and not is_variable

    def _blanks(self, suspect: SgNode) -> Iterator[_Mask]:
        """Yield masks over comments and types. They hide no match, so all of them can be applied at once."""
        rules = [{"kind": kind, "inside": {"kind": owner}} for owner, kind in self._types.items()]
        if self._comment:
            rules.append(self._comment)
        if not rules:
            return
        for node in suspect.find_all({"rule": {"any": rules}}):  # type: ignore[call-overload]
            yield _Mask(*syntax_trees.span(node), " ")

    def _covers(self, suspect: SgNode) -> Iterator[_Mask]:
        """Yield masks over code that may hold matches of its own. They are applied one nesting level at a time."""
        if self._masks_generators:
            for node in suspect.find_all(**_BARE_GENERATOR):
                start, end = syntax_trees.span(node)
                yield _Mask(start + 1, end - 1, "_")
        elif self._masks_operands and suspect.matches(**MISREAD_SWIFT_OPERATION):
            start, _ = syntax_trees.span(suspect)
            last_operand_start, _ = syntax_trees.span(suspect.children()[-1])
            yield _Mask(start, last_operand_start, " ")


def _top_node(pattern: Pattern, language: Language) -> SgNode:
    if isinstance(pattern.form, dict):
        root = syntax_trees.parse_pattern(pattern.form["context"], language)
        return root.find(kind=pattern.form["selector"]) or root
    return syntax_trees.pattern_node(pattern.text, language)


@functools.cache
def _comment_kinds(language: Language) -> tuple[str, ...]:
    kinds = []
    for kind in _COMMENT_KINDS:
        try:
            syntax_trees.parse("", language).find(kind=kind)
        except RuntimeError:  # The grammar has no node of this kind.
            continue
        kinds.append(kind)
    return tuple(kinds)


def _layers(masks: Iterable[_Mask]) -> list[list[_Mask]]:
    """Group the masks by how many others enclose them."""
    layers: defaultdict[int, list[_Mask]] = defaultdict(list)
    around: list[_Mask] = []
    for mask in sorted(masks, key=lambda mask: (mask.start, -mask.end)):
        while around and around[-1].end <= mask.start:
            around.pop()
        layers[len(around)].append(mask)
        around.append(mask)
    return list(layers.values())


def _masked(text: str, masks: Iterable[_Mask]) -> str:
    """Return the text with the masks applied. Blanked code keeps its line breaks, since one may end a statement."""
    parts, done = [], 0
    for start, end, filler in sorted(masks, key=lambda mask: (mask.start, -mask.end)):
        if start >= done:
            covered = re.sub(r"[^\n]", " ", text[start:end]) if filler == " " else filler * (end - start)
            parts += [text[done:start], covered]
            done = end
    return "".join([*parts, text[done:]])
