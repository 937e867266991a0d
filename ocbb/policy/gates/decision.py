"""Decides whether an agent may stop. `decide` is a pure function of the request's state and the current facts."""

import hashlib
from collections.abc import Sequence
from typing import Literal, NamedTuple

from ocbb.errors import plural
from ocbb.policy.gates import verdict
from ocbb.policy.gates.findings import GateFinding
from ocbb.policy.gates.state import RequestState, Review

_DETAILS_FOR_AGENT = 10
_DETAILS_FOR_USER = 3
_LONGEST_DETAIL = 500
_UNCHECKED = "The changed files were not checked for new errors: the language server did not answer in time."
_TODO_REMEDY = "Do each and mark it completed, or mark it cancelled:"
_WAY_OUT = "If you cannot or should not, ask the user, or end with a line that starts with BLOCKED: and says why."


class Facts(NamedTuple):
    """What is true at the moment of a stop."""

    changed: Sequence[str]  # the files that differ from what they were at the user's request
    contents: str  # a fingerprint of those differences
    errors: Sequence[str] | None = ()  # those that language servers see now and did not see then; None if too slow
    last_words: str = ""
    quality: Sequence[GateFinding] = ()  # what the record of checks leaves open
    notes: Sequence[str] = ()  # what the user should know of the checks, although it holds nothing
    barred: frozenset[str] = frozenset()  # those of the findings' commands that the agent may not run


class Rules(NamedTuple):
    """The settings that apply to one agent."""

    gates: frozenset[str]
    max_continuations: int


class StopDecision(NamedTuple):
    """What to do at a stop. Only `continue` sends the agent back, and only `stop` has no findings."""

    action: Literal["stop", "continue", "give up", "blocked", "asks"]
    findings: Sequence[GateFinding] = ()
    text: str = ""  # for the agent if it continues, else for the user
    state_hash: str = ""  # shows at the next stop whether anything has changed
    fails: bool = False  # an unattended run has to end as a failure


def decide(state: RequestState, facts: Facts, rules: Rules) -> StopDecision:
    findings = open_gates(state, facts, rules)
    if state.interrupted or not findings:
        return StopDecision("stop", text="" if state.interrupted else " ".join(_notes(state, facts, rules)))
    state_hash = hashlib.sha256(repr((facts.contents, findings)).encode()).hexdigest()
    if verdict.is_blocked(facts.last_words):
        return StopDecision("blocked", findings, notice("The agent says that it is blocked.", findings), fails=True)
    if verdict.asks(facts.last_words):
        # "Done. Shall I commit?" is sent back once. A question that the work depends on is for the user to answer.
        is_courtesy = verdict.sounds_finished(facts.last_words)
        if state.continuations or not is_courtesy:
            fails = is_courtesy or any(finding.fails for finding in findings)
            return StopDecision("asks", findings, notice("The agent stopped to ask.", findings), fails=fails)
    due = [finding for finding in findings if finding.command not in facts.barred]
    if not due:
        reason = "The agent may not run the check."
    elif state_hash == state.last_state_hash:
        reason = "The agent was sent back, and nothing moved."
    elif state.reminded and all(finding.once for finding in due):
        reason = "The agent was asked to run a check, and did not."
    elif state.continuations >= rules.max_continuations:
        reason = f"The agent was sent back {plural(state.continuations, 'time')}, which is the limit."
    else:
        return StopDecision("continue", findings, _continuation(due), state_hash)
    return StopDecision("give up", findings, notice(reason, findings), fails=True)


def open_gates(state: RequestState, facts: Facts, rules: Rules) -> list[GateFinding]:
    """Return the reasons why the work is not finished. A request that changed no file has none."""
    if not facts.changed:
        return []
    findings = [finding for finding in facts.quality if not _is_excused(finding, state, facts)]
    if facts.errors:
        summary = f"The changes brought in {plural(len(facts.errors), 'new error')}."
        findings.append(GateFinding("diagnostics", summary, "Fix each:", facts.errors))
    if state.todos:
        summary = f"The todo list has {plural(len(state.todos), 'open item')}."
        findings.append(GateFinding("todos", summary, _TODO_REMEDY, state.todos, fails=False))
    if unreviewed := _review_finding(state.review, facts):
        findings.append(unreviewed)
    return [finding for finding in findings if finding.gate in rules.gates]


def notice(reason: str, findings: Sequence[GateFinding]) -> str:
    """Write the message that tells the user why the work is not verified."""
    lines = [f"This work is not verified. {reason} Still open:"]
    for finding in findings:
        lines.append(f"- {finding.summary}")
        lines += _detail_lines(finding, _DETAILS_FOR_USER)
    return "\n".join(lines)


def _continuation(findings: Sequence[GateFinding]) -> str:
    """Write the message that sends the agent back to work."""
    # The review is asked for last, because any later change would make it void.
    due = [finding for finding in findings if finding.gate != "review"] or findings
    gates = dict.fromkeys(finding.gate for finding in due)
    lines = [f"ocbb: this work is not finished ({', '.join(gates)})."]
    for finding in due:
        lines.append(f"- {finding.summary} {finding.remedy}")
        lines += _detail_lines(finding, _DETAILS_FOR_AGENT)
    return "\n".join([*lines, _WAY_OUT])


def _detail_lines(finding: GateFinding, limit: int) -> list[str]:
    lines = [" ".join(detail.split())[:_LONGEST_DETAIL] for detail in finding.details[:limit]]
    if len(finding.details) > limit:
        lines.append(f"and {len(finding.details) - limit} more")
    return [f"    {line}" for line in lines]


def _is_excused(finding: GateFinding, state: RequestState, facts: Facts) -> bool:
    """Whether a finding only asks for a run that the agent may not start, or that it has just tried in vain."""
    return not finding.fails and (finding.command in facts.barred or state.unfinished_check)


def _notes(state: RequestState, facts: Facts, rules: Rules) -> list[str]:
    """Return what the user is told of a turn that passes."""
    notes = [_UNCHECKED] if facts.errors is None else []
    if "quality" in rules.gates:
        notes += facts.notes
        for finding in facts.quality:
            if _is_excused(finding, state, facts):
                why = "the agent may not run it" if finding.command in facts.barred else "no run of it finished"
                notes.append(f"The changes were not checked with `{finding.command}`: {why}.")
    return notes


def _review_finding(review: Review | None, facts: Facts) -> GateFinding | None:
    ask = "Delegate a review to the `critic` subagent, and give it the user's request and the changed files:"
    if not review:
        return GateFinding("review", "The critic has not reviewed the changes.", ask, facts.changed, fails=False)
    if review.contents != facts.contents:
        return GateFinding("review", "The files changed after the critic's verdict.", ask, facts.changed, fails=False)
    if review.verdict == "invalid":
        summary = f"The critic's answer is no verdict: {review.reasons[0]}."
        return GateFinding("review", summary, ask, facts.changed, fails=False)
    if review.verdict == "reject":
        remedy = "Deal with each point, then have `critic` review them again:"
        return GateFinding("review", "The critic rejected the changes.", remedy, review.reasons)
    return None
