"""What the search tools share: their scope, and pages that say when they were cut."""

from collections.abc import Iterable, Sequence
from typing import Any

from ocbb import wording
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError
from ocbb.search import scope as scopes
from ocbb.search.finder import Finder
from ocbb.search.ripgrep import Ripgrep
from ocbb.search.scope import Scope
from ocbb.workspace import printable

# Just under what OpenCode lets a tool return before it cuts the text itself.
MAX_BYTES = 48_000
MAX_ROWS = 1900
FILES_PER_PAGE = 100
HITS_PER_PAGE = 50
_WARNINGS = 8


def finder(context: Context, *, has_no_ignore: bool = False) -> Finder:
    """A finder for one call. If the tool `has_no_ignore`, the note on ignored files offers that option."""
    remedy = f"set {wording.argument('no_ignore')} or name the path" if has_no_ignore else "name the path"
    return Finder(Ripgrep(context.workspace.root, context.cancel), context.project.index, remedy)


def scope(context: Context, paths: Sequence[str], patterns: Sequence[str], *, contents: bool) -> Scope:
    """The files that the call may search. To show `contents` takes the right to read."""
    workspace, access = context.workspace, context.access
    paths = scopes.spelled(workspace, paths)
    found = scopes.build(workspace, paths, patterns, lambda path: access.reach(path, write=False))
    if not contents:
        return found
    if found.named:
        # A rule about a symlink's name counts as well as one about its target.
        links = [workspace.entry(path) for path in paths if workspace.name(workspace.resolve(path)) in found.named]
        access.read(list(dict.fromkeys([*map(workspace.absolute, found.named), *links])))
    return found._replace(withheld=access.search()) if found.branches else found


def nothing(headline: str) -> Result:
    """The reply for no matches."""
    return Result(headline, {"files": [], "total": 0, "total_is_exact": True, "next_offset": None}, found=False)


def fit(rows: Iterable[str], room: int = MAX_BYTES) -> list[str]:
    """As many rows as one reply holds."""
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
    """Rows with, if they are not everything, a last line that says how to go on."""
    if not shown and offset >= total:
        raise OcbbError(f"{wording.argument('offset')} {offset} is past the end: there are {summary}.")
    if not shown:
        raise OcbbError("The files changed during the search. Try again.")
    following = offset + shown if offset + shown < total or not complete else None
    result = Result("\n".join(rows), data | {"total": total, "total_is_exact": complete, "next_offset": following})
    if following is None and not offset:
        return result
    more = "" if following is None else f"; continue with {wording.argument('offset', following)}"
    return result.with_footer(f"[{offset + 1}-{offset + shown} of {'' if complete else 'at least '}{summary}{more}]")


def skipped(complaints: Iterable[str]) -> list[str]:
    """Warnings about what could not be searched, bounded."""
    lines = [f"not searched: {printable(complaint)}" for complaint in sorted(complaints)]
    return lines[:_WARNINGS] + ([f"{len(lines) - _WARNINGS} more were not searched"] if lines[_WARNINGS:] else [])
