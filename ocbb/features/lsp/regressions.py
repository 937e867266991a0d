"""Finds the errors that a change introduced, by comparing the diagnostics of the new and the old contents."""

import bisect
import contextlib
import functools
import os
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from ocbb.core import sharing
from ocbb.core.context import Context, Project
from ocbb.errors import CancelledError, OcbbError
from ocbb.features.lsp import problems
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.connection import Deadline
from ocbb.features.lsp.problems import Problem
from ocbb.features.lsp.servers import ServerPool
from ocbb.features.lsp.source import SourceText
from ocbb.hashline import align
from ocbb.hashline.document import Document, NotTextError
from ocbb.process import Cancel

Earlier = Mapping[str, bytes | None]  # what each real path held before; None if it did not exist
_WORD = re.compile(r"\w+")


class Comparison(NamedTuple):
    errors: list[Problem]
    sources: dict[str, SourceText]  # the files that were checked, as they are now


def in_project(project: Project, earlier: Earlier, cancel: Cancel, *, seconds: float, trusted: bool) -> list[Problem]:
    """Like `new_errors`, with the project's servers, which may be those of the shared service."""
    return sharing.run(
        _new_errors, (earlier, seconds, trusted), sharing.unattended(project, cancel), "language servers"
    )


def _new_errors(question: tuple[Earlier, float, bool], context: Context) -> list[Problem]:
    earlier, seconds, trusted = question
    return new_errors(context.project.part(ServerPool), earlier, context.cancel, seconds=seconds, trusted=trusted)


def new_errors(
    servers: ServerPool, earlier: Earlier, cancel: Cancel, *, seconds: float = 60, trusted: bool = False
) -> list[Problem]:
    """Return the files' new errors, starting servers as needed. A missing, broken or slow server gives none."""
    deadline, found = Deadline.start(cancel, seconds), []
    for assignment in servers.assign(earlier, trusted=trusted):
        if assignment.launch:
            work = functools.partial(
                compare, earlier={path: earlier[path] for path in assignment.paths}, deadline=deadline
            )
            try:
                found += servers.use(assignment.launch, deadline, work).errors
            except CancelledError:
                raise
            except OcbbError:
                continue
    return sorted(found)


def compare(client: LspClient, earlier: Earlier, deadline: Deadline) -> Comparison:
    """Find the new errors with one server. It is shown the old contents only if the new ones have errors."""
    now, before = {}, {}
    for path in earlier:
        with contextlib.suppress(OcbbError):
            now[path] = client.open_file(path)
    errors = problems.of(client, list(now.values()), deadline)
    last = client.last_errors.get(next(iter(earlier))) if len(earlier) == 1 else None
    for path, source in now.items():
        client.last_errors[path] = source.document.data, [error for error in errors if error.path == path]
    if not errors:
        return Comparison([], now)
    for path, data in earlier.items():
        if last and last[0] == data:
            return Comparison(subtract(errors, last[1], now, {path: SourceText(path, Document(data, path))}), now)
        with contextlib.suppress(NotTextError):
            if data is not None:
                before[path] = client.open_file(path, Document(data, path))
    old = problems.of(client, list(before.values()), deadline)
    # A server looks for an imported file on the disk, so it misses a deleted one in the old contents too.
    deleted = {os.path.splitext(os.path.basename(path))[0] for path in before if path not in now}
    old = [problem for problem in old if not _is_import_of(deleted, problem, before[problem.path])]
    return Comparison(subtract(errors, old, now, before), now)


def _is_import_of(modules: set[str], problem: Problem, source: SourceText) -> bool:
    """Whether a problem is about the import of one of these modules."""
    is_import = {"import", "from", "require"}.intersection(_WORD.findall(source.line(problem.line)))
    return bool(is_import) and any(re.search(rf"\b{re.escape(module)}\b", problem.message) for module in modules)


def subtract(
    new: Sequence[Problem], old: Sequence[Problem], now: Mapping[str, SourceText], before: Mapping[str, SourceText]
) -> list[Problem]:
    """Return the new problems that no old one accounts for. Each old one accounts for one at most."""

    @functools.cache
    def hunks(path: str) -> list[align.Hunk]:
        both = path in before and path in now
        return align.hunks(before[path].document.lines, now[path].document.lines) if both else []

    def position(problem: Problem, side: int) -> Hashable:
        """Return a position that both versions share: a kept line, or else the changed hunk that holds it."""
        changed, index = hunks(problem.path), problem.line - 1
        count = bisect.bisect_right(changed, index, key=lambda hunk: hunk[side * 2])
        past = index - changed[count - 1][side * 2 + 1] if count else index
        return problem.path, count, max(past, -1)

    def text(problem: Problem, side: int) -> str:
        return (before, now)[side][problem.path].line(problem.line).strip()

    def essence(problem: Problem, side: int) -> Hashable:
        """Return the word that a problem points at, and its message without the words of its line."""
        line = (before, now)[side][problem.path].line(problem.line)
        own = set(_WORD.findall(line))
        rest = tuple(word for word in _WORD.findall(problem.message) if word not in own)
        return tuple(_WORD.findall(line[problem.column - 1 :])[:1]), rest

    # From the surest sign to the weakest. Side 0 is before, 1 is now.
    keys: list[Callable[[Problem, int], Hashable]] = [
        lambda problem, side: (
            position(problem, side),
            text(problem, side),
            problem.column,
            problem.code,
            problem.message,
        ),
        # The line moved, perhaps to another file.
        lambda problem, side: (text(problem, side), problem.code, problem.message),
        # The line was edited, and its error stayed.
        lambda problem, side: (position(problem, side), problem.code, problem.message),
        # Something else on the line was renamed.
        lambda problem, side: (position(problem, side), problem.code, essence(problem, side)),
        # The line stayed, and its message names something that changed.
        lambda problem, side: (
            position(problem, side),
            text(problem, side),
            problem.column,
            problem.code or problem.message,
        ),
    ]
    for key in keys:
        unclaimed: dict[Hashable, list[Problem]] = {}
        for problem in old:
            unclaimed.setdefault(key(problem, 0), []).append(problem)
        unmatched = []
        for problem in new:
            if twins := unclaimed.get(key(problem, 1)):
                twins.pop()
            else:
                unmatched.append(problem)
        new = unmatched
        old = [problem for twins in unclaimed.values() for problem in twins]
    return list(new)
