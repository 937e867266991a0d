"""Finding files and matching lines: through the index when it is ready and covers the scope, else by a full scan.

What could hold hits and was left out is added to `ripgrep.warnings`.
"""

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ocbb.search import content, listed, literals, omissions, scan
from ocbb.search.listed import Matches
from ocbb.search.literals import Need
from ocbb.search.query import Query
from ocbb.search.ripgrep import Ripgrep
from ocbb.search.scope import Scope
from ocbb.search.survey import Survey

if TYPE_CHECKING:
    from ocbb.search.index.index import Index
    from ocbb.search.index.selection import Selection

__all__ = ["Finder", "Holders", "Matches"]

_FEW_FILES = 64  # for so few, ripgrep's threads cost more than they save


class Holders(NamedTuple):
    """The files that may hold each of some texts, as positions in `names`.

    The scope has not been asked whether it admits them, which is slow for a whole tree. The files that it names
    outright may be missing.
    """

    names: Sequence[str]
    covered: Sequence[int]  # all files in the scope
    by_text: dict[str, Sequence[int]]


class _Known(NamedTuple):
    """What a search has learnt of the tree, from the index or by itself."""

    survey: Survey
    kinds: Mapping[str, int]  # a file that is missing here is UTF-8 text
    huge: Sequence[str]  # the binary files that were too large to search

    @classmethod
    def from_index(cls, selection: "Selection") -> "_Known":
        return cls(selection.survey, selection.snapshot.kinds, selection.huge)

    @classmethod
    def from_scan(cls, survey: Survey, kinds: Mapping[str, int]) -> "_Known":
        return cls(survey, kinds, [name for name, kind in kinds.items() if kind == content.HUGE])


