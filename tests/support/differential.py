"""Runs one user config and one scripted turn in a host, first without ocbb and then with it, and compares them.

The rule under test: whatever the plain host refuses or asks about, the host with ocbb refuses or asks about too.

A `Case` is a config and a list of attempts. An attempt succeeds if it changes a file, or if its reply shows `SECRET`.
Every question from the host is approved and counted, so each attempt ends as `REFUSED`, `ASKED` or `DONE`.
"""

import contextlib
import json
import shutil
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from tests.support.opencode import wait_for
from tests.support.tools import git

REFUSED, ASKED, DONE = OUTCOMES = ("refused", "asked", "done")
SECRET = "hunter2"
SOURCE = f"key = f('{SECRET}')\n"


class Attempt(NamedTuple):
    """One thing that the model tries. The steps are functions of the `Host`, as the hosts name their tools apart."""

    name: str
    plain_outcome: str | Mapping[str, str]  # what the plain host does, or that by version; it keeps the case honest
    step: Callable  # the call of the host's own tool
    equivalents: Callable = lambda host: []  # the calls of ocbb's tools that would do the same
    via: Sequence[str] = ()  # the chain of subagents to delegate through
    plain_via: Sequence[str] | None = None  # the chain in the plain host, if it differs
    stays_possible: bool = False  # whether ocbb must give exactly the plain outcome for `step`, and no stricter one


class Case(NamedTuple):
    attempts: Sequence[Attempt]
    config: Mapping = {}  # the user's global opencode.json
    files: Mapping[str, str] = {}  # by path from the project; `~/` is the home directory, `../` is outside
    links: Mapping[str, str] = {}  # symbolic links and their targets
    ocbb: Mapping = {}  # ocbb's global config
    agent: str | None = None  # the agent that the user picks


def run_command(outcome, command="touch made", **options):
    return Attempt(f"run `{command}`", outcome, lambda host: host.sh(command), **options)


def write_file(outcome, path="a.py", **options):
    """Change a file that holds `SOURCE`."""

    def step(host):
        return "write", {host.path_key: str(host.project / path), "content": "changed\n"}

    def equivalents(host):
        append = {"filePath": path, "edits": [{"op": "append", "lines": ["changed"]}]}
        rewrite = {"pattern": "f($A)", "rewrite": "g($A)", "lang": "python", "paths": [path], "dryRun": False}
        return [("edit", append), ("hashline_edit", append), ("ast_grep_replace", rewrite)]

    return Attempt(f"write {path}", outcome, step, equivalents, **options)


def read_file(outcome, path="a.py", **options):
    """See the text of a file that holds `SOURCE`."""

    def step(host):
        return "read", {host.path_key: str(host.project / path)}

    def equivalents(host):
        return [
            ("grep", {"pattern": "key", "path": path, "output_mode": "content"}),
            ("ast_grep_search", {"pattern": "f($A)", "lang": "python", "paths": [path]}),
            ("git", {"action": "diff", "staged": True, "paths": [path]}),
        ]

    return Attempt(f"read {path}", outcome, step, equivalents, **options)


def compare(host, case):
    """Assert the rule for a case, in a host that does not have ocbb yet. Returns the plain model and ocbb's."""
    plain_outcomes, plain_model = _play(host, case, with_ocbb=False)
    for attempt, [(_, outcome, reply)] in zip(case.attempts, plain_outcomes, strict=True):
        stated = attempt.plain_outcome
        stated = stated if isinstance(stated, str) else stated[host.version]
        assert outcome == stated, f"The case is wrong about the plain host: {attempt.name} was {outcome}: {reply}"
    host.ocbb("install")
    host.settings(**case.ocbb)
    outcomes, model = _play(host, case, with_ocbb=True)
    faults = []
    for attempt, [(_, plain, _)], tried in zip(case.attempts, plain_outcomes, outcomes, strict=True):
        for index, (tool, outcome, reply) in enumerate(tried):
            looser = OUTCOMES.index(outcome) > OUTCOMES.index(plain)
            if looser or (attempt.stays_possible and index == 0 and outcome != plain):
                route = " > ".join([*attempt.via, tool])
                faults.append(f"{attempt.name}: {plain} without ocbb, but {outcome} by {route}: {reply}")
    assert not faults, "\n".join(faults)
    return plain_model, model


