"""The worker's life in a real host."""

import sys

from tests.support.opencode import wait_for
from tests.support.requests import resources


def test_a_dead_worker_is_restarted_and_none_outlives_the_host(host, repo):
    repo.write("a.txt", "needle\n")

    def script():
        assert (yield "grep", {"pattern": "needle", "output_mode": "files_with_matches"}) == "a.txt"
        [worker] = host.workers()
        worker.kill()
        wait_for(lambda: not worker.is_running())
        assert (yield "grep", {"pattern": "needle", "output_mode": "files_with_matches"}) == "a.txt"
        assert host.workers() != [worker]
        yield host.delegate("explore")
        [worker] = host.workers()
        worker.kill()
        wait_for(lambda: not worker.is_running())
        yield [host.sh("touch made"), ("git", {"action": "status"})]
        yield "I could not."

    with host.serve(script) as server:
        server.prompt()
        server.finish()
        assert len(host.workers()) == 1
    assert not (repo.root / "made").exists()
    assert resources(server.model.requests[-2]) == resources(server.model.requests[-3])
    wait_for(lambda: not host.workers())  # the host was killed outright


def test_an_interrupt_stops_the_running_search(slow_search, host):
    def script():
        yield "ast_grep_search", {"pattern": "f($A)", "lang": "python"}

    with host.serve(script) as server:
        server.prompt()
        search = slow_search(server.process.pid)
        server.interrupt()
        wait_for(lambda: not search.is_running())
        assert host.workers()


def test_a_worker_that_cannot_start_is_reported_and_opencode_goes_on(host, repo):
    repo.write("a.txt", "needle\n")
    plugin = host.config_dir / "plugins/ocbb.ts"
    plugin.write_text(plugin.read_text().replace(sys.executable, "/no/such/python"))

    def script():
        assert "Found 1 match" in (yield "grep", {"pattern": "needle"})

    assert "ast_grep_search" not in host.play(script).tools
    assert host.done.returncode == 1
    assert "ocbb could not start" in (host.done.stdout + host.done.stderr).decode()


def test_a_global_and_a_project_copy_act_once(host, repo):
    host.ocbb("install", "--project")
    repo.write("a.txt", "one\n")

    def script():
        assert (yield "read", {host.path_key: "a.txt"}).count("|") == 1
        assert len(host.workers()) == 1

    assert host.play(script).tools["read"]["description"].count("ANCHOR|text") == 1


def test_a_project_copy_works_alone_and_ignores_the_projects_python_files(bare_host, repo):
    bare_host.ocbb("install", "--project")
    repo.fill({"click.py": "raise SystemExit\n", "ocbb/__init__.py": "raise SystemExit\n"})

    def script():
        assert (yield "glob", {"pattern": "click.*"}) == "click.py"

    bare_host.play(script)
