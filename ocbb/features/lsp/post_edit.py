"""Reports the errors that an edit introduced. The edit is already written, so nothing here may make it fail."""

import functools
from collections.abc import Container, Sequence
from typing import Any, NamedTuple

from ocbb import log
from ocbb.core import sharing, trust
from ocbb.core.context import Context, Project, Result
from ocbb.errors import CancelledError, OcbbError, plural
from ocbb.features.lsp import regressions
from ocbb.features.lsp.connection import Deadline, DeadlineError
from ocbb.features.lsp.servers import ServerPool
from ocbb.features.lsp.tools import listing
from ocbb.features.lsp.tools.listing import ListedPlace
from ocbb.hashline.writer import Change
from ocbb.process import Cancel

SECONDS = 5
_SHOWN = 10
_MAX_BYTES = 6000


class PostEditReport(NamedTuple):
    lines: list[str]  # none if no warm server answers for the files
    errors: list[dict[str, Any]] | None  # None if nothing was checked


class _Question(NamedTuple):
    earlier: regressions.Earlier
    readable: Container[str] | None
    trusted: bool


def added_to(result: Result, context: Context, changes: Sequence[Change]) -> Result:
    """Return the edit's result with a report of new errors appended."""
    # A moved file is compared with its old contents at its new place, so that its old errors stay old.
    earlier = {
        change.final_path: None if change.create else change.writes.before.data for change in changes if change.writes
    }
    # The edit itself took the right to read these files.
    found = report(context.project, earlier, context.cancel, None, trusted=trust.for_call(context))
    data = result.data if found.errors is None else {**result.data, "new_errors": found.errors}
    return result._replace(text="\n".join([result.text, *found.lines]), data=data)


def report(
    project: Project, earlier: regressions.Earlier, cancel: Cancel, readable: Container[str] | None, *, trusted: bool
) -> PostEditReport:
    """Ask the running servers for the files' new errors. If `readable` is given, only those files are quoted."""
    question = _Question(earlier, readable, trusted)
    try:
        return sharing.run(_report, question, sharing.unattended(project, cancel), "running language servers")
    except CancelledError:
        return PostEditReport([], None)


def _report(question: _Question, context: Context) -> PostEditReport:
    project, (earlier, readable, trusted) = context.project, question
    servers, deadline = project.part(ServerPool), Deadline.start(context.cancel, SECONDS)
    items: list[ListedPlace] = []
    checked, failed, partial = [], [], False
    for assignment in servers.assign(earlier, trusted=trusted):
        if assignment.launch and servers.is_warm(assignment.launch):
            own = {path: earlier[path] for path in assignment.paths}
            work = functools.partial(regressions.compare, earlier=own, deadline=deadline)
            try:
                comparison = servers.use(assignment.launch, deadline, work, start=False)
            except Exception as error:
                if not isinstance(error, OcbbError):
                    log.bug(error)
                cause = f"took over {SECONDS:g} s" if isinstance(error, DeadlineError) else "gave no answer"
                failed.append(f"Not checked for new errors: {assignment.server.name} {cause}. Use lsp_diagnostics.")
                continue
            items += [ListedPlace.of(problem, comparison.sources[problem.path]) for problem in comparison.errors]
            if comparison.sources:
                checked.append(assignment.server.name)
            partial |= bool(assignment.launch.server.caveat)
    items.sort(key=lambda item: item[:3])
    quoted = [item for item in items if readable is None or item.path in readable]
    lines, errors = listing.render(project, quoted[:_SHOWN], _MAX_BYTES)
    names = ", ".join(dict.fromkeys(checked))
    if items:
        lines.insert(0, f"{plural(len(items), 'new error')} ({names}):")
        if len(items) > len(errors):
            lines.append(f"[{len(items) - len(errors)} not shown; lsp_diagnostics lists them]")
    elif checked and not partial:
        lines.append(f"No new errors in the edited {'files' if len(earlier) > 1 else 'file'} ({names}).")
    lines += dict.fromkeys(failed)
    return PostEditReport(lines, errors if checked else None)
