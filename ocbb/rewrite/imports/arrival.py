"""The code that a move brought to one file."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ocbb.rewrite.imports.module import Module


class Arrival(NamedTuple):
    """What one file received from the source."""

    target: Module  # as it is now
    earlier: Module  # as it was before the call
    code: str
    names: Sequence[str]  # the top-level definitions in that code
    reexported: Collection[str]  # those that the source must go on offering

    def uses(self, name: str) -> bool:
        """Whether the moved code uses a top-level name."""
        target, lines = self.target, {line.strip() for line in self.code.split("\n")}
        is_used = any(target.lines[target.line_of(each)].strip() in lines for each in target.globals(name))
        return is_used or target.uses_implicitly(name, self.code)
