"""The interface between the installer and a host. A host subclasses `InstallScope` to say where it keeps each thing."""

import abc
import os
from collections.abc import Collection, Mapping
from typing import ClassVar, NamedTuple, Self

from ocbb import invocation
from ocbb.errors import OcbbError
from ocbb.install.ledger import Kind, Ledger
from ocbb.install.slots import Erasable, Slot

# False is the global config, True the working directory, and a path that project.
Where = bool | str | os.PathLike[str]


class Companion(NamedTuple):
    """A setting that a newly created file makes necessary, and that is removed with that file."""

    slot: Slot
    content: bytes
    note: str


class ForeignItem(NamedTuple):
    """An item that another installer put there. `traces` are its blocks and records, which go if ocbb takes it over."""

    owner: str
    path: str
    traces: list[Erasable]


class InstallScope(abc.ABC):
    """One place that things are installed in: a host's global config, or its files in one project."""

    host: ClassVar[str]  # the host's name, for messages
    reserved_names: ClassVar[Mapping[Kind, Collection[str]]] = {}

    def __init__(self, root: str, *, project: bool) -> None:
        self.root, self.project = root, project

    @classmethod
    def of(cls, where: Where) -> Self:
        if where is False:
            return cls(invocation.abspath(cls.global_root()), project=False)
        root = invocation.cwd() if where is True else os.path.realpath(where)
        if not os.path.isdir(root):
            raise OcbbError(f"The project {root} is not a directory.")
        return cls(root, project=True)

    @classmethod
    @abc.abstractmethod
    def global_root(cls) -> str:
        """Return the directory of the host's global config."""

    @property
    @abc.abstractmethod
    def config(self) -> str:
        """The host's own directory in this scope. The ledger and the backups are kept there."""

    @abc.abstractmethod
    def locate(self, kind: Kind, name: str, part: str) -> Slot:
        """Return the slot in which one part of an item is stored, or would be."""

    @abc.abstractmethod
    def present(self, kind: Kind) -> dict[str, str]:
        """Return the name and file of each item of this kind, whoever put it there."""

    def foreign(self, kind: Kind) -> dict[str, ForeignItem]:
        """Return the items of this kind that another installer has marked as its own, by name."""
        return {}

    def needed_companion(self, kind: Kind) -> Companion | None:
        """Return what else must be set when an item of this kind gets a new file."""
        return None

    def recorded_companion(self, kind: Kind, ledger: Ledger) -> Slot | None:
        """Return the slot of the companion to erase when the file for this kind is deleted."""
        return None

    @property
    def skills(self) -> str:
        return os.path.join(self.config, "skills")

    @property
    def ledger(self) -> str:
        return os.path.join(self.config, "ocbb-ledger.json")

    @property
    def backups(self) -> str:
        return os.path.join(self.config, "ocbb-backups")

    @property
    def label(self) -> str:
        return "project" if self.project else "global"

    def relative(self, path: str) -> str:
        """Return a path as the ledger records it: relative to the root, with forward slashes."""
        return os.path.relpath(path, self.root).replace(os.sep, "/")
