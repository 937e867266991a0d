"""Gathers from the files and the host what the quality gate needs to know at a stop, and has it judge each tree."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from ocbb.core.context import Project
from ocbb.core.host import Caller
from ocbb.core.trust import Effect, Trust
from ocbb.errors import OcbbError
from ocbb.policy.gates import evidence, file_kinds, project_checks, static_errors, usage
from ocbb.policy.gates.decision import Facts
from ocbb.policy.gates.evidence import TreeFacts
from ocbb.policy.gates.findings import GateFinding
from ocbb.policy.gates.record import CheckRun
from ocbb.policy.gates.request import Request
from ocbb.policy.gates.state import RequestState
from ocbb.policy.gates.work import Progress
from ocbb.policy.gates.worktrees import Trees
from ocbb.policy.shell import parser
from ocbb.workspace import contains, full_path

_MOST_TEST_FILES = 50
_MOST_TESTS_NAMED = 5
_SCRIPT = re.compile(r"(?<!\.d)\.[cm]?[jt]sx?$")
_RUST_TESTS = "#[cfg(test)]"


def facts(project: Project, caller: Caller, state: RequestState, changed: Mapping[str, Progress]) -> Facts:
    """Return the facts about the trees that have changed, apart from the errors that language servers see."""
    findings: list[GateFinding] = []
    notes: list[str] = []
    for tree, progress in changed.items() if project.config.hook_on("quality") else ():
        record = [run for run in state.record if run.tree != tree or _can_pass(run, progress)]
        record = [_after_tidying(project, run, progress) if run.tree == tree else run for run in record]
        tree_facts = _tree_facts(project, state, record, tree, progress)
        judgement = evidence.judge(record, tree_facts, Request(state.request))
        findings += judgement.findings
        notes += judgement.notes
    commands = {finding.command for finding in findings if finding.command}
    barred = frozenset(command for command in commands if command_rule(project, caller, command) == "deny")
    names = [full_path(progress.snapshot.root, name) for progress in changed.values() for name in progress.changes]
    labels = [project.workspace.label(name) for name in sorted(names)]
    return Facts(labels, all_contents(changed), quality=findings, notes=notes, barred=barred)


def stash_hint(project: Project, state: RequestState, run: CheckRun, progress: Progress) -> str | None:
    """Return advice for a check whose errors all lie on lines that the request did not write.

    An agent that follows it need not be sent back. `state` is from before the run; a check gets the advice once.
    """
    if run.original or run.contents != progress.code_contents or not _can_stash(state, run.tree, progress):
        return None
    if any(earlier.covers(run) for earlier in state.record) or not all(error.line for error in run.errors):
        return None
    if len(progress.code) > _MOST_TEST_FILES or Request(state.request).is_about_check(run.check.runner):
        return None
    if _old_missing_globals(project, [run], run.tree, progress) >= {error.missing_global for error in run.errors}:
        return None  # These need no proof.
    work = project.part(Trees).work(run.tree)
    texts = {full_path(progress.snapshot.root, name): work.texts(progress, name) for name in progress.code}
    old_lines = {line.strip() for before, _ in texts.values() for line in before.splitlines()}
    for error in run.errors:
        if error.file in texts:
            line = "".join(texts[error.file][1].splitlines()[error.line - 1 : error.line])
            if line.strip() not in old_lines:
                return None
    return f"ocbb: if these errors are not yours, show that before you finish: `{evidence.stashed(run.command)}`"


def all_contents(trees: Mapping[str, Progress]) -> str:
    """Return a fingerprint of the changes in all trees."""
    return " ".join(progress.contents for _, progress in sorted(trees.items()) if progress.changes)


def command_rule(project: Project, caller: Caller, command: str) -> Effect:
    """Return the strictest of the host's rules for the simple commands in a command line."""
    rule = project.part(Trust).command_rule
    parts = [shlex.join(part.words) for part in parser.parse(command, project.workspace.root, {})]
    try:
        effects = {rule(caller, part) for part in parts if not part.startswith("cd ")}
    except OcbbError:  # as at a compaction right after a restart, when the session's agent is not known yet
        return "ask"
    return "deny" if "deny" in effects else "allow" if effects == {"allow"} else "ask"


