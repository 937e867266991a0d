"""Looking into the links and ignored files that a search leaves out, as far as that is cheap.

The look does not depend on the text that is searched for, so later searches can use it again. A protected file is never
opened.
"""

import itertools
import os
import posixpath
import stat
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ocbb.search import content
from ocbb.search.content import CACHES, may_be_text
from ocbb.search.scope import Scope
from ocbb.search.survey import Link, Survey, entries
from ocbb.watch import status

# Ignored files are looked into while that is cheap. Past these limits they count as able to hold hits.
_MOST_ENTRIES = 64
_MOST_BYTES = 256 << 10
# Small files that are ignored one by one are read once and remembered, so there may be more of them.
_MOST_REMEMBERED = 1000
_REMEMBERED_BYTES = 64 << 10
_ALL_REMEMBERED_BYTES = 8 << 20
# Directories that package managers and build tools fill, by their name or by a file that the tool puts in them.
_GENERATED_NAMES = (
    *("node_modules", "bower_components", ".venv", "venv", ".tox", ".nox", ".gradle", ".terraform"),
    *("dist", "coverage", "htmlcov", ".next", ".nuxt", ".svelte-kit", ".turbo"),
)
_GENERATED_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt")

FileText = tuple[int, str]  # a file's kind, and its case-folded text


class Purpose(NamedTuple):
    """All that an inspection depends on, besides the files."""

    scope: Scope
    is_for_names: bool  # as opposed to a search for text
    has_hits: bool


class Omitted(NamedTuple):
    """A link, file or directory that a search leaves out. A directory's name ends in a slash."""

    name: str
    always_matters: bool  # whether it could hold hits whatever the search is for
    texts: list[FileText]  # those of its files that were read


class Inspection(NamedTuple):
    """What may matter among the things that a search leaves out."""

    purpose: Purpose
    links: list[Omitted]
    ignored: list[Omitted]
    stamps: dict[str, status.Stamp]  # of what was looked at and sends no file event
    is_settled: bool  # false if some of that had only just changed, so that a second change might not show

    def is_current(self) -> bool:
        return self.is_settled and all(status.stamp(path) == known for path, known in self.stamps.items())


class _Budget:
    """How much more may be looked into. `assume_hits` is the answer for whatever is too large or too secret."""

    def __init__(self, *, assume_hits: bool) -> None:
        self.assume_hits = assume_hits
        self.entries_left = _MOST_ENTRIES
        self.bytes_left = _MOST_BYTES


class _Look:
    """The findings about one thing that is left out."""

    def __init__(self, budget: _Budget) -> None:
        self.budget = budget
        self.texts: list[FileText] = []
        self.stamps: dict[str, status.Stamp] = {}
        self.too_large: list[str] = []  # the directories with too many entries to list, which make this a sample

    def stamp(self, path: str) -> None:
        """Note a path's stamp. Call this before looking at the path, so that a change meanwhile shows later."""
        self.stamps[path] = status.stamp(path)


