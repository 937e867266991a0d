"""What the gates remember of one request. It is immutable: each event gives a new value."""

from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec.structs import replace

from ocbb.policy.gates.checks import Check
from ocbb.policy.gates.quality import Outcome


class Owed(msgspec.Struct, frozen=True):
    """A check that has to pass on the final contents, because it once did not."""

    check: Check
    label: str
    code: int | None  # None if its exit code was hidden
    passed_on: str | None = None  # a fingerprint of the contents


class Review(msgspec.Struct, frozen=True):
    contents: str
    verdict: Literal["accept", "reject", "invalid"]
    reasons: tuple[str, ...] = ()


class Turn(msgspec.Struct, frozen=True):
    host: int = 0  # the process that runs it; 0 once it has come to rest
    paused: bool = False  # it ended on a question or a block, and the user's answer goes on with the same work
    halted: bool = False
    blind: str = ""  # why changes to files cannot be followed
    owed: tuple[Owed, ...] = ()
    todos: tuple[str, ...] = ()
    review: Review | None = None
    by_products: dict[str, str] = {}  # files that a check made, with the blob that it left
    continuations: int = 0
    last_hold: str = ""  # a digest of the contents and the open gates at the last continuation

    def followed(self, host: int) -> "Turn | None":
        """What carries over a new message from the user; None if that starts a new request."""
        if not self.paused and (self.halted or self.host != host):
            return None
        return replace(self, host=host, paused=False, halted=False, continuations=0, last_hold="")

    def after_checks(self, outcomes: Iterable[Outcome], contents: str) -> "Turn":
        owed = list(self.owed)
        for check, label, status, code in outcomes:
            if status == "passed":
                owed = [replace(it, passed_on=contents) if check.covers(it.check) else it for it in owed]
            elif status == "failed" or not any(it.check == check and it.passed_on in (None, contents) for it in owed):
                owed = [*(it for it in owed if it.check != check), Owed(check, label, code)]
        return replace(self, owed=tuple(owed))
