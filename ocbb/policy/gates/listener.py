"""The completion gates send an agent back to work when it stops before its changes are verified.

This listener passes the host's events to the `Tracker`, which holds all state of a request. At a stop it has `decide`
judge that state, and turns the decision into a verdict.
"""

import functools
from collections.abc import Mapping

from ocbb import log, redaction
from ocbb.config.types import Config
from ocbb.core.context import Project
from ocbb.core.events import Ending, Listener, ToolCall, ToolOutcome, Verdict
from ocbb.core.host import Caller, HostApi
from ocbb.errors import CancelledError, OcbbError, explain
from ocbb.policy.catalog import GATES
from ocbb.policy.gates import verdict
from ocbb.policy.gates.decision import Rules, StopDecision, decide, notice, open_gates
from ocbb.policy.gates.tracker import Tracker
from ocbb.process import Cancel

_ORCHESTRATOR = "bob"
_CRITIC = "critic"


def rules_for(config: Config, agent: str) -> Rules:
    """Return the gates that apply to an agent, and how often it may be sent back."""
    gates = {gate for gate in GATES if config.hook_on(gate)}
    needs_review = (agent == _ORCHESTRATOR and config.team == "full") or agent in config.gates.review_agents
    if not needs_review or _CRITIC in config.disabled_agents:
        gates.discard("review")
    return Rules(frozenset(gates), config.gates.max_continuations)


class GatesListener(Listener):
    """Judges the stops of the session that the user sees. Of the subagents, only the critic is ever sent back."""

    def __init__(self, project: Project, host: HostApi) -> None:
        super().__init__(project, host)
        self._tracker = Tracker(project, host)
        self._deciding: dict[str, Cancel] = {}  # by session: ends a decision that is being made

    def user_message(self, caller: Caller, text: str) -> None:
        if not caller.parent:
            self._tracker.begin_turn(caller.session, text)
        elif self._is_critic(caller):
            self._tracker.begin_review(caller)

    def before_tool(self, call: ToolCall) -> None:
        if call.may_write:
            self._tracker.begin_call(call)

    def command_environment(self, call: ToolCall) -> Mapping[str, str] | None:
        return self._tracker.start_probe(call) if self.project.config.hook_on("quality") else None

    def after_tool(self, call: ToolCall, outcome: ToolOutcome) -> str | None:
        if call.may_write:
            return self._tracker.end_call(call, outcome)
        if call.kind == "todos" and not outcome.failed and not call.caller.parent:
            self._tracker.set_todos(call.caller.session, call.open_todos)
        return None

    def stopping(self, caller: Caller, text: str, cancel: Cancel) -> Verdict | None:
        if caller.parent:
            return self._critic_stopping(caller, text) if self._is_critic(caller) else None
        self._deciding[caller.session] = cancel
        rules = rules_for(self.project.config, caller.agent)
        try:
            # The record holds facts, which stay true even if this turns out to be no stop.
            if "quality" in rules.gates:
                self._tracker.run_auto_checks(caller, cancel)
            state, facts = self._tracker.assess(caller, cancel, diagnose="diagnostics" in rules.gates)
            decision = decide(state, facts._replace(last_words=text), rules)
            cancel.check()
        except CancelledError:
            return None
        except (OcbbError, OSError) as error:
            return self._gates_are_off(caller.session, error)
        commit = functools.partial(self._commit, caller.session, decision)
        if decision.action != "continue":
            return Verdict(notice=redaction.scrub(decision.text) or None, commit=commit, fails=decision.fails)
        if not text and not self.host.capabilities.resumes_silent_stops:
            # An unattended run will exit before the agent is back at work, so it must not end as a success.
            warning = notice("The agent stopped without a word.", decision.findings)
            return Verdict(resume=decision.text, notice=redaction.scrub(warning), commit=commit, fails=True)
        return Verdict(resume=decision.text, commit=commit)

    def idle(self, caller: Caller, ending: Ending) -> None:
        # The user can interrupt while a decision waits for a language server.
        if cancel := self._deciding.pop(caller.session, None):
            cancel.set()
        self._tracker.end_turn(caller, interrupted=ending == "interrupted")

    def deleted(self, session: str) -> None:
        self._tracker.forget(session)

    def compacting(self, caller: Caller) -> str | None:
        config = self.project.config
        if caller.parent or not config.hook_on("compaction-notes"):
            return None
        state, facts = self._tracker.assess(caller, Cancel(), diagnose=False)
        lines = [f"- {finding.summary}" for finding in open_gates(state, facts, rules_for(config, caller.agent))]
        heading = "Keep these points in the summary. The work is not finished while one of them holds:"
        return "\n".join([heading, *lines]) if lines else None

    def _commit(self, session: str, decision: StopDecision) -> None:
        self._tracker.apply(session, decision)
        summaries = [redaction.scrub(finding.summary) for finding in decision.findings]
        still_open = " ".join(summaries) or "none"
        log.logger().info("gates decided for {}: {}. Open: {}", session, decision.action, still_open)
        if decision.action != "continue":
            self.host.record_unverified(session, summaries, redaction.scrub(decision.text))

    def _gates_are_off(self, session: str, error: OcbbError | OSError) -> Verdict | None:
        """Let the agent stop, and tell the user why nothing was verified, once in each session."""
        text = f"The completion gates are off, because changes to files cannot be followed: {explain(error)}"
        log.logger().warning("{}", redaction.scrub(text))
        if self._tracker.knows_gates_are_off(session):
            return None
        return Verdict(notice=text, commit=lambda: self._tracker.record_gates_are_off(session))

    def _critic_stopping(self, critic: Caller, text: str) -> Verdict | None:
        """Record the critic's review, and send the critic back once if its answer has the wrong format.

        The review is recorded at once, since the parent may stop before a commit would run. A later text replaces it.
        """
        try:
            block = verdict.parse(text)
        except OcbbError as error:
            self._tracker.record_review(critic, "invalid", (str(error),))
            if self._tracker.was_corrected(critic):
                return None
            resume = f"ocbb: your answer is no verdict: {error}. Give it again, and end with:\n{verdict.FORMAT}"
            return Verdict(resume=resume, commit=lambda: self._tracker.record_correction(critic))
        self._tracker.record_review(critic, block.readiness, (block.reasoning, *block.evidence))
        return None

    def _is_critic(self, caller: Caller) -> bool:
        return caller.agent == _CRITIC and bool(caller.parent) and self.project.config.hook_on("review")
