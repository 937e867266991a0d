"""The `lsp_diagnostics` tool. It says "no errors" only of files that a server has answered for."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.core.context import Context, Result
from ocbb.errors import CancelledError, OcbbError, plural
from ocbb.features.lsp import DiagnosticsArguments, problems
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.connection import Deadline
from ocbb.features.lsp.problems import SEVERITIES
from ocbb.features.lsp.tools import coverage, listing
from ocbb.features.lsp.tools.listing import ListedPlace
from ocbb.tools import searching

MAX_FILES = 2000


class _Checked(NamedTuple):
    items: list[ListedPlace]
    paths: list[str]
    unreadable: list[str]


def run(arguments: DiagnosticsArguments, context: Context) -> Result:
    finder, scope = searching.finder(context), coverage.scope(context, arguments.file_path)
    paths = list(map(context.workspace.absolute, finder.holding([], scope)))
    if not paths:
        raise OcbbError(f"{arguments.file_path} holds no files of a language that has a server. Name a file.")
    assignments, warnings = coverage.assignments(context, paths, optional=True)
    if len({path for assignment in assignments for path in assignment.paths}) > MAX_FILES:
        raise OcbbError(f"That is over the limit of {MAX_FILES:,} files. Name a smaller directory.")
    deadline = coverage.deadline(context)
    items: list[ListedPlace] = []
    checked: set[str] = set()
    names, unreadable = [], list(finder.ripgrep.warnings)
    for assignment in assignments:
        assert assignment.launch
        work = functools.partial(_check, paths=assignment.paths, least=arguments.severity, deadline=deadline)
        try:
            done = coverage.servers(context).use(assignment.launch, deadline, work)
        except CancelledError:
            raise
        except OcbbError as error:
            warnings.append(
                f"{assignment.server.name} did not check {coverage.named(context, assignment.paths)}. {error}"
            )
            continue
        items += done.items
        checked.update(done.paths)
        names.append(assignment.server.name)
        unreadable += done.unreadable
        warnings += filter(None, [assignment.launch.server.caveat])
    if not checked:
        raise OcbbError(" ".join(dict.fromkeys([*unreadable[:1], *warnings])))
    result = _reply(context, arguments, items, f"{plural(len(checked), 'file')} ({', '.join(dict.fromkeys(names))})")
    warnings = [*dict.fromkeys(warnings), *searching.skipped(set(unreadable))]
    return result._replace(data={**result.data, "checked": len(checked)}, warnings=warnings)


def _check(client: LspClient, paths: Sequence[str], least: str, deadline: Deadline) -> _Checked:
    done = _Checked([], [], [])
    for sources in client.batches(paths, done.unreadable):
        done.items.extend(
            ListedPlace.of(problem, client.source(problem.path))
            for problem in problems.of(client, sources, deadline, least)
        )
        done.paths.extend(source.path for source in sources)
    return done


def _reply(context: Context, arguments: DiagnosticsArguments, items: list[ListedPlace], checked: str) -> Result:
    if not items:
        what = {"error": "errors", "warning": "errors or warnings"}.get(arguments.severity, "diagnostics")
        return listing.nothing("diagnostics", f"No {what} in {checked}.", found=True)
    counts = Counter(item.details["severity"] for item in items)
    summary = ", ".join(
        plural(counts[severity], "note" if severity == "information" else severity)
        for severity in SEVERITIES
        if counts[severity]
    )
    # Files with errors come first, so that warnings cannot push them off the page.
    failing = {item.path for item in items if item.details["severity"] == "error"}
    items.sort(key=lambda item: (item.path not in failing, item.path, item.line, item.column))
    return listing.page(context, items, arguments.offset, "diagnostics", "diagnostic", f"{summary} in {checked}.")
