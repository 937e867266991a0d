"""Where ocbb and OpenCode keep their files."""

import os

import platformdirs

from ocbb import invocation


def cache() -> str:
    return invocation.abspath(invocation.environ().get("OCBB_CACHE_DIR") or platformdirs.user_cache_dir("ocbb", False))


def data() -> str:
    """For what, unlike a cache, cannot be made again."""
    return invocation.abspath(invocation.environ().get("OCBB_DATA_DIR") or platformdirs.user_data_dir("ocbb", False))


def logs() -> str:
    return invocation.abspath(invocation.environ().get("OCBB_LOG_DIR") or platformdirs.user_log_dir("ocbb", False))


def private(name: str) -> str:
    """A directory in the cache that only this user can read, created if need be."""
    path = os.path.join(cache(), name)
    if not os.path.isdir(path):
        os.makedirs(path, mode=0o700, exist_ok=True)
    return path


def private_opener(path: str, flags: int) -> int:
    """For `open`: a file that only this user can read."""
    return os.open(path, flags, 0o600)


def write_private(path: str, data: bytes) -> None:
    """Replace one of ocbb's own files: whole or not at all, and for this user only."""
    staged = f"{path}.{os.urandom(8).hex()}"
    with open(staged, "wb", opener=private_opener) as file:
        file.write(data)
    os.replace(staged, path)


def xdg_config() -> str:
    """OpenCode and git use this on every platform, unlike platformdirs."""
    return invocation.environ().get("XDG_CONFIG_HOME") or os.path.join(invocation.home(), ".config")


def opencode_config() -> str:
    return invocation.environ().get("OPENCODE_CONFIG_DIR") or os.path.join(xdg_config(), "opencode")


def offline() -> bool:
    """Whether the user has told ocbb to fetch nothing."""
    return invocation.environ().get("OCBB_OFFLINE", "").lower() not in ("", "0", "false", "no")


def ancestors(directory: str) -> list[str]:
    """The directory, then each one above it."""
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found
