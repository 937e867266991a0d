"""Keeping each request's state true to the tool calls of its session and of that session's subagents."""

import dataclasses
import os
import shlex
import threading
from collections.abc import Mapping

from msgspec.structs import replace

from ocbb.core.context import Project
from ocbb.core.events import Outcome, ToolCall
from ocbb.errors import OcbbError, explain
from ocbb.policy.gates import exit_codes as probe
from ocbb.policy.gates import store
from ocbb.policy.gates.decision import Decision
from ocbb.policy.gates.quality import Script
from ocbb.policy.gates.state import Owed, Turn
from ocbb.policy.gates.store import Store
from ocbb.policy.gates.work import Baseline, Progress, Work
from ocbb.policy.guard import listener


@dataclasses.dataclass
class _Running:
    step: str
    writes: bool  # whether it may change files that count
    script: Script | None = None
    before: Progress | None = None
    overlapped: bool = False  # another call that writes ran at the same time
    probe: str | None = None


class Requests:
    """`session` is always the one that the user talks to."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.turns = Store(project, "turn", Turn)
        self.work = Work(project)
        self._baselines = Store(project, "baseline", Baseline)
        self._running: dict[tuple[str, str], _Running] = {}
        self._lock = threading.Lock()
        self._extra = [words for it in project.config.gates.checks if (words := _words(it))]
        threading.Thread(target=store.prune, daemon=True).start()

    def begin(self, session: str) -> None:
        with self._lock:
            before = self.turns.get(session)
            if not before or not before.host:
                self.turns.reload(session)
                before = self.turns.get(session)
            kept = before and before.followed(os.getppid())
            # A message in the middle of a turn adds to that turn's request.
            if not before or not kept or before.paused:
                self._baselines.put(session, None)
            self.turns.put(session, kept or Turn(host=os.getppid()))

    def settle(self, session: str, decision: Decision) -> None:
        if decision.action == "continue":
            self.turns.update(
                session, lambda it: replace(it, continuations=it.continuations + 1, last_hold=decision.hold)
            )
        elif decision.action in ("blocked", "asks"):
            self.turns.update(session, lambda it: replace(it, paused=True))
        else:
            # The host can wake a session with no message from the user, whose own edits since must not count then.
            self.turns.update(session, lambda it: Turn(host=it.host, halted=it.halted))
            self._baselines.put(session, None)

    def rest(self, session: str, *, halted: bool) -> None:
        self.turns.update(session, lambda it: replace(it, host=0, halted=it.halted or halted))

    def forget(self, session: str) -> None:
        self.turns.put(session, None)
        self._baselines.put(session, None)

    def drop_calls(self, session: str, *, but: str | None = None) -> None:
        """Those of every step but one. A call that was interrupted or never started reports no end."""
        with self._lock:
            keys = [key for key, it in self._running.items() if key[0] == session and it.step != but]
            dropped = list(map(self._running.pop, keys))
        for directory in filter(None, (it.probe for it in dropped)):
            probe.finish(directory)

    def progress(self, session: str) -> Progress | None:
        """None if no tool that could change a file has run."""
        baseline, turn = self._baselines.get(session), self.turns.get(session) or Turn()
        return self.work.since(baseline).without(turn.by_products) if baseline else None

    def owed(self, session: str, progress: Progress) -> tuple[Owed, ...]:
        """Less those that can never pass: of a scratch file, a mistyped name or a directory that is gone."""
        root = progress.snapshot.root
        deleted = {os.path.join(root, name) for name, change in progress.changes.items() if not change.after}

        def possible(owed: Owed) -> bool:
            places = owed.check.needs or [root]
            return any(os.path.exists(it) or any(f"{name}/".startswith(f"{it}/") for name in deleted) for it in places)

        return tuple(filter(possible, (self.turns.get(session) or Turn()).owed))

    def starting(self, session: str, call: ToolCall) -> None:
        """The baseline waits for the first call that may write, so a question costs no look at the files."""
        self.drop_calls(call.caller.session, but=call.step)
        with self._lock:
            turn = self.turns.get(session) or Turn()
            if not turn.blind and not self._baselines.get(session):
                try:
                    self._baselines.put(session, self.work.baseline())
                except (OcbbError, OSError) as error:
                    self.turns.put(session, replace(turn, blind=explain(error)))
            script = self._script(call)
            running = _Running(call.step, not (script and script.only_checks), script)
            for other in self._running.values():
                other.overlapped |= running.writes
                running.overlapped |= other.writes
            self._running[call.caller.session, call.id] = running
        if script:
            running.before = self.progress(session)

    def environment(self, call: ToolCall) -> Mapping[str, str] | None:
        running = self._running.get((call.caller.session, call.id))
        if not running or not running.script or not running.script.programs:
            return None
        try:
            running.probe, variables = probe.start(call.command or "", running.script.programs, os.environ)
        except OSError:  # no writable cache: the script's own exit code has to do
            return None
        return variables

    def finished(self, session: str, call: ToolCall, outcome: Outcome) -> None:
        with self._lock:
            running = self._running.pop((call.caller.session, call.id), None)
        # A worker that was started during the call has not seen it begin.
        running = running or _Running(call.step, True, self._script(call), overlapped=True)
        exits = probe.finish(running.probe) if running.probe else None
        script, before = running.script, running.before
        if not script:
            self.work.contents.catch_up()
        if not script or outcome.failed or not (after := self.progress(session)):
            return
        made = after.left_by_checks(before) if before and script.only_checks and not running.overlapped else {}
        # A pass speaks for the final contents only if nothing can have changed them behind it.
        settled = script.ends_with_checks and not running.overlapped
        contents = "other" if script.restores else (after.without(made) if settled or not before else before).contents
        outcomes = script.outcomes(outcome.exit_code, outcome.text, exits, self._project.workspace.root)
        self.turns.update(
            session, lambda it: replace(it.after_checks(outcomes, contents), by_products=it.by_products | made)
        )

    def _script(self, call: ToolCall) -> Script | None:
        """The call's commands, if there is a check among them."""
        if call.command is None or call.arguments.get("background") is True:
            return None
        script = Script(listener.commands(call, self._project), self._extra)
        return script if script.has_checks else None


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # a lone quote, which is then part of a word
        return command.split()
