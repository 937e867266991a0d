"""The one budget for a tool's output, and pages that say when they were cut."""

from collections.abc import Iterable, Mapping
from typing import Any

from ocbb import wording
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError

# Just under what OpenCode lets a tool return before it cuts the text itself.
MAX_BYTES = 48_000
MAX_ROWS = 1900
FILES_PER_PAGE = 100
HITS_PER_PAGE = 50
_STRETCH = 1.5  # how much a page may grow in order to be the last one


def longest(context: Context, default: int) -> int:
    """Return the most results that a page of the default size can hold, once it takes in a small remainder."""
    return int(default * _STRETCH) if context.for_model else default


def size(context: Context, default: int, remaining: int) -> int:
    """Return the size of a page when the caller named none, given how many results remain from its start."""
    return finishing(default, remaining) if context.for_model else default


def finishing(default: int, remaining: int) -> int:
    """Return a page size that takes in a small remainder, which costs a model far less than another request."""
    return remaining if default < remaining <= default * _STRETCH else default


def parts(counts: Mapping[str, int], wanted: slice) -> dict[str, slice]:
    """Return which of each file's results lie in a range of all results, given how many each file has."""
    found, passed = {}, 0
    for name, count in counts.items():
        if passed >= wanted.stop:
            break
        if passed + count > wanted.start:
            found[name] = slice(max(wanted.start - passed, 0), wanted.stop - passed)
        passed += count
    return found


def continuation(offset: int) -> str:
    """Say how to get the next page."""
    return f"continue with {wording.argument('offset', offset)}"


def no_matches(headline: str) -> Result:
    """Build the reply of a search that found nothing."""
    return Result(headline, {"files": [], "total": 0, "total_is_exact": True, "next_offset": None}, found=False)


def fit(rows: Iterable[str], room: int = MAX_BYTES) -> list[str]:
    """Return as many of the first rows as one reply holds."""
    kept: list[str] = []
    for row in rows:
        room -= len(row.encode()) + 1
        if room < 0 or len(kept) == MAX_ROWS:
            break
        kept.append(row)
    return kept


def page(
    rows: list[str], data: dict[str, Any], offset: int, shown: int, total: int, summary: str, complete: bool = True
) -> Result:
    """Build a reply from rows. If they are not everything, a last line says how to continue.

    The rows hold `shown` of the `total` results, from `offset` on. Unless `complete`, the total is a lower bound.
    """
    if not shown and offset >= total:
        raise OcbbError(f"{wording.argument('offset')} {offset} is past the end: there are {summary}.")
    if not shown:
        raise OcbbError("The files changed during the search. Try again.")
    following = offset + shown if offset + shown < total or not complete else None
    result = Result("\n".join(rows), data | {"total": total, "total_is_exact": complete, "next_offset": following})
    if following is None and not offset:
        return result
    more = "" if following is None else f"; {continuation(following)}"
    return result.with_footer(f"[{offset + 1}-{offset + shown} of {'' if complete else 'at least '}{summary}{more}]")
