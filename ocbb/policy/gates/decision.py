"""Whether an agent may stop: one pure function of the turn's state and the facts of the moment."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ocbb.errors import plural
from ocbb.policy.gates import verdict
from ocbb.policy.gates.state import Owed, Turn

_SHOWN = 10
_UNCHECKED = "The changed files were not checked for new errors: the language server did not answer in time."
_WAY_OUT = "If you cannot or should not, ask the user, or end with a line that starts with BLOCKED: and says why."


class Facts(NamedTuple):
    changed: Sequence[str]  # the files that differ from what they were at the user's request
    contents: str  # a fingerprint of those differences
    errors: Sequence[str] | None = ()  # those that language servers see now and did not see then; None if too slow
    last_words: str = ""


class Rules(NamedTuple):
    gates: frozenset[str]
    max_continuations: int


class Finding(NamedTuple):
    gate: str
    summary: str  # one line, for the user too
    remedy: str
    details: Sequence[str] = ()


class Decision(NamedTuple):
    action: Literal["stop", "continue", "give up", "blocked", "asks"]
    findings: Sequence[Finding] = ()
    text: str = ""  # for the agent if it continues, else for the user
    hold: str = ""


def decide(turn: Turn, facts: Facts, rules: Rules) -> Decision:
    findings = open_gates(turn, facts, rules)
    if turn.halted or not findings:
        return Decision("stop", text=_UNCHECKED if facts.errors is None else "")
    hold = hashlib.sha256(repr((facts.contents, findings)).encode()).hexdigest()
    if verdict.is_blocked(facts.last_words):
        return Decision("blocked", findings, notice("The agent says that it is blocked.", findings))
    if verdict.asks(facts.last_words):
        return Decision("asks", findings, notice("The agent stopped to ask.", findings))
    if hold == turn.last_hold:
        return Decision("give up", findings, notice("The agent was sent back, and nothing moved.", findings))
    if turn.continuations >= rules.max_continuations:
        reason = f"The agent was sent back {plural(turn.continuations, 'time')}, which is the limit."
        return Decision("give up", findings, notice(reason, findings))
    # A review of work that is still going to change would be void.
    due = [it for it in findings if it.gate != "review"] or findings
    steps = ["\n".join([f"- {it.summary} {it.remedy}", *(f"    {line}" for line in _few(it.details))]) for it in due]
    heading = f"ocbb: this work is not finished ({', '.join(dict.fromkeys(it.gate for it in due))})."
    return Decision("continue", findings, "\n".join([heading, *steps, _WAY_OUT]), hold)


def open_gates(turn: Turn, facts: Facts, rules: Rules) -> list[Finding]:
    if not facts.changed:
        return []
    found = [_unpassed(it) for it in turn.owed if it.passed_on != facts.contents]
    if facts.errors:
        summary = f"The changed files have {plural(len(facts.errors), 'new error')}."
        found.append(Finding("diagnostics", summary, "Fix each:", facts.errors))
    if turn.todos:
        remedy = "Do each and mark it completed, or mark it cancelled:"
        found.append(Finding("todos", f"The todo list has {plural(len(turn.todos), 'open item')}.", remedy, turn.todos))
    return [it for it in (*found, *_unreviewed(turn, facts)) if it.gate in rules.gates]


def notice(reason: str, findings: Sequence[Finding]) -> str:
    lines = [line for it in findings for line in (f"- {it.summary}", *(f"    {more}" for more in _few(it.details, 3)))]
    return "\n".join([f"This work is not verified. {reason} Still open:", *lines])


def _unpassed(owed: Owed) -> Finding:
    if owed.passed_on:
        summary = f"`{owed.label}` has not been run since the files last changed."
        return Finding("quality", summary, "Run it again, on its own.")
    if owed.code is None:
        summary = f"The exit code of `{owed.label}` was hidden by the commands around it."
        return Finding("quality", summary, "Run it on its own.")
    summary = f"`{owed.label}` failed with exit code {owed.code} and has not passed since."
    return Finding("quality", summary, "Fix the cause, then run it again.")


def _unreviewed(turn: Turn, facts: Facts) -> Iterator[Finding]:
    review = turn.review
    ask = "Delegate a review to the `critic` subagent, and give it the user's request and the changed files:"
    if not review or review.contents != facts.contents:
        late = "The files changed after the critic's verdict." if review else "The critic has not reviewed the changes."
        yield Finding("review", late, ask, facts.changed)
    elif review.verdict == "invalid":
        yield Finding("review", f"The critic's answer is no verdict: {review.reasons[0]}.", ask, facts.changed)
    elif review.verdict == "reject":
        remedy = "Deal with each point, then have `critic` review them again:"
        yield Finding("review", "The critic rejected the changes.", remedy, review.reasons)


def _few(lines: Sequence[str], most: int = _SHOWN) -> list[str]:
    shown = [" ".join(line.split())[:500] for line in lines[:most]]
    return shown + [f"and {len(lines) - most} more"] * (len(lines) > most)
