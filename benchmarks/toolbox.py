"""The other families on a small and a large input: `python -m benchmarks.toolbox [worktrees|web|v1|v2]...`"""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import clients, measure, trees
from ocbb.binaries import catalog, locate
from tests.support import browser
from tests.support.opencode import Host, wait_for
from tests.support.site import Site
from tests.support.tools import git

SWITCHES = {"tools": dict.fromkeys(("memory", "sessions", "worktrees", "browser", "firecrawl"), True), "index": False}


def configure(directory, **settings):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "ocbb.json").write_text(json.dumps(SWITCHES | settings))


@contextlib.contextmanager
def interfaces(root):
    with contextlib.closing(clients.Worker(root)) as worker, contextlib.closing(clients.Mcp(root)) as mcp:
        yield {"worker": worker, "MCP": mcp, "CLI": clients.Cli(root)}


def medians(cycles):
    """Each cycle is a dict of calls that must run in order."""
    return {name: statistics.median(sample[name] for sample in cycles) for name in cycles[0]}


def worktrees(scratch):
    for label, source in (("1 file", None), ("Django", trees.django())):
        root = scratch / label
        subprocess.run(["cp", "-r", source, root] if source else ["mkdir", root], check=True)
        (root / "a.txt").write_text("a")
        for words in (["init", "-q"], ["add", "."], ["-c", "gc.auto=0", "commit", "-qm", "First"]):
            git(root, *words)
        bare = {
            "create": ["worktree", "add", "-q", "--detach", "x"],
            "list": ["worktree", "list"],
            "status": ["-C", "x", "--no-optional-locks", "status"],
            "remove": ["worktree", "remove", "x"],
        }
        with interfaces(root) as callers:

            def cycle(client, root=root, bare=bare):
                def one(name):
                    arguments = {} if name == "list" else {"name": "x"}
                    return client.call(f"worktree_{name}", **arguments) if client else git(root, *bare[name])

                return {name: measure.once(lambda name=name: one(name)) for name in bare}

            found = [medians([cycle(caller) for _ in range(3)]) for caller in (None, *callers.values())]
        measure.table(
            f"Worktrees, {label}, ms",
            ["git", *callers],
            [[step_name, *(row[step_name] for row in found)] for step_name in bare],
        )


def web(scratch):
    def answer(path, body):
        count = 5 if b"small" in body else 100 if "search" in path else 5000
        links = [
            {"url": f"https://docs.example/{n}", "title": "A title", "description": "word " * 30} for n in range(count)
        ]
        return json.dumps(
            {"success": True, "links": links, "data": {"web": links[:100], "markdown": "word " * 200 * count}}
        )

    os.environ[catalog.AGENT_BROWSER.variable] = locate.require(catalog.AGENT_BROWSER).path
    configure(scratch / "config", browser_path=str(browser.confined(scratch / "browser")))
    with (
        contextlib.closing(Site(answer)) as service,
        contextlib.closing(Site(lambda path, _: browser.PAGES.get(path, ""))) as site,
    ):
        os.environ.update(FIRECRAWL_API_KEY="none", FIRECRAWL_API_URL=service.url, NO_PROXY="127.0.0.1")
        with interfaces(scratch) as callers:
            rows = []
            for tool, key in (("search", "query"), ("scrape", "url"), ("map", "url")):
                for size in ("small", "large"):
                    arguments = {key: f"https://{size}.example/"}
                    calls = {
                        name: lambda caller=caller, tool=tool, arguments=arguments: caller.call(
                            f"firecrawl_{tool}", **arguments
                        )
                        for name, caller in callers.items()
                    }
                    rows.append([f"{tool}, {size}", *measure.race(calls, 0.6, 9).values()])
            measure.table("Firecrawl on loopback, ms", callers, rows)

            def take(client, action, **fields):
                return measure.once(lambda: client.call("web_browser", steps=[{"action": action, **fields}]))

            def visit(client, path, target):
                times = {"navigate": take(client, "navigate", value=site.url + path)}
                times |= {action: take(client, action) for action in ("snapshot", "screenshot", "console")}
                return times | {
                    "hover": take(client, "hover", target=target),
                    "evaluate": take(client, "evaluate", value="1"),
                }

            columns = []
            for client in (callers["worker"], callers["MCP"]):
                start = take(client, "navigate", value=site.url)
                found = [medians([visit(client, *page) for _ in range(5)]) for page in (("/", "h1"), ("/long", "a"))]
                found[0] |= {"start": start, "close": take(client, "close")}
                columns += found
            header = [f"{name}, {page}" for name in ("worker", "MCP") for page in ("form", "1,500 links")]
            measure.table(
                "Browser, ms", header, [[name, *(column.get(name) for column in columns)] for name in columns[0]]
            )
            print(f"\nCLI, start to close: {take(callers['CLI'], 'navigate', value=site.url):.0f} ms")


def sessions(scratch, version):
    """Timed from the model's side, so each figure includes the host's own time, which the row `refusal` shows."""
    (root := scratch / "project").mkdir()
    (root / "a.txt").write_text("".join(f"row {number} of some text\n" for number in range(800)))
    host = Host(version, scratch / "home", root)
    host.ocbb("install")
    configure(host.config_dir, disabled_hooks=["circuit-breaker"])
    columns = []

    def timed(tool, **arguments):
        started = time.perf_counter()
        yield tool, arguments
        return (time.perf_counter() - started) * 1000

    def script():
        for reads, others in ((1, 0), (100, 40)):
            for _ in range(others):
                server.request("POST", f"/session/{server.session}/fork", {})
            yield [("read", {host.path_key: "a.txt", "limit": 800 - number}) for number in range(reads)]
            calls = {
                "refusal": ("session_search", {"query": " "}),
                "session_list": ("session_list", {}),
                "session_info": ("session_info", {"session_id": server.session}),
                "session_read": ("session_read", {"session_id": server.session}),
                "session_search": ("session_search", {"query": "absent", "session_id": server.session}),
                "session_search, all": ("session_search", {"query": "absent"}),
                "memory_search": ("memory_search", {"query": "absent"}),
            }
            cycles = [{} for _ in range(3)]
            for cycle in cycles:
                for name, (tool, arguments) in calls.items():
                    cycle[name] = yield from timed(tool, **arguments)
            columns.append(medians(cycles))
        assert "of 41 sessions" in (yield "session_list", {"offset": 40})

    with host.serve(script) as server:
        server.prompt()
        wait_for(lambda: server.model.finished, 300)
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    measure.table(f"OpenCode {version}, ms", ["1 session, 20 KB", "41 sessions, one of 2 MB"], rows)


if __name__ == "__main__":
    parts = {
        "worktrees": worktrees,
        "web": web,
        "v1": lambda place: sessions(place, "v1"),
        "v2": lambda place: sessions(place, "v2"),
    }
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            configure(Path(folder) / "config")
            os.environ["OPENCODE_CONFIG_DIR"] = os.path.join(folder, "config")
            parts[part](Path(folder).resolve())