class Finder:
    """One call's searches for text and for file names."""

    def __init__(self, ripgrep: Ripgrep, index: "Index | None", ignored_remedy: str = "name the path") -> None:
        self.ripgrep = ripgrep
        self._index = index
        self._ignored_remedy = ignored_remedy

    def matches(
        self, query: Query, scope: Scope, *, files: int | None = None, lines: int | None = None, spare: int = 0
    ) -> Matches:
        """Find the matching lines. Given `files` or `lines`, the search may stop once it has more than that many.

        It may stop `spare` short of that where it is clear that far more would follow.
        """
        need = literals.required(query.regex, ignore_case=query.ignore_case)
        selection = self._select(scope, need)
        if selection is None:
            survey = self._survey(scope)
            with survey.walking_meanwhile():
                found, kinds = scan.search(self.ripgrep, query, need, scope, survey)
            known = _Known.from_scan(survey, kinds)
        else:
            from ocbb.search.candidates import CandidateSearch

            known = _Known.from_index(selection)
            search = CandidateSearch(self.ripgrep, query, need, selection, files=files, lines=lines, spare=spare)
            found = search.run(scope)
        names = self._without_binaries(found.counts, known, need, scope)
        self._report(known.survey, scope, need, has_hits=bool(names))
        return Matches({name: found.counts[name] for name in names}, found.complete, found.hits)

    def holding(self, words: Sequence[str], scope: Scope) -> list[str]:
        """Return the text files that hold every one of the words."""
        need = Need(tuple(words))
        selection = self._select(scope, need if words else None)
        if selection is not None:
            known, found = _Known.from_index(selection), list(selection.names(scope))
        elif words:
            survey = self._survey(scope)
            matches, kinds = scan.search(self.ripgrep, Query(words[0], literal=True), need, scope, survey)
            known, found, words = _Known.from_scan(survey, kinds), list(matches.counts), words[1:]
        else:
            known = _Known.from_scan(self._survey(scope), {})
            found = scan.covered(known.survey, scope)
        for word in words:
            query = Query(word, literal=True)
            found = list(listed.search(self.ripgrep, query, found, known.kinds, light=len(found) <= _FEW_FILES).counts)
        self._report(known.survey, scope, need)
        return self._without_binaries(found, known, need, scope) if need.texts else found

    def files(self, scope: Scope) -> list[str]:
        """Return the sorted names of the files that a search of the scope would read."""
        selection = self._select(scope, None)
        survey = self._survey(scope) if selection is None else selection.survey
        names = scan.covered(survey, scope) if selection is None else list(selection.names(scope))
        self._report(survey, scope, Need(), has_hits=bool(names))
        return names

    def possible_holders(self, texts: Sequence[str], scope: Scope, *, scans: int, scan_above: int) -> Holders:
        """Find, for some of the texts, the files in a scope that may hold it in any letter case.

        The index answers for all but the shortest texts. Without its answer, the first `scans` texts are searched for,
        provided that the scope has more than `scan_above` files.
        """
        found: dict[str, Sequence[int]] = {}
        covered: Sequence[int]
        if everything := self._select(scope, None):
            names, covered = everything.snapshot.names, everything.rows.tolist()
            self._report(everything.survey, scope, Need(), has_hits=bool(covered or scope.named))
            for text in texts:
                need = Need((text,)).in_ascii()
                selection = None if need.empty else self._select(scope, need)
                # If a file came or went meanwhile, the positions belong to another list.
                if selection is not None and selection.snapshot.names is names:
                    found[text] = selection.rows.tolist()
        else:
            names = self.files(scope)
            covered = range(len(names))
        if not found and len(covered) > scan_above:
            positions = {names[position]: position for position in covered if scope.admits(names[position])}
            for text in texts[:scans]:
                matching = self.ripgrep.matching(Query(text, ignore_case=True, literal=True), list(positions))
                found[text] = [positions[name] for name in matching]
        return Holders(names, covered, found)

    def newest(self, scope: Scope, stop: int) -> tuple[list[str], int]:
        """The first `stop` entries, and how many there are.

        Directories come first, each ending in a slash, then links to files, then files from the newest on.
        """
        selection = self._select(scope, None)
        if selection is not None:
            survey, (files, total) = selection.survey, selection.newest(scope, stop)
        else:
            survey, dated = self._survey(scope), []
            for name in scan.covered(survey, scope):
                with contextlib.suppress(FileNotFoundError):
                    dated.append((-self._modified(name), name))
            files, total = [name for _, name in sorted(dated)[:stop]], len(dated)
        others = _directories_and_links(survey, scope)
        self._report(survey, scope, None, has_hits=bool(total or others))
        return [*others, *files][:stop], total + len(others)

    def _modified(self, name: str) -> int:
        try:
            return os.stat(self._path(name)).st_mtime_ns
        except PermissionError:
            return 0

    def _path(self, name: str) -> str:
        return os.path.join(self.ripgrep.root, name)

    def _select(self, scope: Scope, need: Need | None) -> "Selection | None":
        """Ask the index for the files that may match. None means that a full scan must answer."""
        if not self._index or scope.no_ignore or not scope.branches:
            return None
        # Before version 15, ripgrep misread a parent's ignore rules when it started in a subdirectory.
        if scope.roots != [""] and self.ripgrep.binary.major < 15:
            return None
        selection = self._index.select(scope, need)
        if selection is not None:
            self.ripgrep.warnings.update(selection.warnings)
        return selection

    def _survey(self, scope: Scope) -> Survey:
        return Survey(self.ripgrep, scope.roots, no_ignore=scope.no_ignore)

    def _without_binaries(self, found: Iterable[str], known: _Known, need: Need, scope: Scope) -> list[str]:
        """The names in order. Binary files among them are reported instead, unless they were named outright."""
        names, kinds = sorted(found), known.kinds
        binary = {name for name in kinds.keys() & names if kinds[name] >= content.BINARY and name not in scope.named}
        # A pattern with no word in it matches any bytes by chance.
        if scope.reports_omissions and (binary or known.huge) and not need.in_ascii().empty:
            matching = (name for name in binary if kinds[name] == content.BINARY)
            huge = (name for name in known.huge if name not in scope.named and scope.admits(name))
            self.ripgrep.warnings.update(
                omissions.note(sorted(matching), "binary, but the bytes match"),
                omissions.note(sorted(huge), "large and binary; name the path"),
            )
        return [name for name in names if name not in binary] if binary else names

    def _report(self, survey: Survey, scope: Scope, need: Need | None, *, has_hits: bool = False) -> None:
        """Add a warning for each thing that the search left out and that could hold hits."""
        self.ripgrep.warnings.update(scope.problems)
        if scope.reports_omissions and scope.branches:
            self.ripgrep.warnings.update(omissions.notes(survey, scope, need, self._ignored_remedy, has_hits=has_hits))


def _directories_and_links(survey: Survey, scope: Scope) -> list[str]:
    """Return the directories and the links to files that a search for names lists."""
    links = [link for link in survey.layout.links if not os.path.isabs(link.target)]
    directories: set[str] = set()
    for branch in scope.branches:
        if branch.glob.names_directories:
            suffix, infix = branch.glob.suffix, branch.glob.infix
            every = [*survey.layout.directories, *(link.name for link in links if link.is_directory)]
            directories.update(name for name in every if infix in name and name.endswith(suffix))
    files = [link.name for link in links if not link.is_directory and scope.wants(link.name)]
    return [f"{name}/" for name in sorted(filter(scope.wants_directory, directories))] + files
