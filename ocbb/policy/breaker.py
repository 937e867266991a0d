"""The circuit breaker: it warns a session that goes in circles, and then stops it."""

import hashlib
import json
import re
import threading
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from ocbb.config.types import CircuitBreaker
from ocbb.core.context import Project
from ocbb.core.events import Ending, Listener, Outcome, ToolCall
from ocbb.core.host import Caller, HostApi
from ocbb.policy.gates import unmet
from ocbb.policy.gates.store import Store
from ocbb.process import Cancel

_LONGEST_CYCLE = 5
_WARNING = "ocbb: you have "
# What differs between two runs that found the same thing: durations, times of day and a subagent's session.
_NOISE = re.compile(r"(?<![\w.])\d+(?:\.\d+)? ?(?:[mnuµ]?s|sec|seconds?)\b|\b\d\d:\d\d:\d\d(?:\.\d+)?|\bses_\w+")


class Tally(msgspec.Struct, frozen=True):
    total: int = 0
    last: str = ""
    identical: int = 0
    recent: tuple[str, ...] = ()  # the last few calls, each with its result
    streaks: tuple[int, ...] = (0,) * _LONGEST_CYCLE  # by period: how many calls in a row repeated an earlier one
    warned: dict[str, str] = {}  # by kind of fault: the step whose results carried the warning
    stopped: str = ""

    def called(self, call: str) -> "Tally":
        identical = self.identical + 1 if call == self.last else 1
        return replace(self, total=self.total + 1, last=call, identical=identical)

    def answered(self, result: str) -> "Tally":
        earlier = dict(enumerate(reversed(self.recent)))
        streaks = [count + 1 if earlier.get(back) == result else 0 for back, count in enumerate(self.streaks)]
        return replace(self, recent=(*self.recent, result)[-_LONGEST_CYCLE:], streaks=tuple(streaks))


class Fault(NamedTuple):
    kind: str
    what: str
    limit: str
    reached: bool


def faults(tally: Tally, limits: CircuitBreaker) -> list[Fault]:
    """What is past the point of a warning."""
    found = []
    most = limits.identical_calls
    if tally.identical >= max(most // 2, 2):
        what = f"made the same call {tally.identical} times in a row"
        found.append(Fault("identical", what, f"{most} times", tally.identical >= most))
    # One call over and over is the case above, which has the higher limit.
    periods = [it for it in range(2, _LONGEST_CYCLE + 1) if len(set(tally.recent[-it:])) > 1]
    rounds, period = max(((tally.streaks[it - 1] // it + 1, it) for it in periods), default=(0, 0))
    most = max(most // 2, 3)
    if rounds >= max(most // 2, 2):
        what = f"repeated the same {period} calls {rounds} times with the same results"
        found.append(Fault("cycle", what, f"{most} times", rounds >= most))
    most = limits.total_calls
    if tally.total >= most - max(most // 20, 2):
        what = f"made {tally.total:,} tool calls for one request"
        found.append(Fault("total", what, f"{most:,} calls", tally.total >= most))
    return found


class Breaker(Listener):
    def __init__(self, project: Project, host: HostApi) -> None:
        super().__init__(project, host)
        self._on = project.config.hook_on("circuit-breaker")
        self._limits = project.config.circuit_breaker
        self._tallies = Store(project, "tally", Tally)
        self._lock = threading.Lock()
        self._awaited: set[str] = set()  # the sessions whose last request has led to no call and no stop so far

    def user_message(self, caller: Caller, text: str) -> None:
        self._awaited.discard(caller.session)
        self._tallies.put(caller.session, None)

    def deleted(self, session: str) -> None:
        self._tallies.put(session, None)

    def instructions(self, caller: Caller) -> str | None:
        """v2 tells no hook of a call whose JSON it cannot read, so such calls are counted from the transcript."""
        unheard = self._on and self.host.version == "v2" and caller.session in self._awaited
        said = []
        for message in self.host.messages(caller.session)[-1:] if unheard else ():
            for use in message.tools:
                call = ToolCall(caller, "", use.tool, use.arguments, message.id)
                said.append(self.before_tool(call) or self.after_tool(call, Outcome(use.output, use.failed)))
        self._awaited.add(caller.session)
        return "\n".join(filter(None, said)) or None

    def stopping(self, caller: Caller, text: str, cancel: Cancel) -> None:
        self._awaited.discard(caller.session)

    def before_tool(self, call: ToolCall) -> str | None:
        self._awaited.discard(call.caller.session)
        if not self._on:
            return None
        session = call.caller.session
        with self._lock:
            tally = self._tallies.update(session, lambda it: it.called(_key(call)))
            fault = next((it for it in faults(tally, self._limits) if it.reached), None)
            if tally.stopped or not fault:
                return tally.stopped or None
            # One response can hold enough calls to reach a limit before any result is read.
            if tally.warned.get(fault.kind, call.step) == call.step:
                self._tallies.put(session, replace(tally, warned=tally.warned | {fault.kind: call.step}))
                return _warning(fault)
            who = f"the `{call.caller.agent}` subagent" if call.caller.parent else "the session"
            reason = f"The circuit breaker stopped {who}: it {fault.what}. The last tool was {call.tool}."
            self._tallies.put(session, replace(tally, stopped=reason))
        unmet.publish(self.host, session, [reason], reason)
        self.host.abort(session, reason)
        return reason

    def idle(self, caller: Caller, ending: Ending) -> None:
        self._awaited.discard(caller.session)
        # A subagent's reason is kept for its parent. Any other session may be woken with no new request.
        if not caller.parent and (self._tallies.get(caller.session) or Tally()).stopped:
            self._tallies.put(caller.session, None)

    def after_tool(self, call: ToolCall, outcome: Outcome) -> str | None:
        if not self._on:
            return None
        result = _digest(_key(call) + _NOISE.sub("", outcome.text))
        with self._lock:
            tally = self._tallies.get(call.caller.session) or Tally()
            if tally.stopped or (outcome.failed and _WARNING in outcome.text):
                return None
            tally = tally.answered(result)
            found = faults(tally, self._limits)
            warned = {it.kind: tally.warned.get(it.kind, call.step) for it in found}
            self._tallies.put(call.caller.session, replace(tally, warned=warned))
        notes = [_warning(it) for it in found if it.kind not in tally.warned]
        child = self._tallies.get(outcome.child) if outcome.child else None
        return "\n".join([*notes, *([child.stopped] if child and child.stopped else [])]) or None


def _warning(fault: Fault) -> str:
    advice = "Finish now, and report what is left." if fault.kind == "total" else "Try another way, or ask the user."
    return f"{_WARNING}{fault.what}. At {fault.limit} the session is stopped. {advice}"


def _key(call: ToolCall) -> str:
    # A shell call's description is only a caption, which a looping model still varies.
    arguments = {k: v for k, v in call.arguments.items() if k != "description" or call.command is None}
    return _digest(json.dumps([call.tool, arguments], sort_keys=True))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]
