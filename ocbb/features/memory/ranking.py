"""Ranking passages by BM25, in a time that barely grows with the index.

FTS5 scores every match, at a few microseconds each, and a common word matches most of the index. So when there are
too many matches, the rarest words choose the passages and the common ones only add to their scores.
"""

import contextlib
import itertools
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ocbb.features.memory import words
from ocbb.features.memory.entries import KIND_SHIFT, KINDS, Kind, MemoryEntry
from ocbb.features.memory.store import MemoryStore

_MAX_EXACT_MATCHES = 8000  # matches that all the words may have between them, for every one to be scored
_MAX_RARE_MATCHES = 2000  # beyond that, the matches that the rare words may have between them
_MAX_SCORED = 3000  # passages that one query then scores
_MAX_SCORED_TO_FILL = 500  # the same, when it only fills up a page that rarer words have begun
_COMMON_WORDS = 3


class MemoryHit(NamedTuple):
    source: str
    part: str
    entry: MemoryEntry
    score: float


class MemoryRanking(NamedTuple):
    hits: list[MemoryHit]
    newest_only: bool  # the words were all so common that older matches were not scored


def search(
    store: MemoryStore, query: str, kinds: Sequence[Kind], limit: int, allowed: Callable[[MemoryEntry], bool]
) -> MemoryRanking:
    """Return the best passages that hold any word of the query. A text that is stored several times counts once."""
    numbers = [KINDS.index(kind) for kind in kinds]
    matching = f"FROM words WHERE words MATCH ? AND rowid >= {min(numbers) << KIND_SHIFT}"
    matching += f" AND rowid < {max(numbers) + 1 << KIND_SHIFT}"
    if len(numbers) <= max(numbers) - min(numbers):
        matching += f" AND rowid >> {KIND_SHIFT} IN ({', '.join(map(str, numbers))})"
    matching += " ORDER BY rowid DESC LIMIT ?"
    scoring = f"SELECT -bm25(words), rowid {matching}"
    hits: list[MemoryHit] = []
    with store.db as db:
        db.execute("BEGIN")  # one view of the index, whatever other workers write meanwhile
        counts = _counts(db, words.asked(query), matching)
        if counts and sum(counts.values()) < _MAX_EXACT_MATCHES:
            rows = db.execute(
                f"SELECT * FROM ({scoring}) ORDER BY 1 DESC, 2 DESC", [" OR ".join(counts), _MAX_EXACT_MATCHES]
            )
            with contextlib.closing(rows):
                return MemoryRanking(_best(db, rows, limit, allowed), False)
        totals = zip(counts, itertools.accumulate(counts.values()), strict=True)
        rare = [phrase for phrase, total in totals if total < _MAX_RARE_MATCHES]
        scored: list[tuple[float, int]] = []
        cut = False
        for expressions in _rounds(rare, list(counts)[len(rare) :]):
            budget = _MAX_SCORED_TO_FILL if hits else _MAX_SCORED
            for expression in expressions:
                found = db.execute(scoring, [expression, budget]).fetchall()
                cut |= len(found) == _MAX_SCORED
                scored += found
            if len(hits := _best(db, sorted(scored, reverse=True), limit, allowed)) == limit:
                break
    return MemoryRanking(hits, cut or bool(hits and not rare))


def _counts(db: sqlite3.Connection, asked: list[str], matching: str) -> dict[str, int]:
    """Return the matches of each word that has some, rarest first."""
    # Counting stops at the limit. Of two words that reach it, the rarer one has gone further back.
    probe = f"SELECT count(*), min(rowid) FROM (SELECT rowid {matching})"
    found, room = [], _MAX_EXACT_MATCHES
    for word in asked:
        # An identifier that occurs nowhere may be part of a longer one, or be spelled in another style.
        for phrase in dict.fromkeys([f'"{word}"', f'"{words.parts(word)}"']):
            count, oldest = db.execute(probe, [phrase, max(room, _MAX_RARE_MATCHES)]).fetchone()
            if count:
                found.append((count, oldest, phrase))
                room -= count
                break
    return {phrase: count for count, _, phrase in sorted(found)}


def _rounds(rare: list[str], common: list[str]) -> list[list[str]]:
    """Return the queries to run. Each round is needed only if those before it found too little."""
    chosen, helping = " OR ".join(rare), common[:_COMMON_WORDS]
    rounds = []
    if rare:
        rounds.append([chosen, f"({chosen}) AND ({' OR '.join(helping)})"] if helping else [chosen])
    if helping[1:]:
        rounds.append([f"{helping[0]} AND ({' OR '.join(helping[1:])})"])
    if common:
        rounds.append([" OR ".join(common)])
    return rounds


def _best(
    db: sqlite3.Connection, scored: Iterable[tuple[float, int]], limit: int, allowed: Callable[[MemoryEntry], bool]
) -> list[MemoryHit]:
    """Load the best allowed entries from ids that are sorted by score, skipping repeated texts."""
    hits: dict[str, MemoryHit] = {}
    query = "SELECT source, part, text, time, label, line, path FROM entries WHERE id = ?"
    for score, number in scored:
        source, part, text, *rest = db.execute(query, [number]).fetchone()
        entry = MemoryEntry(KINDS[number >> KIND_SHIFT], text, *rest)
        if text not in hits and allowed(entry):
            hits[text] = MemoryHit(source, part, entry, score)
            if len(hits) == limit:
                break
    return list(hits.values())
