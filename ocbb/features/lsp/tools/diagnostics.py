"""The `lsp_diagnostics` tool. It says "no errors" only of files that a server has answered for."""

import functools
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.core.context import Context, Result
from ocbb.errors import CancelledError, OcbbError, plural
from ocbb.features.lsp import DiagnosticsArguments, problems
from ocbb.features.lsp.client import Client
from ocbb.features.lsp.connection import Patience
from ocbb.features.lsp.problems import SEVERITIES
from ocbb.features.lsp.tools import coverage, listing
from ocbb.features.lsp.tools.listing import Item
from ocbb.tools import searching

MAX_FILES = 2000


class _Checked(NamedTuple):
    items: list[Item]
    paths: list[str]
    unreadable: list[str]


def run(arguments: DiagnosticsArguments, context: Context) -> Result:
    finder, scope = searching.finder(context), coverage.scope(context, arguments.file_path)
    paths = list(map(context.workspace.absolute, finder.holding([], scope)))
    if not paths:
        raise OcbbError(f"{arguments.file_path} holds no files of a language that has a server. Name a file.")
    shares, warnings = coverage.shares(context, paths, optional=True)
    if len({path for share in shares for path in share.paths}) > MAX_FILES:
        raise OcbbError(f"That is over the limit of {MAX_FILES:,} files. Name a smaller directory.")
    patience = coverage.patience(context)
    items: list[Item] = []
    checked: set[str] = set()
    names, unreadable = [], list(finder.ripgrep.warnings)
    for share in shares:
        assert share.launch
        work = functools.partial(_check, paths=share.paths, least=arguments.severity, patience=patience)
        try:
            done = coverage.servers(context).use(share.launch, patience, work)
        except CancelledError:
            raise
        except OcbbError as error:
            warnings.append(f"{share.server.name} did not check {coverage.named(context, share.paths)}. {error}")
            continue
        items += done.items
        checked.update(done.paths)
        names.append(share.server.name)
        unreadable += done.unreadable
        warnings += filter(None, [share.launch.server.caveat])
    if not checked:
        raise OcbbError(" ".join(dict.fromkeys([*unreadable[:1], *warnings])))
    result = _reply(context, arguments, items, f"{plural(len(checked), 'file')} ({', '.join(dict.fromkeys(names))})")
    warnings = [*dict.fromkeys(warnings), *searching.skipped(set(unreadable))]
    return result._replace(data={**result.data, "checked": len(checked)}, warnings=warnings)


def _check(client: Client, paths: Sequence[str], least: str, patience: Patience) -> _Checked:
    done = _Checked([], [], [])
    for sources in client.batches(paths, done.unreadable):
        done.items.extend(Item.of(it, client.source(it.path)) for it in problems.of(client, sources, patience, least))
        done.paths.extend(source.path for source in sources)
    return done


def _reply(context: Context, arguments: DiagnosticsArguments, items: list[Item], checked: str) -> Result:
    if not items:
        what = {"error": "errors", "warning": "errors or warnings"}.get(arguments.severity, "diagnostics")
        return listing.nothing("diagnostics", f"No {what} in {checked}.", found=True)
    counts = Counter(it.details["severity"] for it in items)
    summary = ", ".join(plural(counts[it], "note" if it == "information" else it) for it in SEVERITIES if counts[it])
    # Files with errors come first, so that warnings cannot push them off the page.
    failing = {it.path for it in items if it.details["severity"] == "error"}
    items.sort(key=lambda it: (it.path not in failing, it.path, it.line, it.column))
    return listing.page(
        context.project, items, arguments.offset, "diagnostics", "diagnostic", f"{summary} in {checked}."
    )
