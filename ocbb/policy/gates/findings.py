"""What a gate reports when the work is not finished."""

from collections.abc import Sequence
from typing import NamedTuple


class GateFinding(NamedTuple):
    """One reason why the work is not finished."""

    gate: str
    summary: str  # one line, which the user is shown too
    remedy: str
    details: Sequence[str] = ()
    command: str = ""  # set if all that the agent is asked for is to run this
    fails: bool = True  # something was seen to be broken, and is not just unproven
    once: bool = False  # the agent is sent back for it only once in a request
