"""Where ocbb and OpenCode keep their files."""

import os
import sys
from collections.abc import Callable
from typing import TypeVar

import platformdirs

from ocbb import invocation

_T = TypeVar("_T")


def cache() -> str:
    """Return the directory for what can be made again, such as downloaded programs."""
    usual = _for_caller(platformdirs.user_cache_dir("ocbb", False), "XDG_CACHE_HOME", ".cache", "Library/Caches")
    return invocation.abspath(invocation.environ().get("OCBB_CACHE_DIR") or usual)


def data() -> str:
    """Return the directory for what cannot be made again, such as the install ledger."""
    own = platformdirs.user_data_dir("ocbb", False)
    usual = _for_caller(own, "XDG_DATA_HOME", ".local/share", "Library/Application Support")
    return invocation.abspath(invocation.environ().get("OCBB_DATA_DIR") or usual)


def logs() -> str:
    """Return the directory of this process's log, which is the same whoever the caller is."""
    with invocation.acting_for(None):
        return invocation.abspath(invocation.environ().get("OCBB_LOG_DIR") or platformdirs.user_log_dir("ocbb", False))


def _for_caller(own: str, variable: str, on_linux: str, on_macos: str) -> str:
    """Turn platformdirs's answer for this process into the caller's, since it can read only `os.environ`."""
    if not invocation.is_remote() or sys.platform == "win32":  # where it asks the system, not the environment
        return own
    base = invocation.environ().get(variable, "").strip()
    if not os.path.isabs(base):
        base = os.path.join(invocation.home(), on_macos if sys.platform == "darwin" else on_linux)
    return os.path.join(base, "ocbb")


def private(name: str) -> str:
    """Return a directory in the cache that only this user can read, created if need be."""
    path = os.path.join(cache(), name)
    if not os.path.isdir(path):
        os.makedirs(path, mode=0o700, exist_ok=True)
    return path


def private_opener(path: str, flags: int) -> int:
    """Open a file so that only this user can read it. Pass this to `open` as its `opener`."""
    return os.open(path, flags, 0o600)


def write_private(path: str, data: bytes) -> None:
    """Replace one of ocbb's own files: whole or not at all, and for this user only."""
    staged = f"{path}.{os.urandom(8).hex()}"
    with open(staged, "wb", opener=private_opener) as file:
        file.write(data)
    once_closed(os.replace, staged, path)


def may_be_open(error: BaseException) -> bool:
    """Whether an error may come from Windows's refusal to touch a file that another program has open."""
    return sys.platform == "win32" and isinstance(error, PermissionError)


def once_closed(action: Callable[..., _T], *arguments: object) -> _T:
    """Open or rename a file. On Windows, try for half a second, since another program often holds it briefly.

    A reader or a virus scanner keeps a file from being renamed, and a rename keeps it from being opened.
    """
    try:
        return action(*arguments)
    except OSError as error:
        if not may_be_open(error):
            raise
        import tenacity

        wait, stop = tenacity.wait_fixed(0.05), tenacity.stop_after_attempt(10)
        retrying = tenacity.Retrying(retry=tenacity.retry_if_exception(may_be_open), wait=wait, stop=stop, reraise=True)
        return retrying(action, *arguments)


def xdg_config() -> str:
    """Return the XDG config directory, which OpenCode and git use on every platform, unlike platformdirs."""
    return invocation.environ().get("XDG_CONFIG_HOME") or os.path.join(invocation.home(), ".config")


def opencode_config() -> str:
    return invocation.environ().get("OPENCODE_CONFIG_DIR") or os.path.join(xdg_config(), "opencode")


def offline() -> bool:
    """Whether the user has told ocbb to fetch nothing."""
    return invocation.environ().get("OCBB_OFFLINE", "").lower() not in ("", "0", "false", "no")


def ancestors(directory: str) -> list[str]:
    """List the directory, then each one above it."""
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found
