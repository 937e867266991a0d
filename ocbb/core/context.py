"""What a tool is given for one call, and what it gives back."""

import abc
import functools
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from ocbb.core.access import Access
from ocbb.invocation import Invocation
from ocbb.process import Cancel
from ocbb.workspace import Workspace

if TYPE_CHECKING:
    from ocbb.config import Config
    from ocbb.core.host import Caller, HostApi
    from ocbb.core.sharing import Link
    from ocbb.hashline.record import Record
    from ocbb.hashline.writer import Change
    from ocbb.search.index.index import Index


class Part(Protocol):
    """Something that a feature keeps running between calls, such as language servers."""

    def __init__(self, project: "Project") -> None: ...
    def close(self) -> None: ...


class AfterWriteHook(abc.ABC):
    """A part that adds to the reply of every tool that wrote files, as language servers add their new errors."""

    @abc.abstractmethod
    def after_write(self, result: "Result", context: "Context", changes: "Sequence[Change]") -> "Result":
        """Return the reply with this hook's additions. The files are already written, so this must not raise."""


P = TypeVar("P", bound=Part)


class Project:
    """What lasts from call to call in one workspace.

    The config and the parts depend on the environment, so callers whose environments differ never share a project.
    """

    def __init__(self, directory: str, index: "Index | None" = None, *, tools_only: bool = False) -> None:
        self.workspace = Workspace(directory)
        self.index = index
        self.link: Link | None = None  # to the shared service, if this project may use one
        self.tools_only = tools_only  # whether the plugin was installed with --tools-only
        self._parts: dict[type, Any] = {}
        self._lock = threading.Lock()

    def part(self, kind: type[P]) -> P:
        """Return this project's one instance of `kind`, made on first use and closed with the project.

        A part must not ask for another one while it is being made.
        """
        with self._lock:
            if kind not in self._parts:
                self._parts[kind] = kind(self)
            found: P = self._parts[kind]
        return found

    def after_write_hooks(self) -> list[AfterWriteHook]:
        """Return the parts that want to hear of writes. A feature that was never used has none, and is not loaded."""
        with self._lock:
            return [part for part in self._parts.values() if isinstance(part, AfterWriteHook)]

    def files_changed(self, names: Sequence[str] | None) -> None:
        """Tell the index, wherever it is, of files that were written. None means that any file may have been."""
        if self.index and names is None:
            self.index.invalidate()
        elif self.index and names:
            self.index.changed(names)
        if self.link:
            self.link.files_changed(names)

    def close(self) -> None:
        for part in filter(None, [*self._parts.values(), self.index, self.link]):
            part.close()
        if "record" in vars(self):
            self.record.settle()

    @functools.cached_property
    def settings(self) -> "tuple[Config, list[str]]":
        """The config, and what was wrong in its files."""
        from ocbb import config
        from ocbb.config.tools_only import narrow

        loaded, problems = config.load(self.workspace.root)
        return narrow(loaded) if self.tools_only else loaded, problems

    @property
    def config(self) -> "Config":
        """The settings, which are read once and cannot be replaced."""
        return self.settings[0]

    @functools.cached_property
    def record(self) -> "Record":
        from ocbb.hashline.record import Record

        return Record()


class Context(NamedTuple):
    """Everything that a tool is given for one call, besides its arguments."""

    project: Project
    access: Access
    cancel: Cancel
    # Runs the user's formatters on a file that was just written, and returns what went wrong.
    format: Callable[[str], list[str]] | None = None
    # These two are set only inside a host.
    host: "HostApi | None" = None
    caller: "Caller | None" = None
    # The directory and environment that the tool runs with. Without it, those in force stay in force.
    invocation: Invocation | None = None
    # Whether the reply goes to a model, through the plugin or MCP. A model pays for it again with every later request.
    for_model: bool = False
    # Set only in the shared service: asks the caller's process whether the project's code may run.
    is_trusted: Callable[[], bool] | None = None

    @property
    def workspace(self) -> Workspace:
        return self.project.workspace


class Image(NamedTuple):
    mime: str
    data: bytes

    @property
    def base64(self) -> str:
        import base64

        return base64.b64encode(self.data).decode()


class Result(NamedTuple):
    """A tool's reply: `text` for the model or the terminal, and the same facts as `data` for `--json`."""

    text: str
    data: Mapping[str, Any]
    found: bool = True  # false for a search with no matches, which exits with 1 in a shell
    warnings: Sequence[str] = ()
    changes: "Sequence[Change]" = ()
    images: Sequence[Image] = ()  # shown to the model
    footer: str = ""  # the last lines of `text`, if they are about the results and not results themselves

    def with_footer(self, *lines: str) -> "Result":
        """Return the result with more lines at its end, which a shell keeps out of a pipe."""
        added = "".join(f"\n{line}" for line in lines)
        return self._replace(text=self.text + added, footer=self.footer + added)

    @property
    def full_text(self) -> str:
        return "\n".join([self.text, *(f"Warning: {warning}" for warning in self.warnings)])
