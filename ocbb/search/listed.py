"""Searching a list of files with ripgrep, with those in legacy encodings decoded first."""

from collections.abc import Mapping
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.search import content, literals, simple_regex
from ocbb.search.query import Query
from ocbb.search.ripgrep import Hits, Ripgrep

FEW_FILES = 200  # reading this many costs less than starting ripgrep


class Matches(NamedTuple):
    """Matching lines per file, sorted by name. If not `complete`, the files after the last were not searched."""

    counts: dict[str, int]
    complete: bool
    hits: dict[str, Hits]  # those that came for free


def search(
    ripgrep: Ripgrep,
    query: Query,
    names: list[str],
    kinds: Mapping[str, int],
    *,
    light: bool = False,
    with_hits: bool = False,
    unicode: bool = True,
) -> Matches:
    """Search these files. `unicode` may be turned off for a query from `simple_regex` and files that are all ASCII."""
    legacy = [name for name in names if kinds.get(name) == content.LEGACY] if kinds else []
    if unicode and names and (loose := _quicker_test(query, len(names))):
        try:
            names = ripgrep.matching(loose, names, unicode=False)
        except OcbbError:
            ripgrep.matching(query, [])  # a mistake in the pattern is to be told in the caller's own terms
            raise
        if not names:
            return with_decoded(ripgrep, query, Matches({}, True, {}), legacy)
    # Across lines, ripgrep counts matches, not the lines that they cover.
    if query.multiline or with_hits:
        hits = ripgrep.hits(query, names, light=light, unicode=unicode)
        raw = Matches({name: len(lines) for name, lines in hits.items()}, True, hits)
    else:
        raw = Matches(ripgrep.counts(query, names, light=light, unicode=unicode), True, {})
    return with_decoded(ripgrep, query, raw, legacy)


def _quicker_test(query: Query, files: int) -> Query | None:
    """Return a looser query without Unicode, if ruling files out with it saves time.

    With Unicode, a counted repeat such as `\\w{40}` takes tens of milliseconds to compile. And on text that is not
    ASCII, a word edge puts ripgrep on a slow engine, unless it has a literal to skip to.
    """
    if query.is_plain_ascii or not (files > FEW_FILES or "{" in query.pattern):
        return None
    has_literal = not literals.required(query.regex, ignore_case=query.ignore_case).empty
    return None if has_literal else simple_regex.for_bytes(query)


def with_decoded(ripgrep: Ripgrep, query: Query, raw: Matches, legacy: list[str]) -> Matches:
    """Replace the matches in the bytes of legacy files by those in their text."""
    if not legacy:
        return raw
    from ocbb.search import decoded

    searched, hits = decoded.hits(
        ripgrep, legacy, lambda copies: search(ripgrep, query, copies, {}, with_hits=True).hits
    )
    # Other characters that match as they are stand in a UTF-8 file with a damaged byte, and are true hits.
    outdated = set(searched) if query.pattern.isascii() else set()
    counts = {name: count for name, count in raw.counts.items() if name not in outdated}
    return Matches(counts | {name: len(lines) for name, lines in hits.items()}, True, raw.hits | hits)
