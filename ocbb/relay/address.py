"""Where the service for a directory listens."""

import os
import sys

from ocbb import checkouts
from ocbb.relay import rights

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

SWITCH = "OCBB_SERVICE"
FOLDER = "service"  # in ocbb's cache
PACKAGE = os.path.dirname(os.path.dirname(os.path.realpath(__file__)))
_LARGE_PRIME = 2**64 - 59


class Address:
    """The socket of the service for one checkout, one copy of ocbb and one set of rights."""

    def __init__(self, root: str, folder: str, own_rights: bytes) -> None:
        self.root = root
        self.rights = own_rights
        parts = [root, PACKAGE, sys.prefix, sys.version, sys.getfilesystemencoding()]
        self.identity = os.fsencode("\0".join(parts))
        # A home directory may be shared between machines. Two keys with one name do no harm: callers state theirs.
        key = b"\0".join([self.identity, own_rights, os.fsencode(os.uname().nodename)])
        self.path = os.path.join(folder, f"{int.from_bytes(key) % _LARGE_PRIME:016x}.sock")


def of(directory: str, variables: "Mapping[str, str]") -> Address | None:
    """Return the address for a real path, or None if this process may not use a service."""
    if variables.get(SWITCH, "").lower() in ("0", "false", "no", "off"):
        return None
    own_rights, sockets = rights.of(os.getpid()), folder(variables)
    return Address(checkout(directory), sockets, own_rights) if own_rights and sockets else None


def folder(variables: "Mapping[str, str]") -> str | None:
    """Return the directory of the sockets. On Linux it lies in `dirs.cache()`, whose library is slow to import."""
    cache = variables.get("OCBB_CACHE_DIR")
    if not cache:
        base = variables.get("XDG_CACHE_HOME", "").strip()
        cache = os.path.join(base if os.path.isabs(base) else os.path.join(variables.get("HOME", ""), ".cache"), "ocbb")
    return os.path.join(cache, FOLDER) if os.path.isabs(cache) else None


def checkout(directory: str) -> str:
    """Return the checkout that holds a directory, or else the directory itself."""
    return checkouts.nearest(directory) or directory
