"""The gates' state machine. `Tracker` alone reads and changes the state of a request."""

import dataclasses
import functools
import os
import shlex
import threading
from collections.abc import Mapping
from typing import Literal

from msgspec.structs import replace

from ocbb import invocation
from ocbb.core import trust
from ocbb.core.context import Project
from ocbb.core.events import ToolCall, ToolOutcome
from ocbb.core.host import Caller, HostApi
from ocbb.errors import OcbbError, explain
from ocbb.policy.gates import exit_codes, store
from ocbb.policy.gates.decision import Decision, Facts
from ocbb.policy.gates.quality import Script
from ocbb.policy.gates.state import PendingCheck, RequestState, Review, ReviewInProgress
from ocbb.policy.gates.store import Store
from ocbb.policy.gates.work import Baseline, Progress, Work
from ocbb.policy.shell import parser
from ocbb.process import Cancel

# Stands for changes that were undone within the same command. It equals no real fingerprint.
_TRANSIENT_CONTENTS = "other"


@dataclasses.dataclass
class _RunningCall:
    step: str
    writes: bool  # whether it may change files other than the by-products of a check
    script: Script | None = None  # its commands, if there is a check among them
    before: Progress | None = None  # the changes when it started, if it has a check
    overlapped: bool = False  # another call that writes ran at the same time
    probe: str | None = None  # the directory in which the exit codes of its checks are recorded


