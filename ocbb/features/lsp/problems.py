"""A server's diagnostics for a file, as it is now. Each way of getting them waits for an answer, never for a time."""

from collections.abc import Sequence
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.features.lsp import programs, protocol, tsserver
from ocbb.features.lsp.client import Client
from ocbb.features.lsp.connection import Patience
from ocbb.features.lsp.protocol import Diagnostic, Report
from ocbb.features.lsp.source import Source

SEVERITIES = ("error", "warning", "information", "hint")
_MESSAGE_WIDTH = 500


class Problem(NamedTuple):
    path: str
    line: int
    column: int
    severity: str
    message: str
    source: str
    code: str

    @property
    def text(self) -> str:
        return f"{self.line}:{self.column} {self.severity}: {self.message} [{f'{self.source} {self.code}'.strip()}]"


def of(client: Client, sources: Sequence[Source], patience: Patience, least: str = "error") -> list[Problem]:
    """The problems of open files, down to a severity, in order."""
    if client.wraps_tsserver:
        found = [tsserver.diagnostics(client, it.path, patience, hints=least == "hint") for it in sources]
    else:
        pushed = None if client.offers("diagnostic") else _pushed(client, sources, patience)
        found = [_pulled(client, it, patience) for it in sources] if pushed is None else pushed
    wanted = SEVERITIES[: SEVERITIES.index(least) + 1]
    problems = sorted(_problem(client, source, it) for source, own in zip(sources, found, strict=True) for it in own)
    # pyright can report one problem twice, with the members of a union in another order.
    unique = {it._replace(message="".join(sorted(it.message))): it for it in problems if it.severity in wanted}
    return list(unique.values())


def _problem(client: Client, source: Source, found: Diagnostic) -> Problem:
    message = "; ".join(" ".join(line.split()) for line in found.message.splitlines() if line.strip())
    message = message if len(message) <= _MESSAGE_WIDTH else f"{message[:_MESSAGE_WIDTH]}…"
    severity = SEVERITIES[min(max(found.severity or 1, 1), len(SEVERITIES)) - 1]
    code = "" if found.code is None else str(found.code)
    return Problem(source.path, *source.place(found.range.start), severity, message, found.source or client.name, code)


def _pulled(client: Client, source: Source, patience: Patience) -> list[Diagnostic]:
    client.inbox.linted = False
    report = client.ask("textDocument/diagnostic", protocol.about(source.path), Report, patience)
    if programs.stem(client.launch.argv[0]) == "vscode-eslint-language-server" and not client.inbox.linted:
        raise OcbbError(f"{client.name} failed on {source.document.label}. Run eslint on it to see why.")
    return report.items if report else []


def _pushed(client: Client, sources: Sequence[Source], patience: Patience) -> list[list[Diagnostic]] | None:
    """Opening a file anew is what makes every server publish. None if it turns out to take requests instead."""
    inbox = client.inbox
    for source in sources:
        client.close_file(source.path)
    client.barrier(patience)
    inbox.published.clear()
    for source in sources:
        client.open_file(source.path, source.document)

    def arrived(path: str) -> bool:
        latest = inbox.published.get(path)
        return latest is not None and (latest.version == client.version(path) or not inbox.versioned)

    def settled() -> bool:
        return not inbox.working and all(arrived(it.path) for it in sources)

    client.connection.wait(lambda: client.offers("diagnostic") or settled(), patience)
    return None if client.offers("diagnostic") else [inbox.published[it.path].diagnostics for it in sources]
