"""Gets a server's current diagnostics for a file. Every method waits for an answer, never for a fixed time."""

from collections.abc import Sequence
from typing import NamedTuple

from ocbb.errors import OcbbError
from ocbb.features.lsp import programs, protocol, tsserver
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.connection import Deadline
from ocbb.features.lsp.protocol import Diagnostic, DiagnosticReport
from ocbb.features.lsp.source import SourceText

SEVERITIES = ("error", "warning", "information", "hint")
_MESSAGE_WIDTH = 500


class Problem(NamedTuple):
    """A diagnostic, with its line and column counted from 1."""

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


def of(client: LspClient, sources: Sequence[SourceText], deadline: Deadline, least: str = "error") -> list[Problem]:
    """Return the problems of open files, down to a severity, in order."""
    if client.wraps_tsserver:
        found = [tsserver.diagnostics(client, source.path, deadline, hints=least == "hint") for source in sources]
    else:
        pushed = None if client.offers("diagnostic") else _pushed(client, sources, deadline)
        found = [_pulled(client, source, deadline) for source in sources] if pushed is None else pushed
    wanted = SEVERITIES[: SEVERITIES.index(least) + 1]
    problems = sorted(
        _problem(client, source, diagnostic) for source, own in zip(sources, found, strict=True) for diagnostic in own
    )
    # pyright can report one problem twice, with the members of a union in another order.
    unique = {
        problem._replace(message="".join(sorted(problem.message))): problem
        for problem in problems
        if problem.severity in wanted
    }
    return list(unique.values())


def _problem(client: LspClient, source: SourceText, found: Diagnostic) -> Problem:
    message = "; ".join(" ".join(line.split()) for line in found.message.splitlines() if line.strip())
    message = message if len(message) <= _MESSAGE_WIDTH else f"{message[:_MESSAGE_WIDTH]}…"
    severity = SEVERITIES[min(max(found.severity or 1, 1), len(SEVERITIES)) - 1]
    code = "" if found.code is None else str(found.code)
    return Problem(source.path, *source.place(found.range.start), severity, message, found.source or client.name, code)


def _pulled(client: LspClient, source: SourceText, deadline: Deadline) -> list[Diagnostic]:
    """Request a file's diagnostics from a server that supports pull diagnostics."""
    client.state.linted = False
    report = client.ask("textDocument/diagnostic", protocol.about(source.path), DiagnosticReport, deadline)
    if programs.stem(client.launch.argv[0]) == "vscode-eslint-language-server" and not client.state.linted:
        raise OcbbError(f"{client.name} failed on {source.document.label}. Run eslint on it to see why.")
    return report.items if report else []


def _pushed(client: LspClient, sources: Sequence[SourceText], deadline: Deadline) -> list[list[Diagnostic]] | None:
    """Wait for the files' published diagnostics, or return None if the server turns out to support pulling.

    The files are reopened first, because only that makes every server publish.
    """
    state = client.state
    for source in sources:
        client.close_file(source.path)
    client.barrier(deadline)
    state.published.clear()
    for source in sources:
        client.open_file(source.path, source.document)

    def arrived(path: str) -> bool:
        latest = state.published.get(path)
        return latest is not None and (latest.version == client.version(path) or not state.versioned)

    def settled() -> bool:
        return not state.working and all(arrived(source.path) for source in sources)

    client.connection.wait(lambda: client.offers("diagnostic") or settled(), deadline)
    return None if client.offers("diagnostic") else [state.published[source.path].diagnostics for source in sources]
