"""What the gates remember of one request of the user's. The values are immutable: each event gives a new one.

They are saved as JSON, in which some fields have another name than here.
"""

from collections.abc import Iterable
from typing import Literal

import msgspec
from msgspec.structs import replace

from ocbb.policy.gates.checks import Check
from ocbb.policy.gates.quality import CheckResult


class PendingCheck(msgspec.Struct, frozen=True):
    """A check that has to pass on the final state of the files, because it once did not pass."""

    check: Check
    label: str
    code: int | None  # None if its exit code was hidden
    passed_on: str | None = None  # the fingerprint of the changes on which it has passed since


class Review(msgspec.Struct, frozen=True):
    """The critic's latest answer."""

    contents: str  # the fingerprint of the changes that it reviewed
    verdict: Literal["accept", "reject", "invalid"]
    reasons: tuple[str, ...] = ()


class ReviewInProgress(msgspec.Struct, frozen=True):
    """The state of one session of the critic."""

    contents: str = ""  # the fingerprint of the changes when the critic was asked
    corrected: bool = False  # whether the critic has been sent back once for an answer in the wrong format


class RequestState(msgspec.Struct, frozen=True):
    """The state of one request, which can last several turns if the agent stops to ask something."""

    host: int = 0  # the id of the process that runs the turn; 0 between turns
    paused: bool = False  # the turn ended on a question or a block, so the user's answer continues the same work
    interrupted: bool = msgspec.field(default=False, name="halted")
    tracking_error: str = msgspec.field(default="", name="blind")  # why changes to files cannot be followed
    pending_checks: tuple[PendingCheck, ...] = msgspec.field(default=(), name="owed")
    todos: tuple[str, ...] = ()
    review: Review | None = None
    by_products: dict[str, str] = {}  # the files that a check made, each with the id of the git blob that it left
    continuations: int = 0  # how many times the agent has been sent back
    # A hash of the changes and the open gates when the agent was last sent back.
    last_state_hash: str = msgspec.field(default="", name="last_hold")

    def after_user_message(self, host: int) -> "RequestState | None":
        """Return the state that carries over a new message from the user, or None if that starts a new request."""
        if not self.paused and (self.interrupted or self.host != host):
            return None
        return replace(self, host=host, paused=False, interrupted=False, continuations=0, last_state_hash="")

    def after_checks(self, results: Iterable[CheckResult], contents: str) -> "RequestState":
        """Return the state after some checks have run on the changes whose fingerprint is `contents`."""
        pending = list(self.pending_checks)
        for check, label, status, code in results:
            if status == "passed":
                pending = [replace(old, passed_on=contents) if check.covers(old.check) else old for old in pending]
                continue
            # A hidden exit code adds nothing to a known failure, or to a pass on these same changes.
            is_known = any(old.check == check and old.passed_on in (None, contents) for old in pending)
            if status == "failed" or not is_known:
                pending = [old for old in pending if old.check != check]
                pending.append(PendingCheck(check, label, code))
        return replace(self, pending_checks=tuple(pending))
