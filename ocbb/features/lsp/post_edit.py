"""The errors that an edit brought in, for its reply. The edit has landed, so nothing here may fail it."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ocbb import log
from ocbb.core import trust
from ocbb.core.context import Context, Project, Result
from ocbb.errors import OcbbError, plural
from ocbb.features.lsp import regressions
from ocbb.features.lsp.connection import LateError, Patience
from ocbb.features.lsp.servers import Servers
from ocbb.features.lsp.tools import listing
from ocbb.features.lsp.tools.listing import Item
from ocbb.hashline.writer import Change
from ocbb.process import Cancel

SECONDS = 5
_SHOWN = 10
_ROOM = 6000


class Report(NamedTuple):
    lines: list[str]  # none if no warm server answers for the files
    errors: list[dict[str, Any]] | None  # None if nothing was checked


def added_to(result: Result, context: Context, changes: Sequence[Change]) -> Result:
    # A moved file is compared with its old contents at its new place, so that its old errors stay old.
    earlier = {it.final_path: None if it.create else it.writes.before.data for it in changes if it.writes}
    # The edit itself took the right to read these files.
    found = report(context.project, earlier, context.cancel, lambda _: True, trusted=trust.for_call(context))
    data = result.data if found.errors is None else {**result.data, "new_errors": found.errors}
    return result._replace(text="\n".join([result.text, *found.lines]), data=data)


def report(
    project: Project, earlier: regressions.Earlier, cancel: Cancel, readable: Callable[[str], bool], *, trusted: bool
) -> Report:
    servers, patience = project.part(Servers), Patience.of(cancel, SECONDS)
    items: list[Item] = []
    checked, failed, partial = [], [], False
    for share in servers.share_out(earlier, trusted=trusted):
        if share.launch and servers.is_warm(share.launch):
            own = {path: earlier[path] for path in share.paths}
            work = functools.partial(regressions.compare, earlier=own, patience=patience)
            try:
                comparison = servers.use(share.launch, patience, work, start=False)
            except Exception as error:
                if not isinstance(error, OcbbError):
                    log.bug(error)
                cause = f"took over {SECONDS:g} s" if isinstance(error, LateError) else "gave no answer"
                failed.append(f"Not checked for new errors: {share.server.name} {cause}. Use lsp_diagnostics.")
                continue
            items += [Item.of(it, comparison.sources[it.path]) for it in comparison.errors]
            checked += [share.server.name] * bool(comparison.sources)
            partial |= bool(share.launch.server.caveat)
    items.sort(key=lambda it: it[:3])
    lines, errors = listing.render(project, [it for it in items if readable(it.path)][:_SHOWN], _ROOM)
    names = ", ".join(dict.fromkeys(checked))
    if items:
        lines.insert(0, f"{plural(len(items), 'new error')} ({names}):")
        lines += [f"[{len(items) - len(errors)} not shown; lsp_diagnostics lists them]"] * (len(items) > len(errors))
    elif checked and not partial:
        lines.append(f"No new errors in the edited {'files' if len(earlier) > 1 else 'file'} ({names}).")
    lines += dict.fromkeys(failed)
    return Report(lines, errors if checked else None)
