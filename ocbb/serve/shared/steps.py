"""The service's side of a link: it runs the steps of a worker's or an MCP server's tool calls."""

import copy
import functools
import pickle
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from ocbb import invocation
from ocbb.config import Config
from ocbb.core.access import Access, Shell
from ocbb.core.context import Context
from ocbb.errors import OcbbError, explain
from ocbb.hashline import style
from ocbb.hashline.record import Record
from ocbb.serve.shared.call import Call
from ocbb.serve.shared.projects import Projects
from ocbb.workspace import Workspace, contains

if TYPE_CHECKING:
    from ocbb.hashline.writer import Change


class Session:
    """One linked process. It has its own record, because an edit is judged by what its own session was shown."""

    def __init__(self, projects: Projects, caller: invocation.Invocation, root: str, settings: Config) -> None:
        self._projects = projects
        self._caller = caller
        self._settings = settings
        self._record = Record()
        with invocation.acting_for(caller):
            self._key = projects.key(root, settings)

    def run(self, call: Call, work: bytes, row_style: style.Style, flags: dict[str, bool]) -> tuple[bool, bytes | str]:
        """Run a pickled step. Return whether it succeeded, and its pickled result or else the error's message."""
        caller = self._caller._replace(in_shell=flags["in_shell"])
        with invocation.acting_for(caller), self._projects.use(self._key, (self._settings, [])) as shared:
            project = copy.copy(shared)  # the copy has the same index and parts
            project.record = self._record
            workspace = project.workspace
            access: Access = _CallersAccess(workspace, call)
            if flags["has_shell"]:
                access = _CallersShell(workspace, write_outside=False)
            is_trusted = functools.cache(lambda: bool(_ask(call, "is_trusted")))
            context = Context(project, access, call.cancel, for_model=flags["for_model"], is_trusted=is_trusted)
            step, argument = pickle.loads(work)
            try:
                with style.using(row_style):
                    return True, pickle.dumps(step(argument, context))
            except (OcbbError, OSError) as error:
                return False, explain(error)

    def files_changed(self, names: Sequence[str] | None) -> None:
        for project in self._projects.all():
            if project.workspace.root == self._key.root:
                project.files_changed(names)

    def take_views(self) -> bytes:
        """Return, pickled, the lines that this session was shown since it last asked."""
        with invocation.acting_for(self._caller):
            return pickle.dumps(self._record.take_own_views())


class _CallersAccess:
    """Passes each check on to the caller's process, which holds the rules and can ask the user."""

    def __init__(self, workspace: Workspace, call: Call) -> None:
        self._workspace = workspace
        self._call = call

    def reach(self, path: str, *, write: bool) -> None:
        if write:
            raise OcbbError(_NO_WRITES)
        if not contains(self._workspace.root, path):  # every kind of caller may reach its own workspace
            _ask(self._call, "reach", path)

    def read(self, paths: Sequence[str]) -> None:
        _ask(self._call, "read", list(paths))

    def search(self) -> Callable[[str], bool]:
        return _withheld_test(_ask(self._call, "search"))

    def search_asks(self) -> bool:
        return True

    def edit(self, changes: "Sequence[Change]") -> None:
        raise OcbbError(_NO_WRITES)

    def web(self, permission: Literal["webfetch", "websearch"], subject: str) -> None:
        raise OcbbError("The shared service does not use the web.")


class _CallersShell(Shell):
    """The access of a user at a shell, less the right to write."""

    def edit(self, changes: "Sequence[Change]") -> None:
        raise OcbbError(_NO_WRITES)


_NO_WRITES = "The shared service writes no files."


def _ask(call: Call, *question: object) -> Any:
    """Return the caller's answer, or raise its refusal."""
    is_granted, value = call.ask(question)
    if not is_granted:
        raise OcbbError(value)
    return value


@functools.lru_cache(maxsize=32)
def _withheld_test(pickled: bytes) -> Callable[[str], bool]:
    """Unpickle a test for withheld names. It is nearly always the same one, whose verdicts the index remembers."""
    test: Callable[[str], bool] = pickle.loads(pickled)
    return test
