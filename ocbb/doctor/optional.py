"""The outside programs and keys that some features need, and how to get each."""

import contextlib
import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from ocbb import git, invocation
from ocbb.binaries import locate
from ocbb.binaries.catalog import AGENT_BROWSER
from ocbb.config import Config
from ocbb.errors import OcbbError
from ocbb.features import firecrawl
from ocbb.features.browser import chrome

_OLDEST_GIT = (2, 36)


class Optional(NamedTuple):
    name: str
    family: str
    wanted: bool  # its family is switched on
    available: bool
    detail: str
    remedy: str


def survey(directory: str, settings: Config) -> list[Optional]:
    """It uses no network and starts no browser."""

    def part(name: str, family: str, look: Callable[[], str], remedy: str) -> Optional:
        try:
            available, detail = True, look()
        except (OcbbError, sqlite3.Error) as error:
            available, detail = False, str(error).removesuffix(remedy).strip()
        return Optional(name, family, settings.family_on(family), available, detail, remedy)

    return [
        part("Chrome or Chromium", "browser", lambda: chrome.find(settings.browser_path), chrome.REMEDY),
        part("agent-browser", "browser", _agent_browser, "Run `ocbb bin install agent-browser`."),
        part("Firecrawl key", "firecrawl", _key, f"Set {firecrawl.KEY} to a key from your Firecrawl account."),
        part("SQLite FTS5", "memory", _fts5, "Install ocbb with a Python whose SQLite has FTS5."),
        part("git", "worktrees", lambda: _git(directory), "Install git {}.{} or newer.".format(*_OLDEST_GIT)),
    ]


def _agent_browser() -> str:
    if not (found := locate.find(AGENT_BROWSER)):
        raise OcbbError("Not downloaded yet; the first use does that.")
    return f"{found.version}, {found.path}"


def _key() -> str:
    if not firecrawl.has_key():
        raise OcbbError("Not set, so the tools are not offered.")
    return "set"


def _fts5() -> str:
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
    return sqlite3.sqlite_version


def _git(directory: str) -> str:
    version = git.output(invocation.abspath(directory), ["version"]).split()[2]
    if tuple(map(int, version.split(".")[:2])) < _OLDEST_GIT:
        raise OcbbError(f"{version} is too old.")
    return version
