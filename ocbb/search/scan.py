"""Searching every file of a scope, with no index. Only one run of ripgrep reads them all."""

import bisect
import contextlib
import os
from collections.abc import Iterable

from ocbb.search import content, listed, simple_regex
from ocbb.search.listed import Matches
from ocbb.search.literals import Need
from ocbb.search.query import Query
from ocbb.search.ripgrep import NOT_PLAIN_ASCII, Ripgrep
from ocbb.search.scope import Scope
from ocbb.search.survey import Survey


def covered(survey: Survey, scope: Scope) -> list[str]:
    """Return the sorted names of the surveyed files that a scope covers."""
    branch = scope.branches[0] if len(scope.branches) == 1 else None
    if branch and branch.glob.steps == ("**",) and branch.glob.suffix_suffices and not scope.excluded:
        # This is the usual scope, and the tests below would cost more than ripgrep's whole walk.
        names, suffix = survey.below(branch.root), branch.glob.suffix
        if suffix or scope.suffixes:
            names = [name for name in names if name.endswith(suffix) and name.endswith(scope.endings)]
        if scope.withheld and (withheld := survey.withheld(scope.withheld)):
            names = [name for name in names if name not in withheld]
    else:
        endings = scope.endings
        names = [name for name in survey.files if name.endswith(endings) and scope.covers(name)]
    return sorted({*names, *scope.named}) if scope.named else names


def search(ripgrep: Ripgrep, query: Query, need: Need, scope: Scope, survey: Survey) -> tuple[Matches, dict[str, int]]:
    """Search every file in the scope. Return the matches, and the kinds of the files that are not UTF-8 text."""
    kinds = _kinds(ripgrep, filter(scope.covers, survey.large))
    names = covered(survey, scope)
    if unread := {name for name, kind in kinds.items() if kind >= content.HUGE and name not in scope.named}:
        names = [name for name in names if name not in unread]
    paths = survey.abridged(names) if len(names) > listed.FEW_FILES and not scope.named else names
    if query.is_plain_ascii:
        # It matches a file's bytes wherever it matches the text, so only the files that match need a closer look.
        raw = listed.search(ripgrep, query, paths, {})
        found = _among(names, raw.counts)
        kinds |= _kinds(ripgrep, _maybe_not_text(ripgrep, found))
        legacy = [name for name in found if kinds.get(name) == content.LEGACY]
        raw = raw._replace(counts={name: raw.counts[name] for name in found})
        return listed.with_decoded(ripgrep, query, raw, legacy), kinds
    if literal := max(need.in_ascii().texts, key=len, default=""):
        names = _among(names, ripgrep.matching(Query(literal, ignore_case=True, literal=True), paths))
    elif len(names) > listed.FEW_FILES and (simple := simple_regex.of(query)):
        ripgrep.matching(query, [])  # a mistake in the pattern is to be told in the caller's own terms
        names = _among(names, ripgrep.matching_or_not_ascii(simple, paths))
    kinds |= _kinds(ripgrep, _maybe_not_text(ripgrep, names))
    if need.in_ascii().empty:
        names = [name for name in names if kinds.get(name, 0) < content.BINARY or name in scope.named]
    return listed.search(ripgrep, query, names, kinds), kinds


def _among(names: list[str], found: Iterable[str]) -> list[str]:
    """Return the found files that are in a sorted list. In a directory, ripgrep may come upon a newer one."""
    places = ((name, bisect.bisect_left(names, name)) for name in sorted(set(found)))
    return [name for name, place in places if place < len(names) and names[place] == name]


def _maybe_not_text(ripgrep: Ripgrep, names: list[str]) -> list[str]:
    return names if len(names) <= listed.FEW_FILES else ripgrep.matching(NOT_PLAIN_ASCII, names)


def _kinds(ripgrep: Ripgrep, names: Iterable[str]) -> dict[str, int]:
    kinds = {}
    for name in names:
        ripgrep.cancel.check()
        with contextlib.suppress(OSError):  # ripgrep will report it
            kinds[name] = content.examine(os.path.join(ripgrep.root, name))[0]
    return kinds
