import contextlib
import os
import shutil
import signal
import sys

import psutil
import pytest

from ocbb.binaries import catalog, locate
from tests.support import services
from tests.support.opencode import wait_for
from tests.support.tools import Box, git

# What the tests that install things need from the real user: pip's and npm's settings.
REAL_ENVIRONMENT = dict(os.environ)
_SERVICES = ("FIRECRAWL_", "EXA_", "TAVILY_", "CONTEXT7_")
# A background job ignores Ctrl-C, and under nohup a hang-up. The programs under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.platform != "win32":
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture(scope="session")
def binaries():
    return {program.variable: locate.require(program).path for program in catalog.PROGRAMS.values()}


@pytest.fixture
def real_environment():
    return dict(REAL_ENVIRONMENT)


@pytest.fixture(autouse=True)
def home(binaries, tmp_path_factory, monkeypatch):
    """Each test has its own home, cache and log, the real binaries, no way to download, and no shared service."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.upper().startswith(("XDG_", "OCBB_", "OPENCODE_", "NPM_CONFIG_", "GIT_CONFIG", *_SERVICES)):
            monkeypatch.delenv(name)
    places = {"HOME": home, "OCBB_CACHE_DIR": home / "cache", "OCBB_LOG_DIR": home / "logs"}
    if sys.platform == "win32":  # where the system, and not HOME, says where the usual directories are
        places |= {"USERPROFILE": home, "APPDATA": home / "AppData", "OCBB_DATA_DIR": home / "data"}
    for name, value in {**binaries, **places, "OCBB_OFFLINE": "1", "OCBB_SERVICE": "0"}.items():
        monkeypatch.setenv(name, str(value))
    return home


@pytest.fixture
def shared_service(home, monkeypatch):
    """Lets the test's processes start shared services, and stops those afterwards."""
    monkeypatch.delenv("OCBB_SERVICE")
    yield
    services.stop_all(home)


@pytest.fixture
def box(tmp_path):
    (tmp_path / "project").mkdir()
    return Box(tmp_path / "project")


@pytest.fixture
def repo(box):
    if sys.platform == "win32" and not shutil.which("git"):
        # Wine has no git. This much of a repository makes ripgrep follow its ignore rules.
        box.write(".git/HEAD", "ref: refs/heads/main\n")
    else:
        git(box.root, "init", "-q", "-b", "main")
    return box


@pytest.fixture
def slow_search(binaries, tmp_path, monkeypatch):
    """Makes every search hang. Call the result with a process's id to wait for the search that it starts."""
    for variable, real in binaries.items():
        script = tmp_path / variable
        script.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec "{real}" "$1"\nexec sleep 100\n')
        script.chmod(0o755)
        monkeypatch.setenv(variable, str(script))

    def running(pid):
        with contextlib.suppress(psutil.NoSuchProcess):
            return next(
                (child for child in psutil.Process(pid).children(recursive=True) if child.name() == "sleep"), None
            )

    return lambda pid: wait_for(lambda: running(pid))
