"""Keeping the lines inside a string as they are while the code around it is indented anew."""

from collections.abc import Iterable

from ocbb.search.syntax_trees import Span

# Stands for a newline inside a string, so that no change of indentation can reach it. No valid text holds a surrogate.
STRING_NEWLINE = "\ud800"


def protect(text: str, strings: Iterable[Span]) -> str:
    """The text with each newline in `strings` turned into `STRING_NEWLINE`."""
    parts, done = [], 0
    for start, end in sorted(strings):
        if end > done:
            start = max(start, done)
            parts += [text[done:start], text[start:end].replace("\n", STRING_NEWLINE)]
            done = end
    return "".join([*parts, text[done:]])
