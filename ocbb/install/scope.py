"""The two places that things are installed in: the user's OpenCode config, and a project."""

import os
from typing import NamedTuple

from ocbb import dirs, invocation
from ocbb.errors import OcbbError

# False is the global config, True the working directory, and a path that project.
Where = bool | str | os.PathLike[str]


class Scope(NamedTuple):
    """`root` holds AGENTS.md and opencode.json. `config` holds plugins, skills, the ledger and backups."""

    root: str
    project: bool

    @classmethod
    def of(cls, where: Where) -> "Scope":
        if where is False:
            return cls(invocation.abspath(dirs.opencode_config()), False)
        root = invocation.cwd() if where is True else os.path.realpath(where)
        if not os.path.isdir(root):
            raise OcbbError(f"The project {root} is not a directory.")
        return cls(root, True)

    @property
    def label(self) -> str:
        return "project" if self.project else "global"

    @property
    def config(self) -> str:
        return os.path.join(self.root, ".opencode") if self.project else self.root

    @property
    def ledger(self) -> str:
        return os.path.join(self.config, "ocbb-ledger.json")

    def relative(self, path: str) -> str:
        return os.path.relpath(path, self.root).replace(os.sep, "/")
