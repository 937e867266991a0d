"""The lines that a search selects in each file, after -v, -m and the filters on files."""

import functools
import itertools
import os
from collections.abc import Collection, Sequence

from ocbb.core.context import Context
from ocbb.hashline.document import Document
from ocbb.search import scope as scopes
from ocbb.search.finder import Matches
from ocbb.search.query import Query
from ocbb.search.ripgrep import Hits
from ocbb.tools import hit_files, searching
from ocbb.tools.shell_grep import ShellGrepArguments
from ocbb.tools.shell_grep.files import FileFilter

_EVERY_LINE = Query("^")


class Selection:
    """One search of the files, whose results are worked out when they are first asked for."""

    def __init__(self, arguments: ShellGrepArguments, context: Context, query: Query, files: FileFilter) -> None:
        self._arguments, self._context, self._query, self._files = arguments, context, query, files
        self.finder = searching.finder(context, has_no_ignore=True)
        scope = searching.scope(context, arguments.paths, files.globs, contents=True)
        self.scope = scope._replace(no_ignore=arguments.no_ignore)

    @functools.cached_property
    def counts(self) -> dict[str, int]:
        """The number of selected lines in each file that has any, sorted by name."""
        counts = self._matches.counts
        if self._arguments.invert_match:
            counts = {name: total - counts.get(name, 0) for name, total in self._lengths.items()}
        if self._arguments.max_count is not None:
            counts = {name: min(count, self._arguments.max_count) for name, count in counts.items()}
        return {name: counts[name] for name in self._admitted(list(counts)) if counts[name] > 0}

    def names(self) -> list[str]:
        """Return the names of all the files that the search covers."""
        return self._admitted(self.finder.files(self.scope))

    def names_without_match(self) -> list[str]:
        """Return the names of the text files in which no line is selected."""
        absolute = self._context.workspace.absolute
        others = (name for name in self.names() if name not in self.counts)
        return [name for name in others if name in self._lengths or not os.path.getsize(absolute(name))]

    def hits(self, names: Collection[str]) -> dict[str, Hits | None]:
        """Return the matching lines of some files."""
        known = self._matches.hits
        missing = [name for name in names if name in self._matches.counts and name not in known]
        found = known | (self.finder.ripgrep.hits(self._query, missing) if missing else {})
        return {name: found.get(name) for name in names}

    def lines(self, name: str, part: slice, hits: Hits | None, document: Document | None = None) -> dict[int, int]:
        """Return a part of a file's selected lines, as the byte offset of the first match by line number.

        They are those of `document`, if that is given.
        """
        hits = hit_files.hits_as_shown(self.finder.ripgrep, self._query, name, hits, document)
        part = slice(part.start, min(part.stop, self.counts[name]))
        if not self._arguments.invert_match:
            return dict(hits.take(part)) if hits else {}
        matching = dict(hits.take(slice(None))) if hits else {}
        others = (line for line in range(1, self._lengths[name] + 1) if line not in matching)
        return dict.fromkeys(itertools.islice(others, part.start, part.stop), 0)

    @functools.cached_property
    def _matches(self) -> Matches:
        return self.finder.matches(self._query, self.scope)

    @functools.cached_property
    def _lengths(self) -> dict[str, int]:
        """The number of lines in each text file that is not empty."""
        return self.finder.matches(_EVERY_LINE, self.scope).counts

    def _admitted(self, names: Sequence[str]) -> list[str]:
        if not self._files.narrows:
            return list(names)
        workspace = self._context.workspace
        paths = scopes.spelled(workspace, self._arguments.paths) or ["."]
        starts = [workspace.name(workspace.resolve(path)) for path in paths]
        return [name for name in names if self._files.admits(name, starts)]
