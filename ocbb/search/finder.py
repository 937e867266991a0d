"""Finding files and matching lines: through the index when it is ready and covers the scope, else by a full scan.

What could hold hits and was left out is added to `ripgrep.warnings`.
"""

import contextlib
import itertools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ocbb.search import content, literals, omissions
from ocbb.search.literals import Need
from ocbb.search.query import Query
from ocbb.search.ripgrep import Hits, Ripgrep
from ocbb.search.scope import Scope
from ocbb.search.survey import Survey

if TYPE_CHECKING:
    from ocbb.search.index.index import Index
    from ocbb.search.index.table import Selection

# Candidates are counted to the end, for a true total, while that costs only a few milliseconds.
CHEAP_BYTES = 12 << 20
_LIGHT_BYTES = 3 << 20
_FIRST_BATCH = 64
_FEW_FILES = 200  # reading this many costs less than starting ripgrep
_NOT_PLAIN_ASCII = Query(r"(?-u:[\x00\x80-\xff])")


class Matches(NamedTuple):
    """Matching lines per file, sorted by name. If not `complete`, the files after the last were not searched."""

    counts: dict[str, int]
    complete: bool
    hits: dict[str, Hits]  # those that came for free


class Finder:
    """One call's searches for text and for file names."""

    def __init__(self, ripgrep: Ripgrep, index: "Index | None", ignored_remedy: str = "name the path") -> None:
        self.ripgrep = ripgrep
        self._index = index
        self._ignored_remedy = ignored_remedy

    def matches(self, query: Query, scope: Scope, *, files: int | None = None, lines: int | None = None) -> Matches:
        """Find the matching lines. Given `files` or `lines`, the search may stop once it has more than that many."""
        need = literals.required(query.regex, ignore_case=query.ignore_case)
        selection = self._select(scope, need)
        if selection is None:
            survey = self._survey(scope)
            found, kinds = self._scan(query, need, scope, survey)
        else:
            survey, kinds = selection.survey, selection.kinds
            found = self._search_candidates(query, need, scope, selection, files, lines)
        names = self._without_binaries(found.counts, kinds, need, scope)
        self._report(survey, scope, need, has_hits=bool(names))
        return found._replace(counts={name: found.counts[name] for name in names})

    def holding(self, words: Sequence[str], scope: Scope) -> list[str]:
        """Return the text files that hold every one of the words."""
        need = Need(tuple(words))
        selection = self._select(scope, need if words else None)
        if selection is not None:
            survey, kinds, found = selection.survey, selection.kinds, list(selection.names(scope))
        elif words:
            survey = self._survey(scope)
            matches, kinds = self._scan(Query(words[0], literal=True), need, scope, survey)
            found, words = list(matches.counts), words[1:]
        else:
            survey = self._survey(scope)
            kinds, found = {}, _covered(survey, scope)
        for word in words:
            found = list(self._search(Query(word, literal=True), found, kinds, light=len(found) <= _FIRST_BATCH).counts)
        self._report(survey, scope, need)
        return self._without_binaries(found, kinds, need, scope) if need.texts else found

    def files(self, scope: Scope) -> list[str]:
        """Return the sorted names of the files that a search of the scope would read."""
        selection = self._select(scope, None)
        survey = self._survey(scope) if selection is None else selection.survey
        names = _covered(survey, scope) if selection is None else list(selection.names(scope))
        self._report(survey, scope, Need(), has_hits=bool(names))
        return names

    def possible_holders(
        self, texts: Sequence[str], scope: Scope, names: Sequence[str], *, scans: int
    ) -> dict[str, list[str]]:
        """Return, for some of the texts, those of the scope's `names` that may hold it in any letter case.

        The index answers for all but the shortest texts. Without its answer, the first `scans` texts are searched for.
        """
        known, found = set(names), {}
        for text in texts:
            need = Need((text,)).in_ascii()
            selection = None if need.empty else self._select(scope, need)
            if selection is not None:
                candidates = map(selection.all_names.__getitem__, selection.rows.tolist())
                found[text] = list(filter(known.__contains__, candidates))
        queries = {text: Query(text, ignore_case=True, literal=True) for text in texts[:scans]}
        return found or {text: self.ripgrep.matching(query, names) for text, query in queries.items()}

    def newest(self, scope: Scope, stop: int) -> tuple[list[str], int]:
        """The first `stop` entries, and how many there are.

        Directories come first, each ending in a slash, then links to files, then files from the newest on.
        """
        selection = self._select(scope, None)
        if selection is not None:
            survey, (files, total) = selection.survey, selection.newest(scope, stop)
        else:
            survey, dated = self._survey(scope), []
            for name in _covered(survey, scope):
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

    def _search_candidates(
        self, query: Query, need: Need, scope: Scope, selection: "Selection", files: int | None, lines: int | None
    ) -> Matches:
        """Search the index's selection. A costly one goes in growing batches, until there are enough matches."""
        candidates = selection.names(scope)
        stoppable = selection.cost() > CHEAP_BYTES and (files is not None or lines is not None)
        size = _FIRST_BATCH + (files or 0) if stoppable else None
        counts: dict[str, int] = {}
        hits: dict[str, Hits] = {}
        while True:
            batch = list(itertools.islice(candidates, size))
            cost = selection.cost(batch)
            light = cost <= _LIGHT_BYTES and not need.empty  # with no literal to skip to, a scan is slow
            with_hits = lines is not None and cost <= CHEAP_BYTES
            found = self._search(query, batch, selection.kinds, light=light, with_hits=with_hits)
            counts |= found.counts
            hits |= found.hits
            complete = size is None or len(batch) < size
            shown = [count for name, count in counts.items() if selection.kinds.get(name) != content.BINARY]
            have, wanted = (len(shown), files or 0) if lines is None else (sum(shown), lines)
            if complete or have > wanted:
                return Matches(counts, complete, hits)
            size = len(batch) * 4

    def _scan(self, query: Query, need: Need, scope: Scope, survey: Survey) -> tuple[Matches, dict[str, int]]:
        """Search every file in the scope. Return the matches, and the kinds of the files that are not UTF-8 text."""
        kinds = self._kinds(filter(scope.covers, survey.large))
        names = [name for name in _covered(survey, scope) if kinds.get(name, 0) < content.HUGE or name in scope.named]
        if query.is_plain_ascii:
            # It matches a file's bytes wherever it matches the text, so only the files that match need a closer look.
            raw = self._search(query, names, {})
            kinds |= self._kinds(self._maybe_not_text(list(raw.counts)))
            legacy = [name for name in raw.counts if kinds.get(name) == content.LEGACY]
            return self._with_decoded(query, raw, legacy), kinds
        if literal := max(need.in_ascii().texts, key=len, default=""):
            names = self.ripgrep.matching(Query(literal, ignore_case=True, literal=True), names)
        kinds |= self._kinds(self._maybe_not_text(names))
        if need.in_ascii().empty:
            names = [name for name in names if kinds.get(name, 0) < content.BINARY or name in scope.named]
        return self._search(query, names, kinds), kinds

    def _maybe_not_text(self, names: list[str]) -> list[str]:
        return names if len(names) <= _FEW_FILES else self.ripgrep.matching(_NOT_PLAIN_ASCII, names)

    def _kinds(self, names: Iterable[str]) -> dict[str, int]:
        kinds = {}
        for name in names:
            self.ripgrep.cancel.check()
            with contextlib.suppress(OSError):  # ripgrep will report it
                kinds[name] = content.examine(self._path(name))[0]
        return kinds

    def _search(
        self, query: Query, names: list[str], kinds: Mapping[str, int], *, light: bool = False, with_hits: bool = False
    ) -> Matches:
        """Search these files with ripgrep, decoding those in legacy encodings."""
        # Across lines, ripgrep counts matches, not the lines that they cover.
        if query.multiline or with_hits:
            hits = self.ripgrep.hits(query, names, light=light)
            raw = Matches({name: len(lines) for name, lines in hits.items()}, True, hits)
        else:
            raw = Matches(self.ripgrep.counts(query, names, light=light), True, {})
        legacy = [name for name in names if kinds.get(name) == content.LEGACY] if kinds else []
        return self._with_decoded(query, raw, legacy)

    def _with_decoded(self, query: Query, raw: Matches, legacy: list[str]) -> Matches:
        """Replace the matches in the bytes of legacy files by those in their text."""
        if not legacy:
            return raw
        from ocbb.search import decoded

        searched, hits = decoded.hits(self.ripgrep, query, legacy)
        # Other characters that match as they are stand in a UTF-8 file with a damaged byte, and are true hits.
        outdated = set(searched) if query.pattern.isascii() else set()
        counts = {name: count for name, count in raw.counts.items() if name not in outdated}
        return Matches(counts | {name: len(lines) for name, lines in hits.items()}, True, raw.hits | hits)

    def _without_binaries(self, found: Iterable[str], kinds: Mapping[str, int], need: Need, scope: Scope) -> list[str]:
        """The names in order. Binary files among them are reported instead, unless they were named outright."""
        unnamed = {name: kind for name, kind in kinds.items() if kind >= content.BINARY and name not in scope.named}
        names = sorted(found)
        # A pattern with no word in it matches any bytes by chance.
        if scope.reports_omissions and unnamed and not need.in_ascii().empty:
            matching = (name for name in names if unnamed.get(name) == content.BINARY)
            huge = (name for name, kind in unnamed.items() if kind == content.HUGE and scope.admits(name))
            self.ripgrep.warnings.update(
                omissions.note(matching, "binary, but the bytes match"),
                omissions.note(sorted(huge), "large and binary; name the path"),
            )
        return [name for name in names if name not in unnamed] if unnamed else names

    def _report(self, survey: Survey, scope: Scope, need: Need | None, *, has_hits: bool = False) -> None:
        """Add a warning for each thing that the search left out and that could hold hits."""
        self.ripgrep.warnings.update(scope.problems)
        if scope.reports_omissions and scope.branches:
            left_out = omissions.Omissions(survey, scope, need)
            self.ripgrep.warnings.update(left_out.notes(self._ignored_remedy, has_hits=has_hits))


def _covered(survey: Survey, scope: Scope) -> list[str]:
    """Return the sorted names of the surveyed files that a scope covers."""
    suffixes = scope.endings
    return sorted({*(name for name in survey.files if name.endswith(suffixes) and scope.covers(name)), *scope.named})


def _directories_and_links(survey: Survey, scope: Scope) -> list[str]:
    """Return the directories and the links to files that a search for names lists."""
    layout = survey.layout
    links = [link for link in layout.links if not os.path.isabs(link.target)]
    directories: set[str] = set()
    for branch in scope.branches:
        if branch.glob.names_directories:
            suffix, infix = branch.glob.suffix, branch.glob.infix
            every = itertools.chain(layout.directories, (link.name for link in links if link.is_directory))
            directories.update(name for name in every if infix in name and name.endswith(suffix))
    files = [link.name for link in links if not link.is_directory and scope.wants(link.name)]
    return [f"{name}/" for name in sorted(filter(scope.wants_directory, directories))] + files
