"""The real Chromium, kept to loopback, and the pages that the tests open."""

import contextlib
import shlex

import psutil
import pytest

from ocbb.binaries import catalog, locate
from ocbb.features.browser import chrome
from tests.support.site import Site

FORM = """<title>Form</title><meta name=viewport content="width=device-width"><h1>Sign up</h1>
<label>Name <input id=name></label><input id=fixed readonly value=kept><input id=day type=date>
<input id=short maxlength=3><div id=rich contenteditable>old</div>
<select id=size aria-label=Size><option value=s>Small<option value=l>Large</select>
<form onsubmit="out.textContent = 'Sent ' + query.value; return false"><input id=query></form>
<button id=go onclick="console.warn('went', {a: 1}); setTimeout(() => out.textContent = 'Done', 50); null.x">Go</button>
<button id=ask onclick="out.textContent = confirm('Sure?')">Ask</button>
<p id=out onmouseover="this.title = 'hovered'">-</p><a id=away href=/redirect>Away</a>
<a id=tab href=/other target=_blank>Tab</a><iframe src=/frame></iframe>"""
PAGES = {
    "/": FORM,
    "/frame": "<input aria-label=Framed>",
    "/other": "<title>Other</title>Elsewhere",
    "/redirect": (302, {"location": "/private"}, ""),
    "/private": "<title>Classified</title>Classified",
    "/long": "<title>Long</title>" + "".join(f"<p><a href=/{n}>Link {n}</a>" for n in range(1500)),
}


def confined(directory):
    """A `chromium` in the directory that can resolve no name, so that nothing leaves this machine. It logs requests."""
    directory.mkdir(exist_ok=True)
    script = directory / "chromium"
    options = "--no-proxy-server --disable-quic '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
    script.write_text(f'#!/bin/sh\nexec {shlex.quote(chrome.find(""))} "$@" {options} --log-net-log="$0.log"\n')
    script.chmod(0o755)
    return script


def processes(script):
    """The browsers that were started through this script, with their daemons and helpers."""
    found = set()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get("AGENT_BROWSER_EXECUTABLE_PATH") == str(script):
                found |= {process, *process.children(recursive=True)}
    return found


def running(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.fixture(scope="session")
def agent_browser():
    return locate.require(catalog.AGENT_BROWSER).path


@pytest.fixture
def chromium(agent_browser, home, monkeypatch):
    script = confined(home / "browser")
    monkeypatch.setenv(catalog.AGENT_BROWSER.variable, agent_browser)
    return script


@pytest.fixture
def site():
    with contextlib.closing(Site(lambda path, _: PAGES.get(path, (404, {}, "<title>Gone</title>Gone")))) as site:
        yield site
