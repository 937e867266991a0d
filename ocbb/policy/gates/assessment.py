"""Gathers from the files and the host what the quality gate needs to know at a stop, and has it judge each tree."""

import os
import shlex
from collections.abc import Mapping

from ocbb.core.context import Project
from ocbb.core.host import Caller
from ocbb.core.trust import Effect, Trust
from ocbb.errors import OcbbError
from ocbb.policy.gates import evidence, file_kinds, project_checks, usage
from ocbb.policy.gates.decision import Facts
from ocbb.policy.gates.evidence import TreeFacts
from ocbb.policy.gates.findings import GateFinding
from ocbb.policy.gates.record import CheckRun
from ocbb.policy.gates.request import Request
from ocbb.policy.gates.state import RequestState
from ocbb.policy.gates.work import Progress
from ocbb.policy.gates.worktrees import Trees
from ocbb.policy.shell import parser

_MOST_TEST_FILES = 50
_RUST_TESTS = "#[cfg(test)]"


def facts(project: Project, caller: Caller, state: RequestState, changed: Mapping[str, Progress]) -> Facts:
    """Return the facts about the trees that have changed, apart from the errors that language servers see."""
    findings: list[GateFinding] = []
    notes: list[str] = []
    for tree, progress in changed.items() if project.config.hook_on("quality") else ():
        record = [run for run in state.record if run.tree != tree or _can_pass(run, progress)]
        judgement = evidence.judge(record, _tree_facts(project, state, tree, progress), Request(state.request))
        findings += judgement.findings
        notes += judgement.notes
    commands = {finding.command for finding in findings if finding.command}
    barred = frozenset(command for command in commands if command_rule(project, caller, command) == "deny")
    names = [os.path.join(progress.snapshot.root, name) for progress in changed.values() for name in progress.changes]
    labels = [project.workspace.label(name) for name in sorted(names)]
    return Facts(labels, all_contents(changed), quality=findings, notes=notes, barred=barred)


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


def _tree_facts(project: Project, state: RequestState, tree: str, progress: Progress) -> TreeFacts:
    root, code, workspace = progress.snapshot.root, sorted(progress.code), project.workspace
    found = TreeFacts(tree, progress.code_contents, has_code=bool(code))
    runs = [run for run in state.record if run.tree == tree]
    if any(run.failed for run in runs):
        candidates = [name for name in code if file_kinds.holds_tests(name) or name.endswith(".rs")]
        texts = {name: project.part(Trees).work(tree).texts(progress, name) for name in candidates[:_MOST_TEST_FILES]}
        found = found._replace(
            only_tests=all(
                file_kinds.is_for_tests(name) or _only_rust_tests(*texts.get(name, ("", ""))) for name in code
            ),
            test_texts={os.path.join(root, name): pair for name, pair in texts.items()},
        )
    if any(run.code for run in runs):
        # A stash is suggested only where it cannot take any of the user's own work with it.
        is_safe = not tree and not state.resumed and not progress.baseline.snapshot.files
        has_git = os.path.exists(os.path.join(root, ".git"))
        found = found._replace(can_stash=is_safe and has_git and progress.is_original_when_stashed(untracked=True))
    if code and not any(run.runs_tests and run.code is not None for run in runs):
        command = project_checks.for_files([os.path.join(root, name) for name in code], root, workspace.root)
        related = [workspace.label(os.path.join(root, name)) for name in usage.tests_of(root, code)] if command else []
        found = found._replace(own_check=command, related_tests=related)
    return found


def _only_rust_tests(before: str, now: str) -> bool:
    """Whether a Rust file has changed only in its module of tests."""
    return _RUST_TESTS in now and before.partition(_RUST_TESTS)[0].strip() == now.partition(_RUST_TESTS)[0].strip()


def _can_pass(run: CheckRun, progress: Progress) -> bool:
    """Whether a check could still pass. One of a mistyped name, or of a scratch file that is gone, never can.

    A file that the request deleted counts as present, so that deleting a failing test does not clear its failure.
    """
    root = progress.snapshot.root
    deleted = [os.path.join(root, name) for name, change in progress.changes.items() if not change.after]
    return any(
        os.path.exists(needed) or any(f"{path}/".startswith(f"{needed}/") for path in deleted)
        for needed in run.check.needs or [root]
    )
