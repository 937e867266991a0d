"""Which directories the MCP server works in: the one that it was given, the client's roots, or where it started."""

import os
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ocbb import git, invocation
from ocbb.errors import OcbbError
from ocbb.workspace import contains


class Directories(NamedTuple):
    workspace: str  # relative paths start here
    reachable: tuple[str, ...] = ()  # further directories whose files may be named


def choose(started_in: str, root_uris: Sequence[str]) -> Directories:
    """Choose the directories. The client's roots count before the working one, which some leave at `/` or the home."""
    roots = [path for uri in root_uris if (path := _local_directory(uri))]
    if root_uris and not roots:
        raise OcbbError("None of the client's roots is a directory here. Start `ocbb mcp` with --directory PROJECT.")
    candidates = roots or [os.path.realpath(started_in)]
    usable = tuple(path for path in candidates if not _is_too_broad(path))
    if not usable:
        raise OcbbError(
            f"ocbb will not take all of {candidates[0]} as its workspace. "
            "Open a project in the client, or start `ocbb mcp` with --directory PROJECT."
        )
    started_in = os.path.realpath(started_in)
    return Directories(started_in if any(contains(root, started_in) for root in usable) else usable[0], usable)


def of_sandbox(places: Sequence[str]) -> Directories:
    """Choose the directories for Codex, which names its working directory and its writable ones, but no roots.

    Its own tools read anywhere, so the whole checkout can be reached. Its sandbox decides what may be written.
    """
    working, *writable = [_local_directory(place) or place for place in places]
    workspace = choose(working, []).workspace
    others = [git.top(workspace), *map(os.path.realpath, writable)]
    return Directories(workspace, tuple(path for path in others if not _is_too_broad(path)))


def _local_directory(uri: str) -> str | None:
    parts = urlsplit(uri)
    if parts.scheme != "file" or parts.netloc not in ("", "localhost"):
        return None
    path = url2pathname(parts.path)
    return os.path.realpath(path) if os.path.isdir(path) else None


def _is_too_broad(directory: str) -> bool:
    """Whether it is a file system's root, a home directory, or above the user's own."""
    parent = os.path.dirname(directory)
    return parent in (directory, "/home", "/Users") or contains(directory, os.path.realpath(invocation.home()))
