"""Ripgrep's options about which files to search: -t, -T, --max-depth and --no-hidden."""

import fnmatch
import os
from collections.abc import Sequence

from ocbb import process
from ocbb.binaries import catalog, locate
from ocbb.errors import OcbbError
from ocbb.tools import grep
from ocbb.tools.shell_grep import ShellGrepArguments


class FileFilter:
    """The `globs` that a search starts from, and the tests on its files that globs cannot express."""

    def __init__(self, arguments: ShellGrepArguments) -> None:
        self._arguments = arguments
        self.globs = tuple(filter(None, grep.listed(arguments.include)))
        known = _types() if arguments.type or arguments.type_not else {}
        wanted, self._unwanted = _globs_of(arguments.type, known), _globs_of(arguments.type_not, known)
        # As in ripgrep, a file that -g selects is searched whatever its type.
        if any(not glob.startswith("!") for glob in self.globs):
            self._unwanted = []
        else:
            self.globs += tuple(f"**/{glob}" if "*" not in glob else glob for glob in wanted)

    @property
    def narrows(self) -> bool:
        """Whether `admits` can reject a file that the globs let through."""
        return bool(self._unwanted) or self._arguments.no_hidden or self._arguments.max_depth is not None

    def admits(self, name: str, starts: Sequence[str]) -> bool:
        """Whether to search a file. `starts` has the names of the paths that were given."""
        if name in starts:
            return True
        if any(fnmatch.fnmatchcase(os.path.basename(name), glob) for glob in self._unwanted):
            return False
        prefixes = (start.rstrip("/") + "/" if start else "" for start in starts)
        routes = [name.removeprefix(prefix).split("/") for prefix in prefixes if name.startswith(prefix)]
        return not routes or any(map(self._admits_route, routes))

    def _admits_route(self, parts: list[str]) -> bool:
        depth = self._arguments.max_depth
        is_too_deep = depth is not None and len(parts) > depth
        return not is_too_deep and not (self._arguments.no_hidden and any(part.startswith(".") for part in parts))


def _types() -> dict[str, list[str]]:
    """Ask ripgrep for its file types, and return the globs of each."""
    done = process.run([locate.require(catalog.RG).path, "--no-config", "--type-list"], seconds=20)
    if done.code:
        raise OcbbError(f"ripgrep could not list its file types: {done.complaint}")
    rows = (line.partition(": ") for line in done.out.decode().splitlines())
    return {name: globs.split(", ") for name, _, globs in rows}


def _globs_of(types: Sequence[str], known: dict[str, list[str]]) -> list[str]:
    for name in types:
        if name not in known:
            import difflib

            close = [other for other, globs in known.items() if f"*.{name}" in globs]
            close = close or difflib.get_close_matches(name, known)
            advice = f"Try {' or '.join(close)}, or" if close else "Use"
            raise OcbbError(f"ripgrep has no file type {name!r}. {advice} a glob: -g '*.{name}'.")
    return [glob for name in types for glob in known[name]]
