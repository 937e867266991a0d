"""Naming the files that a search left out, if they could hold hits."""

import itertools
import os
from collections.abc import Iterable, Iterator

import stringzilla  # type: ignore[import-not-found]

from ocbb.search import content
from ocbb.search.inspection import FileText, Inspection, Inspector, Omitted, Purpose
from ocbb.search.literals import Need
from ocbb.search.scope import Scope
from ocbb.search.survey import Survey
from ocbb.workspace import printable

_NAMES_SHOWN = 4


def note(names: Iterable[str], reason: str) -> list[str]:
    """Return a list with one note that gives the first few names, or an empty list if there are no names."""
    first = list(itertools.islice(names, _NAMES_SHOWN + 1))
    if not first:
        return []
    listed = ", ".join(map(printable, first[:_NAMES_SHOWN])) + (" and more" if first[_NAMES_SHOWN:] else "")
    return [f"{listed} ({reason})"]


def notes(survey: Survey, scope: Scope, need: Need | None, ignored_remedy: str, *, has_hits: bool) -> list[str]:
    """Return the notes on protected files, links and ignored files that could hold hits.

    `need` is what a hit must hold, or None in a search for names.
    """
    found = note(_protected(survey, scope), "protected")
    if survey.ignored or survey.layout.links:
        inspection = _inspection(survey, Purpose(scope, need is None, has_hits))
        found += note(_mattering(inspection.links, need or Need()), "links; name the path")
        found += note(_mattering(inspection.ignored, need or Need()), f"ignored; {ignored_remedy}")
    return found


def _protected(survey: Survey, scope: Scope) -> list[str]:
    withheld = survey.withheld(scope.withheld) if scope.withheld else ()
    wanted = (name for name in withheld if scope.wants(name) and name not in scope.named)
    return sorted(name for name in wanted if os.path.lexists(os.path.join(survey.root, name)))


def _inspection(survey: Survey, purpose: Purpose) -> Inspection:
    """Return a recent inspection if it still holds, or else a new one, which would take most of a search's time."""
    recent = survey.inspections
    known = next((each for each in reversed(recent.copy()) if each.purpose == purpose), None)
    if known and known.is_current():
        return known
    fresh = Inspector(survey, purpose).inspect(_NAMES_SHOWN + 1)
    recent.append(fresh)
    return fresh


def _mattering(omitted: Iterable[Omitted], need: Need) -> Iterator[str]:
    """Return the names of those that could hold hits."""
    ascii_need = need.in_ascii()
    word = max(ascii_need.texts, key=len, default="").casefold()  # a quick test, which most texts fail

    def any_could_match(texts: list[FileText]) -> bool:
        for kind, text in texts:
            if not word or stringzilla.contains(text, word):
                own = need if kind == content.TEXT else ascii_need
                if not (kind >= content.BINARY and own.empty) and own.met_by(text):
                    return True
        return False

    return (each.name for each in omitted if each.always_matters or any_could_match(each.texts))
