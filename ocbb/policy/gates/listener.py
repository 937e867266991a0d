"""The completion gates: host events in, one verdict for each stop out."""

import functools
import threading
from collections.abc import Mapping
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from ocbb import log, redaction
from ocbb.config.types import Config
from ocbb.core import trust
from ocbb.core.context import Project
from ocbb.core.events import Ending, Listener, Outcome, ToolCall, Verdict
from ocbb.core.host import Caller, HostApi
from ocbb.errors import CancelledError, OcbbError, explain
from ocbb.hosts.opencode.team import capabilities
from ocbb.policy.catalog import GATES
from ocbb.policy.gates import decision, unmet, verdict
from ocbb.policy.gates.decision import Decision, Facts, Rules
from ocbb.policy.gates.state import Review, Turn
from ocbb.policy.gates.store import Store
from ocbb.process import Cancel

if TYPE_CHECKING:
    from ocbb.features.lsp.problems import Problem
    from ocbb.policy.gates.tracker import Requests

_ORCHESTRATOR, _CRITIC = "bob", "critic"
# Any other tool, a plugin's or an MCP server's too, may write. A subagent's calls are heard one by one.
_READING = {"read", "git", "lsp", "web", "question", "todos", "delegate", "sessions"}


class Reviewing(msgspec.Struct, frozen=True):
    contents: str = ""  # what the files held when the critic was asked
    corrected: bool = False


def rules(config: Config, agent: str) -> Rules:
    gates = {it for it in GATES if config.hook_on(it)}
    orchestrates = agent == _ORCHESTRATOR and config.team == "full"
    if not (orchestrates or agent in config.gates.review_agents) or _CRITIC in config.disabled_agents:
        gates.discard("review")
    return Rules(frozenset(gates), config.gates.max_continuations)


