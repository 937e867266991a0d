"""The one page that `code_search` returns: the best definitions whole, and the rest as their telling lines."""

from collections import Counter

from ocbb.core.context import Context, Result
from ocbb.ranking.ranker import RankedPassage, Ranking
from ocbb.tools import hits
from ocbb.workspace import printable

_PAGE_CHARACTERS = 8000  # about 2,200 tokens
_WHOLE_CHARACTERS = 4000  # the part of the page that whole definitions may take
_WHOLE = 2
_MATCHES = 20
_MATCHES_PER_FILE = 6
_LINES_PER_MATCH = 2
_LINES_OF_LONG = 6  # for one of the best that is too long to show whole
_WEAKEST = 0.4  # a match with less than this share of the best score is left out
_LONGEST_ROW = 280  # a longer line is shown cut
_ROW_OVERHEAD = 9  # a row's anchor and line break


def render(context: Context, ranking: Ranking) -> Result:
    """Build the reply. Files come in the order of their best match, and each file's rows in the order of its lines."""
    chosen: dict[str, list[hits.Hit]] = {}
    shown: list[RankedPassage] = []
    per_file: Counter[str] = Counter()
    room = _PAGE_CHARACTERS
    for match in ranking.matches:
        if len(shown) == _MATCHES or match.score < _WEAKEST * ranking.matches[0].score:
            break
        if per_file[match.name] == _MATCHES_PER_FILE:
            continue
        symbol = match.passage.symbol
        lines = match.passage.lines
        is_whole = len(shown) < _WHOLE and _cost(match, lines) <= room - (_PAGE_CHARACTERS - _WHOLE_CHARACTERS)
        if not is_whole:
            lines = _telling_lines(match, ranking.weights, _LINES_OF_LONG if len(shown) < _WHOLE else _LINES_PER_MATCH)
        elif symbol and match.passage.is_entire:
            lines = list(symbol.lines)
        room -= _cost(match, lines) + len(symbol.name if symbol else "") + _ROW_OVERHEAD
        room -= 0 if match.name in chosen else len(match.name)
        if room < 0 and shown:
            break
        chosen.setdefault(match.name, []).extend(hits.Hit(match.name, line, line, 0, symbol) for line in lines)
        shown.append(match)
        per_file[match.name] += 1
    in_order = [hit for own in chosen.values() for hit in sorted(own, key=lambda hit: hit.first)]
    listing = hits.render(context, in_order, 0)
    data = {"files": listing.data, "ranking": list(map(_entry, shown)), "total": len(shown)}
    return Result("\n".join(listing.rows), data)


def _cost(match: RankedPassage, lines: list[int]) -> int:
    """Return about how many characters the rows for these lines take."""
    texts = dict(zip(match.passage.lines, match.passage.text.split("\n"), strict=True))
    return sum(len(texts.get(line, "")[:_LONGEST_ROW]) + _ROW_OVERHEAD for line in lines)


def _telling_lines(match: RankedPassage, weights: dict[str, float], most: int) -> list[int]:
    """Return the line with the definition's name, those that a traceback names, and those that add most terms."""
    passage = match.passage
    held = [needle for needle in weights if needle in passage.counts or (" " in needle and needle in passage.text)]
    held += [needle for needle in weights if not needle.isascii() and needle not in held]
    needles = {
        line: [needle for needle in held if needle in text]
        for line, text in zip(passage.lines, passage.text.split("\n"), strict=True)
    }
    lines = [*([passage.symbol.line] if passage.symbol else []), *match.pointed_at[:_LINES_PER_MATCH]]
    for _ in range(most):
        covered = {needle for line in lines for needle in needles.get(line, ())}
        gains = {line: sum(weights[needle] for needle in own if needle not in covered) for line, own in needles.items()}
        best = max(gains, key=gains.__getitem__)
        if gains[best] or not lines:
            lines.append(best)
    return sorted(set(lines))


def _entry(match: RankedPassage) -> dict[str, object]:
    symbol, lines = match.passage.symbol, match.passage.lines
    first, last = (symbol.first, symbol.last) if symbol else (lines[0], lines[-1])
    return {"path": printable(match.name), "symbol": symbol.name if symbol else None, "first": first, "last": last}
