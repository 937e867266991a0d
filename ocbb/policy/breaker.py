"""The circuit breaker warns a session that goes in circles, and stops it if it carries on."""

import hashlib
import json
import re
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from ocbb.config.types import CircuitBreaker
from ocbb.core.context import Project
from ocbb.core.events import Ending, Listener, ToolCall, ToolOutcome
from ocbb.core.host import Caller, HostApi
from ocbb.core.session_store import SessionStore
from ocbb.process import Cancel

_LONGEST_CYCLE = 5
_WARNING_START = "ocbb: you have "
# The parts of an output that differ between two runs that found the same thing.
_NOISE = re.compile(
    r"""
      (?P<duration> (?<![\w.]) \d+ (?:\.\d+)? [ ]? (?:[mnuµ]?s|sec|seconds?) \b )
    | (?P<time_of_day> \b \d\d:\d\d:\d\d (?:\.\d+)? )
    | (?P<session_id> \b ses_\w+ )
    | (?P<saved_output> \b saved [ ] to:? [ ] \S+ )
    | (?P<address> \b at [ ] 0x [0-9a-f]+ )
    | (?P<pytest_directory> /pytest- \d+ )
    """,
    re.VERBOSE,
)


class Tally(msgspec.Struct, frozen=True):
    """The counts of a session's tool calls since its last request. Calls and results are kept as hashes."""

    total: int = 0
    last: str = ""  # the last call
    identical: int = 0  # how many times in a row it was made since it last gave a new result
    answered: str = ""  # the last call that gave a result
    recent: tuple[str, ...] = ()  # the last few calls, each together with its result
    # Item N counts the calls in a row that were the same, result included, as the call N + 1 places before them.
    streaks: tuple[int, ...] = (0,) * _LONGEST_CYCLE
    warned: dict[str, str] = {}  # for each kind of fault, the step whose results carried the warning
    stopped: str = ""  # the reason, once the session has been stopped

    def with_call(self, call: str) -> "Tally":
        identical = self.identical + 1 if call == self.last else 1
        return replace(self, total=self.total + 1, last=call, identical=identical)

    def with_result(self, call: str, result: str) -> "Tally":
        streaks = []
        for distance, count in enumerate(self.streaks, 1):
            repeats = distance <= len(self.recent) and self.recent[-distance] == result
            streaks.append(count + 1 if repeats else 0)
        # A call that gives a new result each time is making progress, as a batch job does.
        progress = call == self.answered == self.last and result not in self.recent
        recent = (*self.recent, result)[-_LONGEST_CYCLE:]
        identical = 1 if progress else self.identical
        return replace(self, identical=identical, answered=call, recent=recent, streaks=tuple(streaks))

    def most_repeated_cycle(self) -> tuple[int, int]:
        """Return how many times the most repeated sequence of calls has run, and its length."""
        most = (0, 0)
        for length in range(2, _LONGEST_CYCLE + 1):
            # One call over and over is counted by `identical`, which has a higher limit.
            if len(set(self.recent[-length:])) > 1:
                most = max(most, (self.streaks[length - 1] // length + 1, length))
        return most


class Fault(NamedTuple):
    """A count that is high enough for a warning."""

    kind: Literal["identical", "cycle", "total"]
    what: str  # completes "you have ..."
    limit: str  # completes "at ... the session is stopped"
    reached: bool  # whether the count is at the limit


def faults(tally: Tally, limits: CircuitBreaker) -> list[Fault]:
    """Return the counts that deserve a warning: repeats from half of their limit, and the total from 95%."""
    found = []
    limit = limits.identical_calls
    if tally.identical >= max(limit // 2, 2):
        what = f"made the same call {tally.identical} times in a row"
        found.append(Fault("identical", what, f"{limit} times", tally.identical >= limit))

    rounds, length = tally.most_repeated_cycle()
    limit = max(limits.identical_calls // 2, 3)
    if rounds >= max(limit // 2, 2):
        what = f"repeated the same {length} calls {rounds} times with the same results"
        found.append(Fault("cycle", what, f"{limit} times", rounds >= limit))

    limit = limits.total_calls
    if tally.total >= limit - max(limit // 20, 2):
        what = f"made {tally.total:,} tool calls for one request"
        found.append(Fault("total", what, f"{limit:,} calls", tally.total >= limit))
    return found


class Breaker(Listener):
    """Counts each session's calls. A session is stopped only after the model has had the chance to read a warning."""

    def __init__(self, project: Project, host: HostApi) -> None:
        super().__init__(project, host)
        self._limits = project.config.circuit_breaker
        self._tallies = SessionStore(project, "tally", Tally)
        # The sessions whose last model request has led to no call and no stop so far.
        self._unanswered: set[str] = set()

    def user_message(self, caller: Caller, text: str) -> None:
        self._unanswered.discard(caller.session)
        self._tallies.put(caller.session, None)

    def instructions(self, caller: Caller) -> str | None:
        """Count the calls that the host did not report, such as those whose arguments it could not decode.

        Two model requests with no event between them show that there were such calls.
        """
        warnings = []
        if caller.session in self._unanswered:
            for call, outcome in self.host.unreported_calls(caller):
                if warning := self.before_tool(call) or self.after_tool(call, outcome):
                    warnings.append(warning)
        self._unanswered.add(caller.session)
        return "\n".join(warnings) or None

    def before_tool(self, call: ToolCall) -> str | None:
        session = call.caller.session
        self._unanswered.discard(session)
        with self._tallies.locked(session):
            tally = self._tallies.update(session, lambda before: before.with_call(_call_hash(call)))
            if tally.stopped:
                return tally.stopped
            fault = next((fault for fault in faults(tally, self._limits) if fault.reached), None)
            if not fault:
                return None
            # One answer of the model can hold enough calls to reach a limit before it has read any result.
            if tally.warned.get(fault.kind, call.step) == call.step:
                self._tallies.put(session, replace(tally, warned=tally.warned | {fault.kind: call.step}))
                return _warning(fault)
            who = f"the `{call.caller.agent}` subagent" if call.caller.parent else "the session"
            reason = f"The circuit breaker stopped {who}: it {fault.what}. The last tool was {call.tool}."
            self._tallies.put(session, replace(tally, stopped=reason))
        self.host.record_unverified(session, [reason], reason)
        self.host.abort(session, reason)
        return reason

    def after_tool(self, call: ToolCall, outcome: ToolOutcome) -> str | None:
        """Return any new warnings, and the reason why a subagent that did this call's task was stopped."""
        result = _hash(_call_hash(call) + _NOISE.sub("", outcome.text))
        refused_here = outcome.failed and _WARNING_START in outcome.text
        with self._tallies.locked(call.caller.session):
            tally = self._tallies.get(call.caller.session) or Tally()
            if tally.stopped or refused_here:
                return None
            tally = tally.with_result(_call_hash(call), result)
            found = faults(tally, self._limits)
            warned: dict[str, str] = {fault.kind: tally.warned.get(fault.kind, call.step) for fault in found}
            self._tallies.put(call.caller.session, replace(tally, warned=warned))
        notes = [_warning(fault) for fault in found if fault.kind not in tally.warned]
        child = self._tallies.get(outcome.child) if outcome.child else None
        if child and child.stopped:
            notes.append(child.stopped)
        return "\n".join(notes) or None

    def stopping(self, caller: Caller, text: str, cancel: Cancel) -> None:
        self._unanswered.discard(caller.session)

    def idle(self, caller: Caller, ending: Ending) -> None:
        self._unanswered.discard(caller.session)
        # The host may wake a stopped session with no new request. A subagent's tally is kept, for its parent to read.
        if not caller.parent and (self._tallies.get(caller.session) or Tally()).stopped:
            self._tallies.put(caller.session, None)

    def deleted(self, session: str) -> None:
        self._tallies.put(session, None)


def _warning(fault: Fault) -> str:
    advice = "Finish now, and report what is left." if fault.kind == "total" else "Try another way, or ask the user."
    return f"{_WARNING_START}{fault.what}. At {fault.limit} the session is stopped. {advice}"


def _call_hash(call: ToolCall) -> str:
    return _hash(json.dumps([call.tool, call.arguments], sort_keys=True))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
