"""One definition in a source file."""

from typing import NamedTuple


class Symbol(NamedTuple):
    """A definition and its lines, which count from 1: `first <= code_first <= line <= last`."""

    name: str  # qualified with dots in every language, as in `Table.add_row`
    kind: str  # function, method, class, variable, import and so on
    first: int  # the first line, with the comments directly above and the decorators
    code_first: int  # the first line without those comments, but with the decorators
    line: int  # the line that holds the name
    last: int
    parent: "Symbol | None" = None
    shares_lines: bool = False  # whether other code is on its first or last line, which an edit of them would hit

    @property
    def lines(self) -> range:
        return range(self.first, self.last + 1)

    @property
    def depth(self) -> int:
        """How many definitions enclose this one."""
        return self.parent.depth + 1 if self.parent else 0

    @property
    def is_callable(self) -> bool:
        return self.kind in ("function", "method")

    @property
    def is_local(self) -> bool:
        """Whether it is defined inside a function."""
        return self.parent is not None and (self.parent.is_callable or self.parent.is_local)
