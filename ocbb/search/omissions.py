"""Naming the files that a search left out, if they could hold hits.

A protected file is never opened, so a note cannot tell what it holds.
"""

import itertools
import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ocbb.search import content
from ocbb.search.content import CACHES, may_be_text
from ocbb.search.literals import Need
from ocbb.search.scope import Scope
from ocbb.search.survey import Link, Survey, entries
from ocbb.workspace import printable

_NAMES_SHOWN = 4
# Ignored files are looked into while that is cheap. Past these limits they count as able to hold hits.
_MOST_ENTRIES = 64
_MOST_BYTES = 256 << 10
# Small files that are ignored one by one are read once and remembered, so there may be more of them.
_MOST_REMEMBERED = 1000
_REMEMBERED_BYTES = 64 << 10
_ALL_REMEMBERED_CHARACTERS = 8 << 20
# Directories that package managers and build tools fill, by their name or by a file that the tool puts in them.
_GENERATED_NAMES = (
    *("node_modules", "bower_components", ".venv", "venv", ".tox", ".nox", ".gradle", ".terraform"),
    *("dist", "coverage", "htmlcov", ".next", ".nuxt", ".svelte-kit", ".turbo"),
)
_GENERATED_MARKERS = ("pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt")


def note(names: Iterable[str], reason: str) -> list[str]:
    """Return a list with one note that gives the first few names, or an empty list if there are no names."""
    first = list(itertools.islice(names, _NAMES_SHOWN + 1))
    if not first:
        return []
    listed = ", ".join(map(printable, first[:_NAMES_SHOWN])) + (" and more" if first[_NAMES_SHOWN:] else "")
    return [f"{listed} ({reason})"]


