"""Asking the tsserver behind typescript-language-server for what the protocol has no sure way to tell."""

import os
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from ocbb.features.lsp import protocol
from ocbb.features.lsp.client import Client
from ocbb.features.lsp.connection import CrashedError, Patience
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


def diagnostics(client: Client, path: str, patience: Patience, *, hints: bool) -> list[Diagnostic]:
    """The published ones come in parts, with no version and no last word."""
    found = []
    for kind in ["syntactic", "semantic", *["suggestion"] * hints]:
        for it in _ask(client, f"{kind}DiagnosticsSync", path, list[_Finding], patience):
            start = Position(it.start.line - 1, it.start.offset - 1)
            found.append(Diagnostic(Range(start, start), it.text, _SEVERITIES.get(it.category), it.code, "ts"))
    return found


def project_files(client: Client, path: str, patience: Patience) -> set[str]:
    """The files of an open file's project, as `os.path.normcase` gives them."""
    project = _ask(client, "projectInfo", path, _Project, patience, needFileNameList=True)
    return set(map(os.path.normcase, project.file_names))


def _ask(client: Client, request: str, path: str, kind: type[T], patience: Patience, **more: object) -> T:
    params = {"command": "typescript.tsserverRequest", "arguments": [request, {"file": protocol.uri_of(path), **more}]}
    reply = client.ask("workspace/executeCommand", params, dict[str, Any], patience)
    if not reply or reply.get("body") is None:
        raise CrashedError(f"{client.name} lost its tsserver.")
    return msgspec.convert(reply["body"], kind)