class Tracker:
    """Follows each request from the user's message to the decision that ends it.

    A request belongs to the session that the user sees. What its subagents change, check and approve counts there.
    """

    def __init__(self, project: Project, host: HostApi) -> None:
        self._project = project
        self._host = host
        self._work = Work(project)
        self._states = Store(project, "turn", RequestState)
        self._baselines = Store(project, "baseline", Baseline)
        self._reviews = Store(project, "review", ReviewInProgress)
        self._running: dict[tuple[str, str], _RunningCall] = {}  # by the calling session and the call's id
        # The sessions whose current request was worked on by a subagent that may run the project's code.
        self._trusted: set[str] = set()
        self._lock = threading.Lock()
        self._root_of = functools.lru_cache(1024)(host.root)
        self._configured_checks = [words for command in project.config.gates.checks if (words := _words(command))]
        invocation.Thread(target=store.prune, daemon=True).start()

    def begin_turn(self, session: str) -> None:
        """Start a new request at a message from the user, or continue the one that is running or paused."""
        self._trusted.discard(session)
        process_id = self._host.process_id
        with self._lock:
            before = self._states.get(session)
            if not before or not before.host:
                self._states.reload(session)
                before = self._states.get(session)
            kept = before.after_user_message(process_id) if before else None
            # Only a message in the middle of a turn keeps the baseline: between turns, the user may edit files too.
            if not before or not kept or before.paused:
                self._baselines.put(session, None)
            self._states.put(session, kept or RequestState(host=process_id))

    def end_turn(self, caller: Caller, *, interrupted: bool) -> None:
        self._drop_calls(caller.session)
        if not caller.parent:
            self._states.update(
                caller.session, lambda state: replace(state, host=0, interrupted=state.interrupted or interrupted)
            )

    def forget(self, session: str) -> None:
        self._states.put(session, None)
        self._baselines.put(session, None)
        self._reviews.put(session, None)

    def set_todos(self, session: str, todos: tuple[str, ...]) -> None:
        self._states.update(session, lambda state: replace(state, todos=todos))

    def begin_call(self, call: ToolCall) -> None:
        """Note the start of a call that may write.

        The first such call takes the baseline, so a request that is only a question never looks at the files.
        """
        session = self._root(call.caller)
        self._drop_calls(call.caller.session, except_step=call.step)
        with self._lock:
            self._take_baseline(session)
            script = self._script(call)
            running = _RunningCall(call.step, writes=not (script and script.only_checks), script=script)
            for other in self._running.values():
                other.overlapped = other.overlapped or running.writes
                running.overlapped = running.overlapped or other.writes
            self._running[call.caller.session, call.id] = running
        if script:
            running.before = self._progress(session)
        if call.caller.parent and trust.for_agent(self._project, call.caller):
            self._trusted.add(session)

    def start_probe(self, call: ToolCall) -> Mapping[str, str] | None:
        """Prepare to record the exit code of each check in a command, and return the variables that this needs."""
        running = self._running.get((call.caller.session, call.id))
        if not running or not running.script or not running.script.programs:
            return None
        try:
            running.probe, variables = exit_codes.start(
                call.command or "", running.script.programs, invocation.environ()
            )
        except OSError:  # without a writable cache, the exit code of the whole command has to do
            return None
        return variables

    def end_call(self, call: ToolCall, outcome: ToolOutcome) -> None:
        """Note the end of a call that may write, and the results of any checks in it."""
        session = self._root(call.caller)
        with self._lock:
            running = self._running.pop((call.caller.session, call.id), None)
        if not running:  # this process was started during the call
            running = _RunningCall(call.step, writes=True, script=self._script(call), overlapped=True)
        exits = exit_codes.finish(running.probe) if running.probe else None
        script, before = running.script, running.before
        if not script:
            self._work.contents.catch_up()
            return
        if outcome.failed or not (after := self._progress(session)):
            return
        by_products = after.left_by_checks(before) if before and script.only_checks and not running.overlapped else {}
        # A pass counts for the files as they are now only if nothing can have changed them after the check started.
        if script.restores:
            checked = _TRANSIENT_CONTENTS
        elif before and (running.overlapped or not script.ends_with_checks):
            checked = before.contents
        else:
            checked = after.without(by_products).contents
        results = script.results(outcome.exit_code, outcome.text, exits, self._project.workspace.root)
        self._states.update(
            session,
            lambda state: replace(state.after_checks(results, checked), by_products=state.by_products | by_products),
        )

    def begin_review(self, critic: Caller) -> None:
        """Note which changes the critic is about to review."""
        progress = self._progress(self._root(critic))
        self._reviews.put(critic.session, ReviewInProgress(progress.contents if progress else ""))

    def record_review(
        self, critic: Caller, verdict: Literal["accept", "reject", "invalid"], reasons: tuple[str, ...]
    ) -> None:
        review = Review(self._review_by(critic).contents, verdict, reasons)
        self._states.update(self._root(critic), lambda state: replace(state, review=review))

    def was_corrected(self, critic: Caller) -> bool:
        """Whether the critic has already been sent back for an answer in the wrong format."""
        return self._review_by(critic).corrected

    def record_correction(self, critic: Caller) -> None:
        self._reviews.update(critic.session, lambda review: replace(review, corrected=True))

    def assess(self, caller: Caller, cancel: Cancel, *, diagnose: bool) -> tuple[RequestState, Facts]:
        """Gather what a decision rests on. Only with `diagnose` are language servers asked for new errors.

        Raises OcbbError or OSError if changes to files cannot be followed.
        """
        state = self._state(caller.session)
        if state.tracking_error:
            raise OcbbError(state.tracking_error)
        progress = self._progress(caller.session)
        if not progress or not progress.changes:
            return state, Facts((), "")
        errors = self._new_errors(caller, progress, cancel) if diagnose and not state.interrupted else []
        workspace = self._project.workspace
        changed = [workspace.label(f"{progress.snapshot.root}/{name}") for name in sorted(progress.changes)]
        # The state is read again, because a check may have ended while the language servers were at work.
        pending = tuple(check for check in self._state(caller.session).pending_checks if _can_pass(check, progress))
        return replace(state, pending_checks=pending), Facts(changed, progress.contents, errors)

    def apply(self, session: str, decision: Decision) -> None:
        """Move the request on as decided at a stop."""
        if decision.action == "continue":
            self._states.update(
                session,
                lambda state: replace(
                    state, continuations=state.continuations + 1, last_state_hash=decision.state_hash
                ),
            )
        elif decision.action in ("blocked", "asks"):
            self._states.update(session, lambda state: replace(state, paused=True))
        else:
            # The host can wake the session with no new message. The user's own edits until then must not count.
            self._states.update(session, lambda state: RequestState(host=state.host, interrupted=state.interrupted))
            self._baselines.put(session, None)

    def _root(self, caller: Caller) -> str:
        return self._root_of(caller.parent) if caller.parent else caller.session

    def _state(self, session: str) -> RequestState:
        return self._states.get(session) or RequestState()

    def _review_by(self, critic: Caller) -> ReviewInProgress:
        return self._reviews.get(critic.session) or ReviewInProgress()

    def _take_baseline(self, session: str) -> None:
        state = self._state(session)
        if state.tracking_error or self._baselines.get(session):
            return
        try:
            self._baselines.put(session, self._work.baseline())
        except (OcbbError, OSError) as error:
            self._states.put(session, replace(state, tracking_error=explain(error)))

    def _progress(self, session: str) -> Progress | None:
        """Return the request's changes so far, or None if no tool that could change a file has run."""
        baseline = self._baselines.get(session)
        return self._work.since(baseline).without(self._state(session).by_products) if baseline else None

    def _new_errors(self, caller: Caller, progress: Progress, cancel: Cancel) -> list[str] | None:
        """Return one line for each error that the changes brought in, or None if the servers ran out of time."""
        trusted = caller.session in self._trusted or trust.for_agent(self._project, caller)
        problems = self._work.errors(progress, cancel, trusted=trusted)
        if problems is None:
            return None
        if not problems:
            return []
        workspace, is_withheld = self._project.workspace, self._host.withheld(caller)
        lines = []
        for problem in problems:
            label = workspace.label(problem.path)
            if is_withheld(workspace.name(problem.path)):  # an error message can quote its file
                lines.append(f"{label} has a new error, which the read permission keeps from being shown")
            else:
                lines.append(f"{label}:{problem.text}")
        return lines

    def _drop_calls(self, session: str, *, except_step: str | None = None) -> None:
        """Forget a session's running calls. One that was interrupted, or never started, reports no end."""
        with self._lock:
            keys = [key for key, call in self._running.items() if key[0] == session and call.step != except_step]
            dropped = [self._running.pop(key) for key in keys]
        for call in dropped:
            if call.probe:
                exit_codes.finish(call.probe)

    def _script(self, call: ToolCall) -> Script | None:
        """Return the call's commands, if there is a check among them."""
        if call.command is None or call.background:
            return None
        script = Script(parser.parse_call(call, self._project), self._configured_checks)
        return script if script.has_checks else None


def _can_pass(pending: PendingCheck, progress: Progress) -> bool:
    """Whether a check could still pass. One of a mistyped name, or of a scratch file that is gone, never can.

    A file that the request deleted counts as present, so that deleting a failing test does not clear its failure.
    """
    root = progress.snapshot.root
    deleted = [os.path.join(root, name) for name, change in progress.changes.items() if not change.after]
    return any(
        os.path.exists(needed) or any(f"{path}/".startswith(f"{needed}/") for path in deleted)
        for needed in pending.check.needs or [root]
    )


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:  # it has a lone quote, which is then taken as part of a word
        return command.split()