class Omissions:
    """What one search passes over. `need` is what a hit must hold, or None in a search for names.

    `assume_hits` is the answer for whatever is too large or too secret to check.
    """

    def __init__(self, survey: Survey, scope: Scope, need: Need | None, *, assume_hits: bool = True) -> None:
        self._assume_hits = assume_hits
        self._survey = survey
        self._scope = scope
        self._need = need
        self._ascii_need = (need or Need()).in_ascii()
        self._contents = survey.ignored_contents
        self._entries_left = _MOST_ENTRIES
        self._bytes_left = _MOST_BYTES

    def notes(self, ignored_remedy: str, *, has_hits: bool) -> list[str]:
        """Return the notes on protected files, links and ignored files that could hold hits."""
        mattering = filter(self._link_matters, self._links())
        links = (link.name + ("/" if link.is_directory else "") for link in mattering)
        return [
            *note(self._protected(), "protected"),
            *note(links, "links; name the path"),
            *note(self._ignored(has_hits), f"ignored; {ignored_remedy}"),
        ]

    def _links(self) -> list[Link]:
        """Return the links to look at. A search of the whole tree reaches most of their targets by itself."""
        scope, survey = self._scope, self._survey
        if not scope.is_whole_tree:
            return survey.layout.links
        reaches_targets = not scope.withheld or survey.link_targets.isdisjoint(survey.withheld(scope.withheld))
        return survey.outward_links if reaches_targets else survey.layout.links

    def _protected(self) -> list[str]:
        scope = self._scope
        if not scope.withheld:
            return []
        wanted = (
            name for name in self._survey.withheld(scope.withheld) if scope.wants(name) and name not in scope.named
        )
        return sorted(name for name in wanted if os.path.lexists(os.path.join(self._survey.root, name)))

    def _ignored(self, has_hits: bool) -> Iterator[str]:
        survey = self._survey
        ignored = survey.ignored if self._need is None else survey.ignored_text
        if not ignored:
            return
        suffixes = self._scope.endings
        # Directories of one name share their limits, so a large `node_modules` does not hide a hit in a small `dist`.
        seen_only = defaultdict[str, Omissions](lambda: Omissions(survey, self._scope, self._need, assume_hits=False))
        lacking = self._known_to_lack_hits()
        for name, is_directory in ignored.items():
            if name in lacking:
                continue
            if is_directory:
                judge = seen_only[os.path.basename(name)] if has_hits and self._is_generated(name) else self
                if judge._directory_matters(name):
                    yield f"{name}/"
            elif name.endswith(suffixes) and self._scope.covers(name) and self._file_matters(name):
                yield name

    def _known_to_lack_hits(self) -> set[str]:
        """Return the remembered files that lack the longest text of every hit. This is the quick test for many."""
        if not self._contents or not self._ascii_need.texts:
            return set()
        import stringzilla  # type: ignore[import-not-found]

        word = max(self._ascii_need.texts, key=len).casefold()
        return {name for name, (_, text) in list(self._contents.items()) if not stringzilla.contains(text, word)}

    def _is_generated(self, directory: str) -> bool:
        name = os.path.basename(directory)
        if name in CACHES:
            return False  # they have a rule of their own
        markers = (os.path.join(self._survey.root, directory, marker) for marker in _GENERATED_MARKERS)
        return name in _GENERATED_NAMES or any(map(os.path.lexists, markers))

    def _link_matters(self, link: Link) -> bool:
        """Return whether a link leads to possible hits that the search does not reach by another path."""
        scope, outside = self._scope, os.path.isabs(link.target)
        if link.is_directory:
            searched = link.target in self._survey.layout.directories and scope.covers_all_below(link.target)
            return (
                not searched
                and scope.reaches(link.name)
                and (outside or self._any_entry_matters(link.name, link.target))
            )
        if not scope.wants(link.name) or link.target in scope.named:
            return False
        if self._need is None:
            return outside  # the others are listed
        if self._survey.has(link.target) and scope.covers(link.target):
            return False
        return outside or self._is_withheld(link.name) or self._could_match(link.target)

    def _directory_matters(self, name: str) -> bool:
        if os.path.basename(name) in CACHES and not self._asks_for_caches():
            return False
        return name not in self._scope.roots and self._scope.reaches(name) and self._any_entry_matters(name, name)

    def _any_entry_matters(self, name: str, real: str) -> bool:
        """Whether a directory could hold hits. `real` is its name with links resolved."""
        found = list(itertools.islice(entries(self._survey.root, real), self._entries_left + 1))
        if len(found) > self._entries_left:
            return self._assume_hits
        self._entries_left -= len(found)
        for entry in sorted(found, key=lambda entry: entry.name):
            child, real_child = f"{name}/{entry.name}", posixpath.join(real, entry.name)
            if entry.name == ".git" or (entry.name in CACHES and not self._asks_for_caches()):
                continue
            if entry.is_dir(follow_symlinks=False):
                if self._need is None and self._scope.wants_directory(child):
                    return True
                if self._scope.reaches(child) and self._any_entry_matters(child, real_child):
                    return True
            elif self._scope.wants(child) and self._entry_matters(child, real_child):
                return True
        return False

    def _entry_matters(self, name: str, real: str) -> bool:
        return self._assume_hits if self._is_withheld(name) else self._file_matters(real)

    def _asks_for_caches(self) -> bool:
        return self._need is None and any(branch.glob.suffix or branch.glob.infix for branch in self._scope.branches)

    def _file_matters(self, name: str) -> bool:
        return name not in self._scope.named and self._could_match(name)

    def _is_withheld(self, name: str) -> bool:
        return bool(self._scope.withheld and self._scope.withheld(name))

    def _could_match(self, name: str) -> bool:
        """Return false only if the file is known to hold no hit."""
        path = os.path.join(self._survey.root, name)
        if self._need is None or self._is_withheld(name):
            return os.path.lexists(path)
        if not may_be_text(name):
            return False
        try:
            known = self._contents.get(name) or self._read(name, path)
        except OSError as error:
            return not isinstance(error, FileNotFoundError | NotADirectoryError)
        if known is None:
            return self._assume_hits
        kind, text = known
        need = self._need if kind == content.TEXT else self._ascii_need
        return not (kind >= content.BINARY and need.empty) and need.met_by(text)

    def _read(self, name: str, path: str) -> tuple[int, str] | None:
        """A file's kind and case-folded text, or None for a link or a file that would cost too much."""
        info, ignored = os.lstat(path), self._survey.ignored_text
        if not stat.S_ISREG(info.st_mode):
            return None if stat.S_ISLNK(info.st_mode) else (content.BINARY, "")
        remember = name in ignored and len(ignored) <= _MOST_REMEMBERED and info.st_size <= _REMEMBERED_BYTES
        remember = remember and sum(len(text) for _, text in list(self._contents.values())) < _ALL_REMEMBERED_CHARACTERS
        cost = 0 if remember else info.st_size + _MOST_BYTES // _MOST_ENTRIES
        if cost > self._bytes_left:
            return None
        self._bytes_left -= cost
        kind, pieces = content.examine(path)
        known = kind, b"".join(pieces).decode(errors="replace").casefold()
        if remember:
            self._contents[name] = known
        return known
