"""The gates' state machine. `Tracker` alone reads and changes the state of a request."""

import functools
from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from ocbb import invocation
from ocbb.core import session_store, trust
from ocbb.core.context import Project
from ocbb.core.events import ToolCall, ToolOutcome
from ocbb.core.host import Caller, HostApi
from ocbb.core.session_store import SessionStore
from ocbb.errors import OcbbError, explain
from ocbb.policy.gates import assessment, auto_checks, exit_codes, quality, recording
from ocbb.policy.gates.decision import Facts, StopDecision
from ocbb.policy.gates.quality import Script
from ocbb.policy.gates.record import CheckRun
from ocbb.policy.gates.recording import Observation
from ocbb.policy.gates.running import RunningCall, RunningCalls
from ocbb.policy.gates.state import RequestState, Review, ReviewInProgress
from ocbb.policy.gates.work import Baselines, Progress
from ocbb.policy.gates.worktrees import MAIN, Trees
from ocbb.policy.shell import parser
from ocbb.process import Cancel


class Tracker:
    """Follows each request from the user's message to the decision that ends it.

    A request belongs to the session that the user sees. What its subagents change, check and approve counts there.
    """

    def __init__(self, project: Project, host: HostApi) -> None:
        self._project = project
        self._host = host
        self._trees = project.part(Trees)
        self._states = SessionStore(project, "turn", RequestState)
        self._baselines = SessionStore(project, "baseline", Baselines)
        self._reviews = SessionStore(project, "review", ReviewInProgress)
        self._told = SessionStore(project, "told", bool)
        self._running = RunningCalls(project)
        self._root_of = functools.lru_cache(1024)(host.root)

    def begin_turn(self, session: str, text: str) -> None:
        """Start a new request at a message from the user, or continue the one that is running or paused."""
        session_store.prune_once()
        process_id = self._host.process_id
        with self._states.locked(session):
            before = self._states.get(session)
            kept = before.after_user_message(process_id) if before else None
            # Only a message in the middle of a turn keeps the baseline: between turns, the user may edit files too.
            if not before or not kept or before.paused:
                self._baselines.put(session, None)
            self._states.put(session, (kept or RequestState(host=process_id)).with_request(text))

    def end_turn(self, caller: Caller, *, interrupted: bool) -> None:
        # An interrupt also ends the calls of subagents, and not every host reports that.
        self._running.drop(lambda call: caller.session == call.session or (interrupted and caller.session == call.root))
        if not caller.parent:
            self._states.update(
                caller.session, lambda state: replace(state, host=0, interrupted=state.interrupted or interrupted)
            )

    def forget(self, session: str) -> None:
        self._states.put(session, None)
        self._baselines.put(session, None)
        self._reviews.put(session, None)
        self._told.put(session, None)

    def knows_gates_are_off(self, session: str) -> bool:
        """Whether the user has been told that changes to files cannot be followed."""
        return bool(self._told.get(session))

    def record_gates_are_off(self, session: str) -> None:
        self._told.put(session, True)

    def set_todos(self, session: str, todos: tuple[str, ...]) -> None:
        self._states.update(session, lambda state: replace(state, todos=todos))

    def begin_call(self, call: ToolCall) -> None:
        """Note the start of a call that may write.

        The first such call takes the baseline, so a request that is only a question never looks at the files.
        """
        session = self._root(call.caller)
        with self._states.locked(session):
            self._take_baselines(session, call)
        script = quality.of_call(call, self._project)
        self._running.begin(session, call, writes=not (script and script.only_checks), has_checks=bool(script))
        if script:
            before = self._progress(session)
            self._running.change(call, lambda running: replace(running, before=before))
            self._states.update(session, lambda state: replace(state, unfinished_check=True))
        elif call.kind != "command":  # a new edit calls for a new attempt
            self._states.update(session, lambda state: replace(state, unfinished_check=False))
        if call.caller.parent and trust.for_agent(self._project, call.caller):
            self._states.update(session, lambda state: replace(state, trusted_subagent=True))

    def start_probe(self, call: ToolCall) -> Mapping[str, str] | None:
        """Prepare to record the exit code of each check in a command, and return the variables that this needs."""
        script = quality.of_call(call, self._project)
        if not script or not script.programs or not self._running.find(call):
            return None
        try:
            probe, variables = exit_codes.start(call.command or "", script.programs, invocation.environ())
        except OSError:  # without a writable cache, the exit code of the whole command has to do
            return None
        self._running.change(call, lambda running: replace(running, probe=probe))
        return variables

    def end_call(self, call: ToolCall, outcome: ToolOutcome) -> str | None:
        """Note the end of a call that may write, and the results of any checks in it. Return any advice on those."""
        session = self._root(call.caller)
        # Of a call whose start was not seen, nothing can be ruled out.
        running = self._running.end(call) or RunningCall(overlapped=True)
        script = quality.of_call(call, self._project)
        exits = exit_codes.finish(running.probe) if running.probe else None
        if not script:
            self._trees.work(MAIN).contents.catch_up()
        elif not outcome.failed:
            runs = self._observe(session, script, running, outcome, exits)
            # A host that tells no exit code has not seen the command end.
            is_unfinished = outcome.exit_code is None and not runs
            earlier = self._state(session)
            self._states.update(session, lambda state: replace(state.with_runs(runs), unfinished_check=is_unfinished))
            failure = next((run for run in runs if run.errors and run.tree == MAIN), None)
            # A subagent's stash could take away the files that another one is working on.
            if failure and not call.caller.parent and self._project.config.hook_on("quality"):
                return assessment.stash_hint(self._project, earlier, failure, self._progress(session)[MAIN])
        return None

    def run_auto_checks(self, caller: Caller, cancel: Cancel) -> None:
        """Run those of the user's `auto_checks` that have not yet seen the changed code, if the agent could."""
        if not self._project.config.auto_checks or self._state(caller.session).interrupted:
            return
        for tree, progress in self._progress(caller.session).items():
            directory = tree or self._project.workspace.root
            for command in self._project.config.auto_checks if progress.code else ():
                script = Script(parser.parse(command, directory, {}), quality.configured_checks(self._project))
                before = self._progress(caller.session)
                is_due = auto_checks.is_due(script, self._state(caller.session).record, before[tree].code_contents)
                if not is_due or assessment.command_rule(self._project, caller, command) != "allow":
                    continue
                outcome, exits = auto_checks.run(command, script, directory, cancel)
                runs = self._observe(caller.session, script, RunningCall(before=before), outcome, exits)
                shown = auto_checks.with_excerpts(runs, outcome)
                self._states.update(caller.session, functools.partial(RequestState.with_runs, runs=shown))

    def begin_review(self, critic: Caller) -> None:
        """Note which changes the critic is about to review."""
        contents = assessment.all_contents(self._progress(self._root(critic)))
        self._reviews.put(critic.session, ReviewInProgress(contents))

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
        changed = {tree: progress for tree, progress in self._progress(caller.session).items() if progress.changes}
        if not changed:
            return state, Facts((), "")
        errors = self._new_errors(caller, changed, cancel) if diagnose and not state.interrupted else []
        # The state is read again, because a check may have ended while the language servers were at work.
        state = self._state(caller.session)
        return state, assessment.facts(self._project, caller, state, changed)._replace(errors=errors)

    def apply(self, session: str, decision: StopDecision) -> None:
        """Move the request on as decided at a stop."""
        if decision.action == "continue":
            self._states.update(
                session,
                lambda state: replace(
                    state,
                    continuations=state.continuations + 1,
                    reminded=state.reminded or any(finding.once for finding in decision.findings),
                    last_state_hash=decision.state_hash,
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

    def _take_baselines(self, session: str, call: ToolCall) -> None:
        """Take the baseline of the main tree, and of each worktree that the call names, unless there is one."""
        state = self._state(session)
        if state.tracking_error:
            return
        known = (self._baselines.get(session) or Baselines()).trees
        try:
            new = [tree for tree in (MAIN, *self._trees.named_by(call)) if tree not in known]
            if added := {tree: self._trees.work(tree).baseline() for tree in new if self._trees.exists(tree)}:
                self._baselines.put(session, Baselines(known | added))
        except (OcbbError, OSError) as error:
            self._states.put(session, replace(state, tracking_error=explain(error)))

    def _progress(self, session: str) -> dict[str, Progress]:
        """Return the request's changes so far in each tree. It is empty if no tool that can change a file has run."""
        by_products = self._state(session).by_products
        return {
            tree: self._trees.work(tree).since(baseline).without(by_products.get(tree, {}))
            for tree, baseline in (self._baselines.get(session) or Baselines()).trees.items()
            if self._trees.exists(tree)
        }

    def _observe(
        self,
        session: str,
        script: Script,
        call: RunningCall,
        outcome: ToolOutcome,
        exits: Sequence[exit_codes.Exit] | None,
    ) -> list[CheckRun]:
        """Set aside the by-products of a command that has ended, and return the entries for its checks."""
        after, before = self._progress(session), call.before or {}
        if not after:
            return []
        if script.only_checks and not call.overlapped:
            left = {tree: after[tree].left_by_checks(before[tree]) for tree in after.keys() & before.keys()}
            after = {tree: progress.without(left.get(tree, {})) for tree, progress in after.items()}
            self._states.update(session, lambda state: state.with_by_products(left))
        results = script.results(outcome.exit_code, outcome.text, exits, self._project.workspace.root)
        seen = Observation(before, after, call.overlapped)
        return recording.runs(results, outcome.text, seen, self._state(session).record)

    def _new_errors(self, caller: Caller, changed: Mapping[str, Progress], cancel: Cancel) -> list[str] | None:
        """Return one line for each error that the changes brought in, or None if the servers ran out of time."""
        trusted = self._state(caller.session).trusted_subagent or trust.for_agent(self._project, caller)
        found = [self._trees.work(tree).errors(progress, cancel, trusted=trusted) for tree, progress in changed.items()]
        problems = [problem for own in found for problem in own or ()]
        if not problems:
            return None if None in found else []
        workspace, is_withheld = self._project.workspace, self._host.withheld(caller)
        lines = []
        for problem in problems:
            label = workspace.label(problem.path)
            if is_withheld(workspace.name(problem.path)):  # an error message can quote its file
                lines.append(f"{label} has a new error, which the read permission keeps from being shown")
            else:
                lines.append(f"{label}:{problem.text}")
        return lines
