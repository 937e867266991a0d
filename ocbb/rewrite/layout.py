"""Choosing white space for the parts of a replacement that are new, so that they look like the code around them."""

from collections.abc import Iterator, Sequence

from ocbb.rewrite.source import ParsedSource
from ocbb.rewrite.template import Template
from ocbb.search.syntax_trees import Span


def lenders(template: Template, gap: int, last_written: str) -> Iterator[int]:
    """The gaps of the pattern whose white space could fill a new gap of the rewrite, the best first."""
    pattern, origin = template.pattern, template.origin
    left, right = template.rewrite[gap - 1], template.rewrite[gap]
    after_left = origin[gap - 1] + 1 if gap - 1 in origin else None
    before_right = origin.get(gap)
    if right.space == " ":  # A one-line rewrite may add a statement to a block that runs over several lines.
        if left.text == "{" and after_left:
            yield after_left
        elif before_right and (right.text == "}" or (right.many and left.text in (";", "}"))):
            yield before_right
        elif left.many and after_left and last_written in (";", "}"):
            yield after_left - 1
    # Where a capture is wrapped or unwrapped, the space beside it stays with the token on the outside.
    for token, old in ((left, after_left), (right, before_right)):
        if token.name is None and old and old < len(pattern) and pattern[old].space == right.space:
            is_beside_list = pattern[old - 1].many or pattern[old].many
            is_taken = token is right and pattern[old - 1].name is None and old - 1 in template.successor
            if not (is_beside_list or is_taken or pattern[old].quoted):
                yield old


def indent_unit(template: Template, source: ParsedSource, spans: Sequence[Span], base: str) -> str:
    """What one step of the rewrite's indentation becomes: the match's own step, or else the file's kind of step."""
    unit = template.indent_unit
    for old, token in enumerate(template.pattern):
        new = template.successor.get(old)
        spaces = (token.space, "" if new is None else template.rewrite[new].space)
        start = spans[old][0]
        if old and f"\n{unit}" in spaces and source.starts_line(start):
            step = source.indent(start).removeprefix(base)
            if step and template.pattern[old - 1].text in ("{", ":"):
                return step
    own = "\t" if "\t" in base else source.indent_unit
    return own if own and ("\t" in own) != ("\t" in unit) else unit