class Gates(Listener):
    """Only the user's own session is held. What its subagents change, check and approve counts there."""

    def __init__(self, project: Project, host: HostApi) -> None:
        super().__init__(project, host)
        self._on = any(map(project.config.hook_on, GATES))
        self._reviews = Store(project, "review", Reviewing)
        self._parent = functools.lru_cache(1024)(lambda session: host.session(session).parent)
        self._loaded: Requests | None = None
        self._loading = threading.Lock()
        self._deciding: dict[str, Cancel] = {}
        self._told_blind: set[str] = set()
        # The sessions whose current request was worked on by a subagent that may run the project's code.
        self._had_shell: set[str] = set()

    def user_message(self, caller: Caller, text: str) -> None:
        if not caller.parent:
            unmet.publish(self.host, caller.session)
            self._had_shell.discard(caller.session)
            if self._on:
                self._requests.begin(caller.session)
        elif self._is_critic(caller):
            progress = self._requests.progress(self._top(caller))
            self._reviews.put(caller.session, Reviewing(progress.contents if progress else ""))

    def before_tool(self, call: ToolCall) -> None:
        if self._on and capabilities.of(call.tool) not in _READING:
            self._requests.starting(self._top(call.caller), call)
            if call.caller.parent and trust.for_agent(self.project, call.caller):
                self._had_shell.add(self._top(call.caller))

    def shell_environment(self, call: ToolCall) -> Mapping[str, str] | None:
        return self._requests.environment(call) if self.project.config.hook_on("quality") else None

    def after_tool(self, call: ToolCall, outcome: Outcome) -> None:
        if self._on and capabilities.of(call.tool) not in _READING:
            self._requests.finished(self._top(call.caller), call, outcome)
        elif self._on and call.tool == "todowrite" and not outcome.failed and not call.caller.parent:
            todos = [it for it in call.arguments["todos"] if it.get("status") in ("pending", "in_progress")]
            texts = tuple(str(it.get("content", "")) for it in todos)
            self._requests.turns.update(call.caller.session, lambda it: replace(it, todos=texts))

    def stopping(self, caller: Caller, text: str, cancel: Cancel) -> Verdict | None:
        if caller.parent or not self._on:
            return self._take_verdict(caller, text) if self._is_critic(caller) else None
        self._deciding[caller.session] = cancel
        try:
            found = decision.decide(*self._case(caller, text, cancel))
            cancel.check()
        except CancelledError:
            return None
        except (OcbbError, OSError) as error:
            notice = f"The completion gates are off, because changes to files cannot be followed: {explain(error)}"
            log.logger().warning("{}", redaction.scrub(notice))
            told = caller.session in self._told_blind
            return None if told else Verdict(notice=notice, commit=lambda: self._told_blind.add(caller.session))
        commit = functools.partial(self._commit, caller.session, found)
        if found.action != "continue":
            fails = found.action in ("give up", "blocked")
            return Verdict(notice=redaction.scrub(found.text) or None, commit=commit, fails=fails)
        # v1 can be held only at a text. Without one it is prompted anew, which its `opencode run` does not wait for.
        if self.host.version == "v1" and not text:
            notice = decision.notice("The agent stopped without a word.", found.findings)
            return Verdict(found.text, redaction.scrub(notice), commit, fails=True)
        return Verdict(found.text, commit=commit)

    def idle(self, caller: Caller, ending: Ending) -> None:
        # The user can interrupt while a decision waits for a language server.
        self._deciding.pop(caller.session, Cancel()).set()
        if self._on:
            self._requests.drop_calls(caller.session)
        if self._on and not caller.parent:
            self._requests.rest(caller.session, halted=ending == "interrupted")

    def deleted(self, session: str) -> None:
        self._requests.forget(session)
        self._reviews.put(session, None)

    def compacting(self, caller: Caller) -> str | None:
        if caller.parent or not self._on or not self.project.config.hook_on("compaction-notes"):
            return None
        lines = [f"- {it.summary}" for it in decision.open_gates(*self._case(caller, "", None))]
        heading = "Keep these points in the summary. The work is not finished while one of them holds:"
        return "\n".join([heading, *lines]) if lines else None

    @property
    def _requests(self) -> "Requests":
        """Loaded by the first message, so that the host's start does not wait for it."""
        from ocbb.policy.gates.tracker import Requests

        with self._loading:
            self._loaded = self._loaded or Requests(self.project)
            return self._loaded

    def _case(self, caller: Caller, text: str, cancel: Cancel | None) -> tuple[Turn, Facts, Rules]:
        """All that a decision rests on. Without `cancel`, no language server is asked."""
        requests, applying = self._requests, rules(self.project.config, caller.agent)
        turn = requests.turns.get(caller.session) or Turn()
        if turn.blind:
            raise OcbbError(turn.blind)
        progress = requests.progress(caller.session)
        if not progress or not progress.changes:
            return turn, Facts((), ""), applying
        errors: list[str] | None = []
        if cancel and "diagnostics" in applying.gates and not turn.halted:
            trusted = caller.session in self._had_shell or trust.for_agent(self.project, caller)
            problems = requests.work.errors(progress, cancel, trusted=trusted)
            errors = None if problems is None else self._lines(problems, caller)
        workspace = self.project.workspace
        changed = [workspace.label(f"{progress.snapshot.root}/{name}") for name in sorted(progress.changes)]
        turn = replace(turn, owed=requests.owed(caller.session, progress))
        return turn, Facts(changed, progress.contents, errors, text), applying

    def _lines(self, problems: "list[Problem]", caller: Caller) -> list[str]:
        """A message can quote its file, so it is shown only to an agent that may read that."""
        if not problems:
            return []
        workspace, withheld = self.project.workspace, self.host.withheld(caller)
        hidden = " has a new error, which the read permission keeps from being shown"
        return [
            workspace.label(it.path) + (hidden if withheld(workspace.name(it.path)) else f":{it.text}")
            for it in problems
        ]

    def _commit(self, session: str, found: Decision) -> None:
        self._requests.settle(session, found)
        summaries = [redaction.scrub(finding.summary) for finding in found.findings]
        log.logger().info("gates decided for {}: {}. Open: {}", session, found.action, " ".join(summaries) or "none")
        if found.action != "continue":
            unmet.publish(self.host, session, summaries, redaction.scrub(found.text))

    def _take_verdict(self, caller: Caller, text: str) -> Verdict | None:
        """Recorded at once, since the parent may stop before a commit would run. Later words replace it."""
        reviewing = self._reviews.get(caller.session) or Reviewing()
        try:
            block = verdict.parse(text)
            review = Review(reviewing.contents, block.readiness, (block.reasoning, *block.evidence))
        except OcbbError as error:
            review = Review(reviewing.contents, "invalid", (str(error),))
        self._requests.turns.update(self._top(caller), lambda it: replace(it, review=review))
        if review.verdict != "invalid" or reviewing.corrected:
            return None
        resume = f"ocbb: your answer is no verdict: {review.reasons[0]}. Give it again, and end with:\n{verdict.FORMAT}"
        return Verdict(resume, commit=lambda: self._reviews.put(caller.session, replace(reviewing, corrected=True)))

    def _is_critic(self, caller: Caller) -> bool:
        return caller.agent == _CRITIC and bool(caller.parent) and self.project.config.hook_on("review")

    def _top(self, caller: Caller) -> str:
        session, parent = caller.session, caller.parent
        while parent:
            session, parent = parent, self._parent(parent)
        return session