def _after_tidying(project: Project, run: CheckRun, progress: Progress) -> CheckRun:
    """Move a pass to the present contents, if all that happened since is that unused throwaway scripts were deleted."""
    if run.code != 0 or not run.scratch or run.contents_without_scratch != progress.code_contents:
        return run
    stems = "|".join(re.escape(os.path.basename(name).partition(".")[0]) for name in run.scratch)
    mention = re.compile(rf"\b(?:{stems})\b")
    work = project.part(Trees).work(run.tree)
    for name in progress.code:
        before, now = work.texts(progress, name)
        if len(mention.findall(now)) > len(mention.findall(before)):
            return run
    return replace(run, contents=progress.code_contents)


def _tree_facts(
    project: Project, state: RequestState, record: Sequence[CheckRun], tree: str, progress: Progress
) -> TreeFacts:
    root, code, workspace = progress.snapshot.root, sorted(progress.code), project.workspace
    found = TreeFacts(tree, progress.code_contents, has_code=not all(map(file_kinds.is_housekeeping, code)))
    runs = [run for run in state.record if run.tree == tree]
    if any(run.failed for run in runs):
        candidates = [name for name in code if file_kinds.holds_tests(name) or name.endswith(".rs")]
        texts = {name: project.part(Trees).work(tree).texts(progress, name) for name in candidates[:_MOST_TEST_FILES]}
        found = found._replace(
            only_tests=all(
                file_kinds.is_for_tests(name) or _only_rust_tests(*texts.get(name, ("", ""))) for name in code
            ),
            configures_runner=any(map(file_kinds.configures_runner, code)),
            test_texts={full_path(root, name): pair for name, pair in texts.items()},
        )
    if any(run.code for run in runs):
        found = found._replace(can_stash=_can_stash(state, tree, progress))
        found = found._replace(old_missing_globals=_old_missing_globals(project, runs, tree, progress))
    tested = [run for run in runs if run.runs_tests and run.code is not None]
    present = [run for run in record if run.tree == tree and run.runs_tests and run.contents == found.contents]
    missed = _missed_tests(present, root, code)
    if code and (missed or not tested):
        command = project_checks.for_files([full_path(root, name) for name in code], root, workspace.root)
        names = missed or (usage.tests_of(root, code) if command else [])
        related = [workspace.label(full_path(root, name)) for name in names[:_MOST_TESTS_NAMED]]
        found = found._replace(own_check=command, related_tests=related, ran_other_tests=bool(missed))
    return found


def _old_missing_globals(project: Project, runs: Sequence[CheckRun], tree: str, progress: Progress) -> frozenset[str]:
    """Return the globals that tsc could not find in these runs, and whose absence the changes cannot have caused."""
    names = {error.missing_global for run in runs for error in run.errors if error.missing_global}
    # Settings, dependencies and typings all decide which globals exist.
    is_source = all(_SCRIPT.search(name) for name in progress.code)
    if not names or not is_source or len(progress.code) > _MOST_TEST_FILES:
        return frozenset()
    texts = [project.part(Trees).work(tree).texts(progress, name) for name in progress.code]
    return frozenset(name for name in names if static_errors.was_missing_before(name, texts))


def _can_stash(state: RequestState, tree: str, progress: Progress) -> bool:
    """Whether a stash brings back the contents from before the request, and takes none of the user's own work."""
    is_safe = not tree and not state.resumed and not progress.baseline.snapshot.files
    has_git = os.path.exists(os.path.join(progress.snapshot.root, ".git"))
    return is_safe and has_git and progress.is_original_when_stashed(untracked=True)


def _missed_tests(runs: Sequence[CheckRun], root: str, code: Sequence[str]) -> list[str]:
    """Return the changed files' own tests, if the runs took in neither those nor any other test that uses the files."""

    def reach(names: Sequence[str]) -> bool:
        return any(run.may_take_in(full_path(root, name)) for run in runs for name in names)

    if not runs or not code or reach(code):
        return []
    related = usage.tests_of(root, code)
    return [] if reach(related) else [name for name in related if usage.is_named_after(name, code)]


def _only_rust_tests(before: str, now: str) -> bool:
    """Whether a Rust file has changed only in its module of tests."""
    return _RUST_TESTS in now and before.partition(_RUST_TESTS)[0].strip() == now.partition(_RUST_TESTS)[0].strip()


def _can_pass(run: CheckRun, progress: Progress) -> bool:
    """Whether a check could still pass. One of a mistyped name, or of a scratch file that is gone, never can.

    A file that the request deleted counts as present, so that deleting a failing test does not clear its failure.
    """
    root = progress.snapshot.root
    deleted = [full_path(root, name) for name, change in progress.changes.items() if not change.after]
    return any(
        os.path.exists(needed) or any(contains(needed, path) for path in deleted)
        for needed in run.check.needs or [root]
    )
