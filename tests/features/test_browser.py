import contextlib
import json
import os
import re
import struct
import subprocess
import threading
from pathlib import Path

import anyio
import psutil
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from ocbb import registry
from ocbb.core.context import Context, Project
from ocbb.core.host import Caller
from ocbb.doctor import optional
from ocbb.errors import CancelledError, OcbbError
from ocbb.features.browser import pool, run
from ocbb.features.browser.driver import Driver
from ocbb.process import Cancel
from tests.support.browser import processes, running
from tests.support.opencode import wait_for
from tests.support.servers import configure
from tests.support.site import Site
from tests.support.tools import OCBB

REQUESTS = """{ const to = "%s", tags = {img: "image", iframe: "frame"}
const loads = Object.entries(tags).map(([tag, path]) => new Promise(done => document.body.append(
  Object.assign(document.createElement(tag), {src: `${to}/${path}`, onload: done, onerror: done}))))
const code = `fetch("${to}/worker").catch(() => 0).then(() => postMessage(0))`
const worker = new Promise(done => new Worker(URL.createObjectURL(new Blob([code]))).onmessage = done)
Promise.allSettled([...loads, worker, fetch(`${to}/fetch`, {method: "POST"})]).then(() => 0) }"""
# Looking at the page's text, as a wait does, sends the request.
LATE = """{ let text = "", sent
Object.defineProperty(document.body, "innerText", {get() {
  sent ??= fetch("%s/slow").catch(() => text = "Late"); return text }}) } 0"""


def step(action, target="", value="", **more):
    return {"action": action, "target": target, "value": value, **more}


@pytest.fixture
def browse(box, home, chromium):
    """Takes steps as tuples, and returns the result."""
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/ocbb.json").write_text(json.dumps({"browser_path": str(chromium)}))

    def call(*steps, session="", cancel=None):
        context = Context(box.project, box.access, cancel or Cancel(), caller=Caller(session, "vision"))
        listed = [given if isinstance(given, dict) else step(*given) for given in steps]
        return registry.named("web_browser").call({"steps": listed}, context)

    def refused(*steps):
        with pytest.raises(OcbbError) as caught:
            call(*steps)
        return str(caught.value)

    call.refused = refused
    call.value = lambda code, **options: json.loads(call(("evaluate", "", code), **options).text.rpartition("\n")[2])
    call.processes = lambda: processes(chromium)
    with contextlib.closing(box.project):
        yield call
    assert not call.processes()


@pytest.fixture
def url(site):
    return site.url


def test_every_action(browse, url, chromium):
    tree = browse(("navigate", "", url), ("snapshot",)).text
    assert f"Page: {url}/ Form" in tree and browse.value("document.hasFocus()")
    assert tree.count("kept") == 1 and 'StaticText "mm"' in tree
    name, framed = (re.search(rf'textbox "{label}" \[ref=(e\d+)', tree)[1] for label in ("Name", "Framed"))
    browse(("fill", name, "Zoë"), ("type", name, " 😀"), ("select", "#size", "Large"), ("hover", "#out"))
    browse(("fill", "#day", "2031-02-03"), ("fill", "#rich", "new"), ("fill", framed, "inside"))
    code = "[document.querySelector('#name').value, size.value, out.title, day.value, rich.innerText]"
    assert browse.value(code) == ["Zoë 😀", "l", "hovered", "2031-02-03", "new"]
    assert "inside" in browse(("snapshot",)).text
    browse(("fill", "#query", "q"), ("press", "", "Enter"), ("wait", "", "Sent q"), step("wait", ms=1))
    text = browse(("click", "#go"), ("wait", "", "Done"), ("wait", "#out"), ("console",), ("console",)).text
    assert "warning: went {a: 1}\nuncaught: TypeError" in text and text.endswith("No new messages.")
    assert '"Sure?"' in browse(("click", "#ask")).text
    assert "dialog step" in browse.refused(("snapshot",))
    browse(("dialog", "", "dismiss"), ("wait", "", "false"))
    result = browse(("viewport", "", "640x480"), ("screenshot",), ("screenshot", "h1"), ("device", "", "iPhone 15"))
    sizes = [struct.unpack(">II", image.data[16:24]) for image in result.images]
    assert sizes[0] == (640, 480) and sizes[1][1] < 100
    assert browse.value("[innerWidth, /iPhone/.test(navigator.userAgent)]") == [393, True]
    browse(("viewport", "", "800x600"), ("click", "#tab"), ("wait", "", "Elsewhere"))
    assert "Gone (HTTP 404)" in browse(("navigate", "", f"{url}/none")).text
    browse(("close",))
    assert not browse.processes() and "Start with navigate" in browse.refused(("snapshot",))
    requested = set(re.findall(r'"url":"(https?://[^/"]+)', Path(f"{chromium}.log").read_text()))
    assert requested - {"https://off.invalid"} == {url}


