"""The projects that the service keeps, and which callers share one."""

import contextlib
import os
import threading
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import msgspec

from ocbb import config, invocation
from ocbb.config import Config, files
from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.search.index.index import Index

MAX_PROJECTS = 8
# The starts of the names of the variables that decide which files are searched, and by which program.
_SEARCH_VARIABLES = ("HOME", "XDG_CONFIG_HOME", "GIT_CONFIG", "OCBB_RG", "OCBB_WATCH")
# Those that decide which language servers start and what they see, or where ocbb keeps things. The many others, such
# as a terminal's or a session's id, would give every caller servers of its own.
_TOOLCHAIN_VARIABLES = (
    *("PATH", "LD_", "XDG_DATA_HOME", "XDG_CACHE_HOME", "OCBB_DATA_DIR", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHON"),
    *("PYENV_", "PYRIGHT_", "NODE_", "NVM_BIN", "TSS_", "ESLINT_", "DENO_", "GO", "CGO_", "CARGO", "RUST", "RA_"),
    *("CC", "CXX", "CFLAGS", "CPATH", "CPLUS_", "C_INCLUDE_", "CLANGD_", "PKG_CONFIG", "JAVA_", "JDK_", "CLASSPATH"),
    *("GRADLE_", "MAVEN_", "DOTNET_", "GEM_", "BUNDLE_", "RUBY", "RBENV_", "ASDF_", "MISE_ENV", "SHELLCHECK_"),
)


class ProjectKey(NamedTuple):
    """What two callers must have in common to share a project. They share an index if the first two are equal."""

    root: str
    search_variables: Hashable
    toolchain_variables: Hashable
    settings: bytes


class Projects:
    """A bounded set of projects, one for each directory, config and toolchain. The least recently used goes."""

    def __init__(self) -> None:
        self._projects: dict[ProjectKey, Project] = {}  # from the least to the most recently used
        self._users: Counter[ProjectKey] = Counter()
        self._lock = threading.Lock()

    def key(self, directory: str, settings: Config) -> ProjectKey:
        """Return the key of the current caller's project."""
        variables = _variables(_SEARCH_VARIABLES), _variables(_TOOLCHAIN_VARIABLES)
        return ProjectKey(os.path.realpath(invocation.abspath(directory)), *variables, msgspec.msgpack.encode(settings))

    @contextlib.contextmanager
    def use(self, key: ProjectKey, settings: tuple[Config, list[str]]) -> Iterator[Project]:
        """Lend a project, which is made if need be. It is not closed during the block."""
        with self._lock:
            project = self._projects.pop(key) if key in self._projects else self._open(key, settings)
            self._projects[key] = project
            self._users[key] += 1
            surplus = self._take_surplus()
        if surplus:
            invocation.Thread(target=_close_all, args=(surplus,)).start()  # stopping a language server takes a while
        try:
            yield project
        finally:
            with self._lock:
                self._users[key] -= 1

    def all(self) -> list[Project]:
        with self._lock:
            return list(self._projects.values())

    def close(self) -> None:
        _close_all(self.all())

    def _open(self, key: ProjectKey, settings: tuple[Config, list[str]]) -> Project:
        project = Project(key.root)
        project.settings = settings
        if project.config.index:
            shared = (other.index for known, other in self._projects.items() if known[:2] == key[:2] and other.index)
            project.index = next(shared, None) or Index(key.root)
        return project

    def _take_surplus(self) -> list[Project]:
        """Remove the unused projects that are over the limit, and return them to be closed."""
        excess = len(self._projects) - MAX_PROJECTS
        if excess <= 0:
            return []
        surplus = []
        for key in [key for key in self._projects if not self._users[key]][:excess]:
            del self._users[key]
            project = self._projects.pop(key)
            if any(other.index is project.index for other in self._projects.values()):
                project.index = None
            surplus.append(project)
        return surplus


def current_settings(directory: str) -> tuple[Config, list[str]]:
    """Return the config that holds in a directory now, for the current caller.

    The files are read every time, and parsed only if their text is new: JSON with comments is slow to parse.
    """
    root = os.path.realpath(invocation.abspath(directory))
    try:
        texts = tuple((source, config.read_text(source.path)) for source in files.sources(root))
    except OcbbError:
        return config.load(root)
    return _parsed_settings(root, texts)


@invocation.cached
def _parsed_settings(root: str, _texts: Hashable) -> tuple[Config, list[str]]:
    return config.load(root)


def _variables(prefixes: tuple[str, ...]) -> Hashable:
    return frozenset((name, value) for name, value in invocation.environ().items() if name.startswith(prefixes))


def _close_all(projects: list[Project]) -> None:
    for project in projects:
        project.close()
