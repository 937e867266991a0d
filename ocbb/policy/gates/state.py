"""What the gates remember of one request of the user's. The values are immutable: each event gives a new one."""

from collections.abc import Iterable, Mapping
from typing import Literal

import msgspec
from msgspec.structs import replace

from ocbb.policy.gates.record import EARLIER, TRANSIENT, CheckRun

_LONGEST_REQUEST = 20_000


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
    resumed: bool = False  # it has paused before, so its baseline already holds some of the agent's changes
    interrupted: bool = False
    trusted_subagent: bool = False  # a subagent that may run the project's code has worked since the last message
    tracking_error: str = ""  # why changes to files cannot be followed
    request: str = ""  # the user's messages
    record: tuple[CheckRun, ...] = ()  # oldest first
    unfinished_check: bool = False  # the latest command with a check was refused, or has not ended
    todos: tuple[str, ...] = ()
    review: Review | None = None
    # By tree: the files that a check made, each with the id of the git blob that it left.
    by_products: dict[str, dict[str, str]] = {}
    continuations: int = 0  # how many times the agent has been sent back
    reminded: bool = False  # whether it has been sent back for something that is asked only once
    last_state_hash: str = ""  # a hash of the changes and the open gates when the agent was last sent back

    def after_user_message(self, host: int) -> "RequestState | None":
        """Return the state that carries over a new message from the user, or None if that starts a new request."""
        if not self.paused and (self.interrupted or self.host != host):
            return None
        state = replace(self, host=host, paused=False, interrupted=False, continuations=0, last_state_hash="")
        state = replace(state, trusted_subagent=False)
        if not self.paused:
            return state
        # A new baseline follows, against which the old fingerprints mean nothing.
        record = tuple(run if run.contents == TRANSIENT else replace(run, contents=EARLIER) for run in self.record)
        return replace(state, resumed=True, record=record)

    def with_request(self, text: str) -> "RequestState":
        return replace(self, request=f"{self.request}\n{text}"[:_LONGEST_REQUEST])

    def with_by_products(self, left: Mapping[str, dict[str, str]]) -> "RequestState":
        merged = {tree: self.by_products.get(tree, {}) | files for tree, files in left.items() if files}
        return replace(self, by_products=self.by_products | merged)

    def with_runs(self, runs: Iterable[CheckRun]) -> "RequestState":
        """Add to the record. An entry that a new one repeats is dropped."""
        added = [replace(run, original=run.original and not self.resumed) for run in runs]
        return replace(self, record=(*(run for run in self.record if run not in added), *added))