def test_text_stays_text_and_failures_and_crashes_are_told(browse, url):
    browse(("navigate", "", url))
    for text in ("--clear", "--profile", '-h  $(x) `y` "z" \\'):
        browse(
            ("fill", "#query", text), ("type", "#query", text), ("evaluate", "", "void (out.innerText = query.value)")
        )
        assert browse.value("query.value") == text * 2
    browse(("wait", "", text[4:]))
    assert 'holds "abc"' in browse(("fill", "#short", "abcdef")).text
    for failing, words in (
        (("fill", "h1", "stray"), "not a text field"),
        (("fill", "#fixed", "x"), "read-only"),
        (("fill", "#day", "tomorrow"), "did not take"),
        (("select", "h1", "x"), "not a <select>"),
        (("select", "#size", "Huge"), "Small"),
        (("click", "e999"), "Unknown ref"),
        (("fill", "#absent", "x"), "not found"),
        (("evaluate", "", "throw Error('mine')"), "mine"),
        (("device", "", "Abacus"), "iPhone"),
        (step("wait", value="never", ms=50), "timed out"),
    ):
        message = browse.refused(("evaluate", "", "6 * 7"), failing, ("click", "#go"))
        assert message.startswith("Step 2") and words in message and "\n42" in message
    assert browse.value("[short.value, fixed.value, String(HTMLElement.prototype.focus).includes('native')]") == [
        "abc",
        "kept",
        True,
    ]
    assert browse(("console",)).text.endswith("No new messages.")
    browse(("navigate", "", f"{url}/long"))
    links, offset = [], 0
    while offset is not None:
        text = browse(step("snapshot", offset=offset)).text
        links += re.findall(r'link "Link (\d+)"', text)
        offset = (found := re.search(r"offset=(\d+)", text)) and int(found[1])
    assert links == list(map(str, range(1500)))
    assert "too large for a model" in browse.refused(("screenshot", "", "full"))
    assert "[Cut: the result has" in browse(("evaluate", "", "'é'.repeat(1e5)")).text
    for victims in ("chrom", ""):  # the browser alone, then its daemon as well
        assert "Form" in browse(("navigate", "", url)).text
        for process in (
            doomed := [process for process in browse.processes() if running(process) and victims in process.name()]
        ):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        wait_for(lambda doomed=doomed: not any(map(running, doomed)))
        assert "crashed" in browse.refused(("snapshot",))


def test_bad_steps_start_no_browser(browse, box, url):
    page = box.write("page.html", "mine")
    for address in (
        page.as_uri(),
        "chrome://version",
        "javascript:1",
        "data:text/html,x",
        f"view-source:{url}",
        "--help",
    ):
        assert "not a web address" in browse.refused(("navigate", "", address))
    for bad, words in (
        (("click",), "needs a target"),
        (("click", "--new-tab"), "neither a ref"),
        (("navigate", url), "takes no target"),
        (("press", "", "Entr"), "a key such as"),
        (("viewport", "", "wide"), "1280x720"),
        (("wait",), "needs a target"),
        (("dance",), "Invalid arguments"),
    ):
        assert words in browse.refused(("navigate", "", url), bad)
    assert not browse.processes()


def test_nothing_is_requested_before_it_is_allowed(browse, box, site, monkeypatch):
    asked, url, timed_out, send = [], site.url, threading.Event(), Driver.send

    def watched(*arguments):
        try:
            return send(*arguments)
        except OcbbError:
            timed_out.set()
            raise

    with contextlib.closing(Site(lambda *_: "")) as closed, contextlib.closing(Site(lambda *_: "")) as open_:

        def web(permission, subject):
            asked.append(subject.removeprefix(url))
            if subject.endswith("/private") or subject.startswith(f"{closed.url}/"):
                raise OcbbError("Denied.")
            if subject.endswith("/slow"):
                timed_out.wait(60)

        monkeypatch.setattr(box.access, "web", web)
        assert "Start with navigate" in browse.refused(("viewport", "", "800x600"), ("evaluate", "", "1"))
        assert "Denied" in browse.refused(("navigate", "", f"{url}/private"))
        assert f"permission: {url}/private" in browse.refused(("navigate", "", f"{url}/redirect"))
        message = browse.refused(("navigate", "", url), ("click", "#away"), step("wait", value="Classified", ms=500))
        assert f"permission: {url}/private" in message and "Classified" not in message
        assert asked == ["/private", "/redirect", "/private", "/", "/private"]
        asked.clear()
        text = browse(("navigate", "", url), ("evaluate", "", REQUESTS % closed.url)).text
        assert text.endswith(f"permission: {closed.url}") and not closed.requests
        browse(("evaluate", "", REQUESTS % closed.url), ("evaluate", "", REQUESTS % open_.url))
        assert {"/image", "/frame", "/fetch", "/worker"} <= {request[0] for request in open_.requests}
        assert [address.rpartition("/")[0] for address in asked] == ["", closed.url, open_.url]
        popup = "document.body.innerHTML = '<a href=/private target=_blank>x</a>'"
        with contextlib.suppress(OcbbError):  # whether the step ends before the new tab has failed is a race
            browse(("evaluate", "", popup), ("click", "a"))
            wait_for(lambda: browse(("evaluate", "", "0")) and asked[-1] == "/private")
        assert asked[-1] == "/private"
        browse(("navigate", "", url))
        assert "/private" not in [request[0] for request in site.requests]
        # A wait that runs out while the user thinks is begun again.
        monkeypatch.setattr(Driver, "send", watched)
        monkeypatch.setattr(run, "_SLOW_ANSWER", 0.01)
        browse(("evaluate", "", LATE % open_.url.replace("http:", "https:")), step("wait", value="Late", ms=2000))
        assert timed_out.is_set()
        assert "Denied" in browse.refused(("evaluate", "", "history.pushState(0, '', '/private')"))
        assert not browse.processes()