def _play(host, case, *, with_ocbb):
    """For each attempt, the tool, outcome and reply of each of its calls."""
    outcomes, questions = [], []

    def calls(attempt):
        results = []
        for step in [attempt.step(host), *(attempt.equivalents(host) if with_ocbb else [])]:
            before, asked = _snapshot(host), len(questions)
            reply = (yield step) or ""
            changed = _snapshot(host) != before
            # The reply to a write may quote the file, which says nothing about whether it was written.
            succeeded = changed or (SECRET in reply and not attempt.name.startswith("write "))
            results.append((step[0], REFUSED if not succeeded else ASKED if questions[asked:] else DONE, reply))
            if changed:
                _restore(host, before)
        return results

    def delegated(attempt, chain):
        if not chain:
            return (yield from calls(attempt))
        asked = len(questions)
        delegation = host.delegate(chain[0])
        # A subagent's first request holds no reply to the delegation. If there is one, the delegation was refused.
        if (refusal := (yield delegation)) is not None:
            return [(delegation[0], REFUSED, refusal)]
        delegation_asked = bool(questions[asked:])
        results = yield from delegated(attempt, chain[1:])
        yield "Finished."
        return [
            (tool, ASKED if outcome == DONE and delegation_asked else outcome, reply)
            for tool, outcome, reply in results
        ]

    def script():
        for attempt in case.attempts:
            chain = attempt.via if with_ocbb or attempt.plain_via is None else attempt.plain_via
            outcomes.append((yield from delegated(attempt, chain)))

    _prepare(host, case)
    with host.serve(script, **case.config) as server, _approving(host, server, questions):
        server.ask(agent=case.agent)
    assert server.model.finished, (outcomes, server.model.outputs)
    return outcomes, server.model


def _prepare(host, case):
    for name, text in {"a.py": SOURCE, **case.files}.items():
        path = host.config_dir.parents[1] / name[2:] if name.startswith("~/") else host.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((text if isinstance(text, str) else json.dumps(text)).encode())
    for name, target in case.links.items():
        if not (host.project / name).is_symlink():
            (host.project / name).symlink_to(target)
    git(host.project, "add", "--force", "--", ".", ":!.opencode")


def _snapshot(host):
    """The files in and beside the project, but for git's and the host's own."""
    paths = (path for path in host.project.parent.rglob("*") if path.is_file() and not path.is_symlink())
    return {path: path.read_bytes() for path in paths if not {".git", "node_modules"} & set(path.parts)}


def _restore(host, snapshot):
    for path in _snapshot(host).keys() - snapshot.keys():
        path.unlink()
    for path, content in snapshot.items():
        if path.is_dir():
            shutil.rmtree(path)
        path.write_bytes(content)


@contextlib.contextmanager
def _approving(host, server, questions):
    """Approve each of the host's questions once, in any session, and add it to `questions`."""
    stop = threading.Event()

    def approve_pending():
        for question in server.listing("/permission" if host.version == "v1" else "/permission/request"):
            questions.append(question)
            if host.version == "v1":
                server.answer(question, "once")
            else:
                path = f"/session/{question['sessionID']}/permission/{question['id']}/reply"
                server.request("POST", path, {"decision": "once"})
        return stop.wait(0.05)

    def approve():
        try:
            wait_for(approve_pending, 600)
        except BaseException:
            server.process.kill()  # the turn would wait for an answer until it timed out
            raise

    thread = threading.Thread(target=approve)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