class Inspector:
    """Makes one inspection. Each method that ends in `_matters` says whether a thing matters to every search.

    If that depends on a file's text, the method adds the text to the look, and returns false.
    """

    def __init__(self, survey: Survey, purpose: Purpose) -> None:
        self._survey = survey
        self._purpose = purpose
        self._scope = purpose.scope
        self._is_for_names = purpose.is_for_names
        self._contents = survey.ignored_contents
        self._room_to_remember = _ALL_REMEMBERED_BYTES - sum(len(text) for _, text in list(self._contents.values()))
        self._budget = _Budget(assume_hits=True)
        self._stamps: dict[str, status.Stamp] = {}

    def inspect(self, enough: int) -> Inspection:
        """Look at the links, and then at the ignored entries. Each list ends once `enough` of them always matter."""
        started = time.time_ns()
        links, ignored = _until(self._links(), enough), _until(self._ignored(), enough)
        is_settled = all(status.is_settled(stamp, started) for stamp in self._stamps.values())
        return Inspection(self._purpose, links, ignored, self._stamps, is_settled)

    def _links(self) -> Iterator[Omitted]:
        scope, survey = self._scope, self._survey
        # A search of the whole tree reaches most of their targets by itself.
        reaches_targets = scope.is_whole_tree and (
            not scope.withheld or survey.link_targets.isdisjoint(survey.withheld(scope.withheld))
        )
        for link in survey.outward_links if reaches_targets else survey.layout.links:
            look = _Look(self._budget)
            yield self._omitted(link.name + ("/" if link.is_directory else ""), self._link_matters(link, look), look)

    def _ignored(self) -> Iterator[Omitted]:
        ignored = self._survey.ignored if self._is_for_names else self._survey.ignored_text
        scope, suffixes = self._scope, self._scope.endings
        # Directories of one name share their limits, so a large `node_modules` does not hide a hit in a small `dist`.
        seen_only = defaultdict[str, _Budget](lambda: _Budget(assume_hits=False))
        for name, is_directory in ignored.items():
            if is_directory and self._is_wanted_directory(name):
                is_generated = self._purpose.has_hits and self._is_generated(name)
                look = _Look(seen_only[os.path.basename(name)] if is_generated else self._budget)
                yield self._omitted(f"{name}/", self._any_entry_matters(name, name, look), look)
            elif not is_directory and name.endswith(suffixes) and scope.covers(name):
                look = _Look(self._budget)
                yield self._omitted(name, self._file_matters(name, look), look)

    def _omitted(self, name: str, always_matters: bool, look: _Look) -> Omitted:
        """Conclude a look. A sample proves nothing, so it holds until its top or a too large directory changes."""
        kept = [next(iter(look.stamps)), *look.too_large] if look.too_large else look.stamps
        self._stamps.update((path, look.stamps[path]) for path in kept)
        return Omitted(name, always_matters, look.texts)

    def _is_generated(self, directory: str) -> bool:
        name = os.path.basename(directory)
        if name in CACHES:
            return False  # they have a rule of their own
        markers = (os.path.join(self._survey.root, directory, marker) for marker in _GENERATED_MARKERS)
        return name in _GENERATED_NAMES or any(map(os.path.lexists, markers))

    def _is_wanted_directory(self, name: str) -> bool:
        if os.path.basename(name) in CACHES and not self._asks_for_caches():
            return False
        return name not in self._scope.roots and self._scope.reaches(name)

    def _asks_for_caches(self) -> bool:
        return self._is_for_names and any(branch.glob.suffix or branch.glob.infix for branch in self._scope.branches)

    def _is_withheld(self, name: str) -> bool:
        return bool(self._scope.withheld and self._scope.withheld(name))

    def _link_matters(self, link: Link, look: _Look) -> bool:
        """Return whether a link leads to possible hits that the search does not reach by another path."""
        scope, outside = self._scope, os.path.isabs(link.target)
        if link.is_directory:
            searched = link.target in self._survey.layout.directories and scope.covers_all_below(link.target)
            return (
                not searched
                and scope.reaches(link.name)
                and (outside or self._any_entry_matters(link.name, link.target, look))
            )
        if not scope.wants(link.name) or link.target in scope.named:
            return False
        if self._is_for_names:
            return outside  # the others are listed
        if self._survey.has(link.target) and scope.covers(link.target):
            return False
        return outside or self._is_withheld(link.name) or self._file_matters(link.target, look)

    def _any_entry_matters(self, name: str, real: str, look: _Look) -> bool:
        """Return whether a directory could hold hits. `real` is its name with links resolved."""
        budget, path = look.budget, os.path.join(self._survey.root, real)
        look.stamp(path)
        found = list(itertools.islice(entries(self._survey.root, real), budget.entries_left + 1))
        if len(found) > budget.entries_left:
            look.too_large.append(path)
            return budget.assume_hits
        budget.entries_left -= len(found)
        for entry in sorted(found, key=lambda entry: entry.name):
            child, real_child = f"{name}/{entry.name}", posixpath.join(real, entry.name)
            if entry.name == ".git" or (entry.name in CACHES and not self._asks_for_caches()):
                continue
            if entry.is_dir(follow_symlinks=False):
                if self._is_for_names and self._scope.wants_directory(child):
                    return True
                if self._scope.reaches(child) and self._any_entry_matters(child, real_child, look):
                    return True
            elif self._scope.wants(child) and self._entry_matters(child, real_child, look):
                return True
        return False

    def _entry_matters(self, name: str, real: str, look: _Look) -> bool:
        return look.budget.assume_hits if self._is_withheld(name) else self._file_matters(real, look)

    def _file_matters(self, name: str, look: _Look) -> bool:
        if name in self._scope.named:
            return False
        path = os.path.join(self._survey.root, name)
        if self._is_for_names or self._is_withheld(name):
            look.stamp(path)
            return os.path.lexists(path)
        if not may_be_text(name):
            return False
        try:
            text = self._contents.get(name) or self._read(name, path, look)
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)
        if text is None:
            return look.budget.assume_hits
        look.texts.append(text)
        return False

    def _read(self, name: str, path: str, look: _Look) -> FileText | None:
        """Read a file. Return None for a link or a file that would cost too much."""
        look.stamp(path)
        info, ignored = os.lstat(path), self._survey.ignored_text
        if not stat.S_ISREG(info.st_mode):
            return None if stat.S_ISLNK(info.st_mode) else (content.BINARY, "")
        is_small = info.st_size <= min(_REMEMBERED_BYTES, self._room_to_remember)
        sends_events = name in ignored and info.st_nlink == 1
        remember = is_small and sends_events and len(ignored) <= _MOST_REMEMBERED
        cost = 0 if remember else info.st_size + _MOST_BYTES // _MOST_ENTRIES
        if cost > look.budget.bytes_left:
            return None
        look.budget.bytes_left -= cost
        kind, pieces = content.examine(path)
        text = kind, b"".join(pieces).decode(errors="replace").casefold()
        if remember:
            self._contents[name] = text
            self._room_to_remember -= len(text[1])
            del look.stamps[path]
        return text


def _until(omitted: Iterable[Omitted], enough: int) -> list[Omitted]:
    """Return those that may matter, up to the last of the first `enough` that always do."""
    kept = []
    for each in omitted:
        if each.always_matters or each.texts:
            kept.append(each)
        enough -= each.always_matters
        if not enough:
            break
    return kept