def test_sessions_are_apart_and_a_cancelled_or_idle_browser_closes(browse, url, monkeypatch):
    monkeypatch.setenv("AGENT_BROWSER_USER_AGENT", "the user's own setting")
    browse(("navigate", "", url), ("evaluate", "", "document.cookie = 'a=1'"), session="one")
    browse(("navigate", "", url), session="two")
    assert browse.value("[document.cookie, /Chrome/.test(navigator.userAgent)]", session="two") == ["", True]
    daemons = [process for process in browse.processes() if process.name().startswith("agent-browser")]
    assert not [
        connection
        for daemon in daemons
        for connection in daemon.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    threading.Timer(0.3, (cancel := Cancel()).set).start()
    with pytest.raises(CancelledError):
        browse(("evaluate", "", "while (true);"), session="one", cancel=cancel)
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0.01)
    assert browse.value("1", session="two") == 1
    wait_for(lambda: not browse.processes())


def test_the_command_saves_pictures_and_leaves_nothing_even_when_killed(browse, box, site):
    steps = [step("navigate", value=site.url), step("screenshot")]
    picture = Path(json.loads(box.cli("tool", "web_browser", json.dumps(steps), "--json").stdout)["images"][0])
    assert picture.read_bytes().startswith(b"\x89PNG") and not browse.processes()
    picture.unlink()
    site.requests.clear()
    child = subprocess.Popen(
        [*OCBB, "tool", "web_browser", json.dumps([steps[0], step("wait", ms=25_000)])], cwd=box.root
    )
    wait_for(lambda: site.requests, 90)
    started = browse.processes()
    folder = next(
        process for process in started if process.name().startswith("agent-browser") and process.children()
    ).environ()["HOME"]
    child.kill()
    child.wait()
    wait_for(lambda: not any(map(running, started)) and not os.path.exists(folder), 60)


def test_missing_parts_name_their_remedy(box, home, monkeypatch, url):
    configure(home, tools={"browser": True})
    monkeypatch.setattr("ocbb.features.browser.chrome._PLACES", ())
    monkeypatch.setenv("PATH", str(box.root))
    assert "apt install chromium" in box.refused("web_browser", steps=[step("navigate", value=url)])
    parts = {part.name: part for part in optional.survey(str(box.root), Project(str(box.root)).config)}
    assert [name for name, part in parts.items() if part.wanted] == ["Chrome or Chromium", "agent-browser"]
    assert [name for name, part in parts.items() if part.available] == ["SQLite FTS5"]
    assert "ocbb bin install agent-browser" in parts["agent-browser"].remedy


def test_mcp_offers_the_families_that_need_no_host_and_shows_pictures(browse, box, home, chromium, url):
    configure(home, team="full", browser_path=str(chromium))

    async def talk():
        server = StdioServerParameters(command=OCBB[0], args=[*OCBB[1:], "mcp"], cwd=box.root, env=dict(os.environ))
        async with stdio_client(server, subprocess.DEVNULL) as streams, ClientSession(*streams) as session:
            await session.initialize()
            await session.call_tool("web_browser", {"steps": [step("navigate", value=url)]})
            shot = await session.call_tool("web_browser", {"steps": [step("screenshot")]})
            return {tool.name for tool in (await session.list_tools()).tools}, shot

    names, shot = anyio.run(talk)
    assert {"memory_search", "worktree_remove", "web_browser"} <= names and "session_list" not in names
    assert [block.type for block in shot.content] == ["text", "image"]
    wait_for(lambda: not browse.processes())
