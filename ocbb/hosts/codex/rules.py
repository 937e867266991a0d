"""Codex's sandbox, applied to an MCP server, which runs outside it.

Codex sends the permission profile that is in force with each call to a server that asks for it.
"""

import dataclasses
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from ocbb import dirs, invocation
from ocbb.errors import OcbbError
from ocbb.hosts.clients.rules import Rules, setting
from ocbb.workspace import contains

SANDBOX_STATE = "codex/sandbox-state-meta"  # the name of the server's capability, and of the key in a call's `_meta`
_STRICTNESS = {"read": 0, "write": 1, "deny": 2}  # which of two entries for one path wins
# These are read-only at the top of a writable root, unless they have an entry. A named profile does not list them.
_PROTECTED = (".agents", ".aws", ".codex", ".git")
_OWN_TOOL = "Use apply_patch, which can ask the user."


class Entry(NamedTuple):
    path: str
    access: str


@dataclasses.dataclass(frozen=True)
class SandboxRules(Rules):
    """The entry for the nearest directory above a file decides, unless a glob denies the file."""

    entries: tuple[Entry, ...]
    denied_globs: tuple[str, ...]

    def against_reading(self, path: str) -> str | None:
        return "Codex's sandbox denies it." if self._access(path) == "deny" else None

    def against_writing(self, path: str, *, creates: bool) -> str | None:
        return None if self._access(path) == "write" else f"it is read-only in Codex's sandbox. {_OWN_TOOL}"

    def _access(self, path: str) -> str:
        if self.denied_globs:
            from wcmatch import glob

            flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE
            if any(glob.globmatch(each, self.denied_globs, flags=flags) for each in dirs.ancestors(path)):
                return "deny"
        above = [entry for entry in self.entries if not entry.path or contains(entry.path, path)]
        nearest = max(above, key=lambda entry: (len(entry.path), _STRICTNESS[entry.access]), default=None)
        if not nearest:
            return "deny"
        first_name = path[len(nearest.path) :].lstrip(os.sep).partition(os.sep)[0]
        return "read" if nearest.access == "write" and first_name.lower() in _PROTECTED else nearest.access


@dataclasses.dataclass(frozen=True)
class UnknownSandbox(Rules):
    def against_writing(self, path: str, *, creates: bool) -> str | None:
        return f"this Codex does not say what its sandbox allows. {_OWN_TOOL}"


def load(directory: str, call_meta: Mapping[str, Any]) -> Rules:
    """Return the rules that came with a call."""
    profile = setting(call_meta.get(SANDBOX_STATE) or {}, "permissionProfile")
    return of_profile(profile, directory) if isinstance(profile, Mapping) else UnknownSandbox()


def of_profile(profile: Mapping[str, Any], directory: str) -> Rules:
    """Return the rules of a permission profile, for a Codex that works in this directory."""
    # An external sandbox is one around all of Codex, and so around this server too.
    if profile.get("type") in ("disabled", "external") or setting(profile, "file_system.type") == "unrestricted":
        return Rules()
    entries, globs = [], []
    for entry in setting(profile, "file_system.entries") or []:
        access = entry["access"] if entry.get("access") in _STRICTNESS else "deny"
        if setting(entry, "path.type") == "glob_pattern":
            if access == "deny":
                globs.append(os.path.join(directory, entry["path"]["pattern"]))
        elif (path := _path_of(entry["path"], directory)) is not None:
            entries.append(Entry(path and os.path.realpath(path), access))
        elif access == "deny" and setting(entry, "path.value.kind") != "tmpdir":  # which names nothing without TMPDIR
            raise OcbbError(f"ocbb does not understand {entry['path']} in Codex's sandbox. Use your own tools.")
    return SandboxRules(tuple(entries), tuple(globs))


def directories(call_meta: Mapping[str, Any]) -> list[str]:
    """Return Codex's working directory, then those that were added for it to write to, as paths or file URIs."""
    state = call_meta.get(SANDBOX_STATE) or {}
    entries = setting(state, "permissionProfile.file_system.entries") or []
    found = [setting(state, "sandboxCwd")]
    found += [setting(entry, "path.path") for entry in entries if entry.get("access") == "write"]
    return [each for each in found if isinstance(each, str)]


def _path_of(place: Mapping[str, Any], directory: str) -> str | None:
    """Return the path that an entry is about: "" for every path, or None for a kind of place that is not known."""
    if place.get("type") == "path":
        return str(place["path"])
    project = os.path.join(directory, setting(place, "value.subpath") or "")
    temporary = invocation.environ().get("TMPDIR") or None
    places = {"root": "", "slash_tmp": "/tmp", "tmpdir": temporary, "project_roots": project}
    return places.get(setting(place, "value.kind"))
