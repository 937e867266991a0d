"""The errors that a change brought in: those that a server finds now, less those that it finds in the old contents."""

import bisect
import contextlib
import functools
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from ocbb.errors import CancelledError, OcbbError
from ocbb.features.lsp import problems
from ocbb.features.lsp.client import Client
from ocbb.features.lsp.connection import Patience
from ocbb.features.lsp.problems import Problem
from ocbb.features.lsp.servers import Servers
from ocbb.features.lsp.source import Source
from ocbb.hashline import align
from ocbb.hashline.document import Document, NotTextError
from ocbb.process import Cancel

Earlier = Mapping[str, bytes | None]  # what each real path held before; None if it did not exist
_WORD = re.compile(r"\w+")


class Comparison(NamedTuple):
    errors: list[Problem]
    sources: dict[str, Source]  # the files that were checked, as they are now


def new_errors(
    servers: Servers, earlier: Earlier, cancel: Cancel, *, seconds: float = 60, trusted: bool = False
) -> list[Problem]:
    """Servers are started on need. One that is missing, broken or too slow gives none."""
    patience, found = Patience.of(cancel, seconds), []
    for share in servers.share_out(earlier, trusted=trusted):
        if share.launch:
            work = functools.partial(compare, earlier={it: earlier[it] for it in share.paths}, patience=patience)
            try:
                found += servers.use(share.launch, patience, work).errors
            except CancelledError:
                raise
            except OcbbError:
                continue
    return sorted(found)


def compare(client: Client, earlier: Earlier, patience: Patience) -> Comparison:
    """The old contents are only shown to the server, and only if there is an error to explain."""
    now, before = {}, {}
    for path in earlier:
        with contextlib.suppress(OcbbError):
            now[path] = client.open_file(path)
    errors = problems.of(client, list(now.values()), patience)
    last = client.last_errors.get(next(iter(earlier))) if len(earlier) == 1 else None
    for path, source in now.items():
        client.last_errors[path] = source.document.data, [it for it in errors if it.path == path]
    if not errors:
        return Comparison([], now)
    for path, data in earlier.items():
        if last and last[0] == data:
            return Comparison(subtract(errors, last[1], now, {path: Source(path, Document(data, path))}), now)
        with contextlib.suppress(NotTextError):
            if data is not None:
                before[path] = client.open_file(path, Document(data, path))
    old = problems.of(client, list(before.values()), patience)
    return Comparison(subtract(errors, old, now, before), now)


def subtract(
    new: Sequence[Problem], old: Sequence[Problem], now: Mapping[str, Source], before: Mapping[str, Source]
) -> list[Problem]:
    """The new problems that no old one accounts for. Each old one accounts for one at most."""

    @functools.cache
    def hunks(path: str) -> list[align.Hunk]:
        both = path in before and path in now
        return align.hunks(before[path].document.lines, now[path].document.lines) if both else []

    def stretch(problem: Problem, side: int) -> Hashable:
        """A name that both versions share: for a line that was kept, or else for the changed stretch around it."""
        changed, index = hunks(problem.path), problem.line - 1
        count = bisect.bisect_right(changed, index, key=lambda hunk: hunk[side * 2])
        past = index - changed[count - 1][side * 2 + 1] if count else index
        return problem.path, count, max(past, -1)

    def text(problem: Problem, side: int) -> str:
        return (before, now)[side][problem.path].line(problem.line).strip()

    def gist(problem: Problem, side: int) -> Hashable:
        """The word that a problem points at, and its message without the words of its line."""
        line = (before, now)[side][problem.path].line(problem.line)
        own = set(_WORD.findall(line))
        rest = tuple(word for word in _WORD.findall(problem.message) if word not in own)
        return tuple(_WORD.findall(line[problem.column - 1 :])[:1]), rest

    # From the surest sign to the weakest. Side 0 is before, 1 is now.
    keys: list[Callable[[Problem, int], Hashable]] = [
        lambda it, side: (stretch(it, side), text(it, side), it.column, it.code, it.message),
        # The line moved, perhaps to another file.
        lambda it, side: (text(it, side), it.code, it.message),
        # The line was edited, and its error stayed.
        lambda it, side: (stretch(it, side), it.code, it.message),
        # Something else on the line was renamed.
        lambda it, side: (stretch(it, side), it.code, gist(it, side)),
        # The line stayed, and its message names something that changed.
        lambda it, side: (stretch(it, side), text(it, side), it.column, it.code or it.message),
    ]
    for key in keys:
        unclaimed: dict[Hashable, list[Problem]] = {}
        for problem in old:
            unclaimed.setdefault(key(problem, 0), []).append(problem)
        new = [it for it in new if not (twins := unclaimed.get(key(it, 1))) or not twins.pop()]
        old = [it for twins in unclaimed.values() for it in twins]
    return list(new)
