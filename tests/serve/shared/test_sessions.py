"""Workers and MCP servers that share a service."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from ocbb import invocation, registry
from ocbb.config import Config
from ocbb.core.access import Unattended
from ocbb.core.context import Context
from ocbb.errors import CancelledError
from ocbb.hosts.opencode.mcp_client import OpenCodeAccess
from ocbb.process import Cancel
from ocbb.serve.shared import link, projects
from tests.support import services
from tests.support.opencode import Host
from tests.support.servers import PYTHON, configure, servers
from tests.support.tools import anchors
from tests.support.worker import WorkerClient

__all__ = ["servers"]
GREET = {"filePath": "lib.py", "line": 1, "symbol": "greet"}


@pytest.fixture
def new_worker(box):
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(contextlib.closing(WorkerClient(box.root)))


@pytest.fixture
def linked(box, monkeypatch):
    """A box in this process whose tree counts as large."""
    monkeypatch.setattr(link, "LARGE_TREE", 1)
    box.write("a.txt", "needle\n")
    link.attach(box.project)
    with contextlib.closing(box.project):
        yield box


def test_in_a_small_tree_only_a_second_session_starts_the_service(box, home, new_worker):
    box.write("a.txt", "needle\n")
    link.attach(box.project)
    with contextlib.closing(box.project):
        assert box.names("grep", pattern="needle") == ["a.txt"]
        assert box.project.index and not services.processes(home)
        assert "|needle" in new_worker().call("grep", pattern="needle")
        assert services.status(box)["sessions"] == 1


def test_a_large_tree_starts_the_service_and_a_new_one_whenever_it_fails(linked):
    def search_in_a_new_service():
        assert linked.names("grep", pattern="needle") == ["a.txt"] and linked.project.index is None
        status = services.status(linked)
        assert (status["sessions"], status["calls"]) == (1, 1)
        return psutil.Process(status["pid"])

    for end in (psutil.Process.kill, psutil.Process.terminate):
        process = search_in_a_new_service()
        end(process)
        services.ended(process)
    search_in_a_new_service().suspend()
    assert linked.names("grep", pattern="needle") == ["a.txt"]
    search_in_a_new_service()


def test_a_session_with_older_code_works_by_itself(linked, monkeypatch):
    services.start(linked)
    monkeypatch.setattr(linked.project.link, "_code_version", 0)
    for _ in range(3):
        assert linked.names("grep", pattern="needle") == ["a.txt"]
    assert linked.project.index and services.status(linked)["calls"] == 0


def test_a_cancel_ends_the_search_in_the_service(slow_search, linked):
    process, cancel = services.start(linked), Cancel()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(
            registry.named("grep").call, {"pattern": "a"}, Context(linked.project, linked.access, cancel)
        )
        search = slow_search(process.pid)
        cancel.set()
        assert isinstance(call.exception(), CancelledError)
    assert services.ended(search)


def test_a_service_that_cannot_start_leaves_the_index_to_the_process(linked, home):
    (home / "cache").mkdir(exist_ok=True)
    (home / "cache/service").write_text("not a directory")
    for _ in range(3):
        assert linked.names("grep", pattern="needle") == ["a.txt"]
    assert linked.project.index and not services.processes(home)


def test_the_callers_access_binds_the_service(linked, home):
    linked.write(".env", "needle=1\n")
    (home / "outside.txt").write_text("needle\n")
    assert isinstance(linked.access, Unattended)
    assert linked.names("grep", pattern="needle") == ["a.txt"]
    assert "may hold secrets" in linked.refused("grep", pattern="needle", path=".env")
    assert "outside the workspace" in linked.refused("grep", pattern="needle", path=str(home))
    assert services.status(linked)["calls"] == 3


def test_opencodes_rules_for_an_mcp_server_bind_the_service(linked, monkeypatch):
    linked.write("private/b.txt", "needle\n")
    monkeypatch.setenv("OPENCODE_PERMISSION", '{"read": {"private/*": "deny"}}')
    grep = registry.named("grep")
    linked.access = OpenCodeAccess(linked.project.workspace, (), "1.0.0", grep, grep.parse({"pattern": "needle"}))
    assert linked.names("grep", pattern="needle") == ["a.txt"] and linked.project.index is None
    assert (status := services.status(linked))["calls"] == status["sessions"] == 1


def test_each_session_has_its_own_record_of_what_it_was_shown(linked):
    linked.write("b.txt", "one\ntwo\n")
    linked.cli("read", "b.txt")
    at = anchors(linked.text("grep", pattern="two", output_mode="content"))
    path = str(linked.root / "b.txt")
    (shown,) = linked.project.record.seen(path)
    linked.project.link.collect_views()
    assert linked.project.record.own_views(path, shown.key) == [(2, 2)]
    linked.write("b.txt", "zero\none\ntwo\n")
    linked.edit("b.txt", {"pos": at[2], "lines": "2"})
    assert linked.bytes("b.txt") == b"zero\none\n2\n"


def test_workers_share_one_index_and_keep_their_own_rules(box, new_worker, monkeypatch):
    box.fill({"a.txt": "needle\n", "private/b.txt": "needle\n"})
    services.with_index(box)
    free = new_worker()
    monkeypatch.setenv("TERM_SESSION_ID", "another")
    bound = new_worker()
    bound.rules.append({"permission": "read", "pattern": "private/*", "action": "deny"})
    for _ in range(2):
        assert "private/b.txt\n1" in free.call("grep", pattern="needle")
        assert "private/b.txt\n1" not in bound.call("grep", pattern="needle")
    at = anchors(free.call("grep", pattern="needle", path="a.txt"))
    assert free.questions[-1]["permission"] == "read"
    free.call("hashline_edit", filePath="a.txt", edits=[{"pos": at[1], "lines": "thread"}])
    assert "|thread" in bound.call("grep", pattern="thread")
    status = services.status(box)
    assert (status["sessions"], status["calls"], len(status["indexes"])) == (2, 7, 1)


def test_the_question_about_all_reading_comes_only_when_the_service_needs_it(box, new_worker):
    box.write("a.txt", "needle\n")
    new_worker().call("grep", pattern="needle")
    worker = new_worker()
    worker.rules.append({"permission": "read", "pattern": "*", "action": "ask"})
    for arguments, asked in (({"path": "a.txt"}, ["a.txt"]), ({}, ["*"])):
        assert "|needle" in worker.call("grep", pattern="needle", **arguments)
        assert [question["patterns"] for question in worker.questions if question["permission"] == "read"] == [asked]
        worker.questions.clear()
    assert services.status(box)["calls"] == 2


def test_a_worker_and_the_shell_share_one_language_server(box, home, servers, new_worker):
    configure(home, tools={"lsp": True})
    box.fill(PYTHON)
    assert "No errors" in box.cli("tool", "lsp_diagnostics", "app.py").stdout
    worker = new_worker()
    assert worker.call("lsp_find_references", **GREET).startswith("3 references")
    at = anchors(worker.call("grep", pattern="^", path="app.py"))
    edited = worker.call("hashline_edit", filePath="app.py", edits=[{"pos": at[2], "lines": "greet(1)"}])
    assert "1 new error (pyright)" in edited
    renamed = box.cli("tool", "lsp_rename", "lib.py", "1", "greet", "hail", "--apply")
    assert renamed.stdout.startswith("Renamed `greet` to `hail`") and b"hail(1)" in box.bytes("app.py")
    assert services.status(box)["language_servers"] == ["pyright"]
    assert not psutil.Process(worker.process.pid).children()

    started = psutil.Process(services.status(box)["pid"]).children(recursive=True)
    box.cli("service", "stop")
    assert started and all(map(services.ended, started))


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_in_a_real_host(version, repo, home, servers):
    repo.fill(PYTHON | {"private/p.py": "from lib import greet\nhunter2 = greet('')\n"})
    host = Host(version, home, repo.root)
    host.env |= {"OCBB_SERVICE": "1", "OCBB_CACHE_DIR": os.environ["OCBB_CACHE_DIR"]}
    host.env["PATH"] += os.pathsep + servers
    host.ocbb("install")
    configure(home, tools={"lsp": True}, disabled_hooks=["diagnostics"])

    def script():
        assert (yield "lsp_find_references", GREET).startswith("3 references")
        assert "|def greet" in (yield "grep", {"pattern": "greet"})
        assert "1 new error" in (yield "write", {host.path_key: "new.py", "content": "absent\n"})

    model = host.play(script, permission={"read": {"*": "allow", "private/*": "deny"}})
    assert "hunter2" not in str(model.outputs)
    status = services.status(repo)  # it has outlived the host
    assert status["language_servers"] == ["pyright"] and len(status["indexes"]) == 1


def test_only_the_toolchain_and_the_config_set_projects_apart_and_their_number_is_bounded(box):
    kept = projects.Projects()

    def using(settings=None, **variables):
        settings = settings or Config()
        with invocation.acting_for(invocation.of(str(box.root), os.environ | variables, 1)):
            return kept.use(kept.key(".", settings), (settings, []))

    with contextlib.closing(kept), using() as first:
        with using(OLDPWD="/", CLAUDE_CODE_SESSION_ID="2", TMUX_PANE="%3") as same:
            assert same is first
        with using(Config(disabled_tools=("glob",))) as configured, using(GIT_CONFIG_GLOBAL="/x") as ignoring:
            assert configured is not first and configured.index is first.index
            assert ignoring.index is not first.index
        for number in range(2 * projects.MAX_PROJECTS):
            with using(VIRTUAL_ENV=f"/{number}") as other:
                assert other is not first and other.index is first.index
        assert len(kept.all()) == projects.MAX_PROJECTS and first in kept.all()
