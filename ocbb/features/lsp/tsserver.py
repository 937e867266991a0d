"""Asks the tsserver behind typescript-language-server directly, where the protocol gives no reliable answer."""

import os
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from ocbb.features.lsp import protocol
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.connection import CrashedError, Deadline
from ocbb.features.lsp.protocol import Diagnostic, Position, Range

T = TypeVar("T")
_SEVERITIES = {"error": 1, "warning": 2, "message": 3, "suggestion": 4}


class _Point(Struct):
    line: int
    offset: int


class _Finding(Struct):
    start: _Point
    text: str
    category: str
    code: int | None = None


class _Project(Struct, rename="camel"):
    file_names: tuple[str, ...] = ()


def diagnostics(client: LspClient, path: str, deadline: Deadline, *, hints: bool) -> list[Diagnostic]:
    """Request a file's diagnostics. The published ones arrive in parts, with no version and no end marker."""
    found = []
    kinds = ["syntactic", "semantic", "suggestion"] if hints else ["syntactic", "semantic"]
    for kind in kinds:
        for finding in _ask(client, f"{kind}DiagnosticsSync", path, list[_Finding], deadline):
            start = Position(finding.start.line - 1, finding.start.offset - 1)
            found.append(
                Diagnostic(Range(start, start), finding.text, _SEVERITIES.get(finding.category), finding.code, "ts")
            )
    return found


def project_files(client: LspClient, path: str, deadline: Deadline) -> set[str]:
    """Return the files of an open file's project, as `os.path.normcase` gives them."""
    project = _ask(client, "projectInfo", path, _Project, deadline, needFileNameList=True)
    return set(map(os.path.normcase, project.file_names))


def _ask(client: LspClient, request: str, path: str, kind: type[T], deadline: Deadline, **more: object) -> T:
    params = {"command": "typescript.tsserverRequest", "arguments": [request, {"file": protocol.uri_of(path), **more}]}
    reply = client.ask("workspace/executeCommand", params, dict[str, Any], deadline)
    if not reply or reply.get("body") is None:
        raise CrashedError(f"{client.name} lost its tsserver.")
    return msgspec.convert(reply["body"], kind)
