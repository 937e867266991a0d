"""The servers that ocbb started, each recorded in a private file, and the proof that a process is still one of them."""

import contextlib
import os
from collections.abc import Iterator

import msgspec
import psutil

from ocbb import dirs
from ocbb.errors import OcbbError

# Each server is started with a random value in this variable. A process that merely got the same id has not got it.
MARK = "OCBB_SERVER_MARK"
MANAGED = "up"
USER = "opencode"
_VERSION = 1


class ServerRecord(msgspec.Struct, frozen=True, kw_only=True):
    """The stored facts about one server. `opencode` is its version, and `mark` the value of its MARK variable."""

    version: int = _VERSION
    mark: str
    pid: int
    url: str
    password: str
    opencode: str
    directory: str
    web_pid: int = 0
    web_url: str = ""

    def process(self, pid: int | None = None) -> psutil.Process | None:
        """Return the server's process, or another started with it, if it is still the one that ocbb started."""
        with contextlib.suppress(psutil.Error, ValueError):
            found = psutil.Process(self.pid if pid is None else pid)
            if found.environ().get(MARK) == self.mark:
                return found
        return None


def directory() -> str:
    """Return where the records are kept. It is not the cache, as clearing that must not lose a running server."""
    return os.path.join(dirs.data(), "servers")


def location(name: str) -> str:
    os.makedirs(directory(), mode=0o700, exist_ok=True)
    return os.path.join(directory(), name)


def save(name: str, record: ServerRecord) -> None:
    dirs.write_private(location(f"{name}.json"), msgspec.json.encode(record))


def load(name: str) -> ServerRecord | None:
    path = os.path.join(directory(), f"{name}.json")
    try:
        with open(path, "rb") as file:
            record = msgspec.json.decode(file.read(), type=ServerRecord)
    except FileNotFoundError:
        return None
    except msgspec.DecodeError as error:
        raise OcbbError(f"{path} is damaged ({error}). Stop that server yourself, and delete the file.") from error
    if record.version != _VERSION:
        raise OcbbError(f"{path} was written by another version of ocbb. Run `ocbb down` with that version.")
    return record


def forget(name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(os.path.join(directory(), f"{name}.json"))


def private_servers() -> Iterator[ServerRecord]:
    """Yield the servers that other `ocbb thread` commands are using now. The records of dead ones are removed."""
    for file in sorted(os.listdir(directory())) if os.path.isdir(directory()) else ():
        name, extension = os.path.splitext(file)
        if extension == ".json" and name != MANAGED and (record := load(name)):
            if record.process():
                yield record
            else:
                forget(name)
