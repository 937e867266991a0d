"""The protocol types that ocbb reads, and the capabilities that it announces."""

import os
import pathlib
import urllib.parse
from typing import Any

from msgspec import Struct


class Position(Struct, frozen=True, order=True):
    line: int
    character: int


class Range(Struct, frozen=True, order=True):
    start: Position
    end: Position


class Location(Struct, frozen=True):
    uri: str
    range: Range


class Diagnostic(Struct, frozen=True):
    range: Range
    message: str
    severity: int | None = None
    code: int | str | None = None
    source: str | None = None


class DiagnosticReport(Struct, frozen=True):
    items: list[Diagnostic]


class Publication(Struct, frozen=True):
    uri: str
    diagnostics: list[Diagnostic]
    version: int | None = None


class RawSymbol(Struct, frozen=True, rename="camel"):
    """A DocumentSymbol, with ranges and children, or a SymbolInformation, with a location and a container."""

    name: str
    kind: int
    range: Range | None = None
    selection_range: Range | None = None
    children: "list[RawSymbol] | None" = None
    location: Location | None = None
    container_name: str | None = None


class TextEdit(Struct, frozen=True, rename="camel"):
    range: Range
    new_text: str


class _Named(Struct, frozen=True):
    uri: str


class DocumentChange(Struct, frozen=True, rename="camel"):
    """Edits to a document or, without one, a file to create, rename or delete."""

    text_document: _Named | None = None
    edits: tuple[TextEdit, ...] = ()


class WorkspaceEdit(Struct, frozen=True, rename="camel"):
    changes: dict[str, list[TextEdit]] | None = None
    document_changes: list[DocumentChange] | None = None


def capabilities(*, published: bool) -> dict[str, Any]:
    """Return the client's capabilities. With `published`, the server may send diagnostics unasked."""
    return {
        "general": {"positionEncodings": ["utf-16"]},
        "window": {"workDoneProgress": True},
        "workspace": {
            "configuration": True,
            "workspaceFolders": True,
            "workspaceEdit": {"documentChanges": True},
            "didChangeWatchedFiles": {"dynamicRegistration": True, "relativePatternSupport": True},
        },
        "textDocument": {
            "definition": {},
            "references": {},
            "rename": {"prepareSupport": True},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
            **({"publishDiagnostics": {"versionSupport": True}} if published else {}),
            "diagnostic": {"dynamicRegistration": True},
        },
        "experimental": {"serverStatusNotification": True},
    }


def uri_of(path: str) -> str:
    return pathlib.Path(path).as_uri()


def about(path: str) -> dict[str, Any]:
    """Return the request parameters that name a file."""
    return {"textDocument": {"uri": uri_of(path)}}


def path_of(uri: str) -> str | None:
    """Return the real path of a file URI, or None for any other URI, such as that of a class in an archive."""
    url = urllib.parse.urlsplit(uri)
    if url.scheme != "file":
        return None
    path = os.fsdecode(urllib.parse.unquote_to_bytes(url.path))
    if os.name == "nt":
        path = f"//{url.netloc}{path}" if url.netloc else path.lstrip("/")
    return os.path.realpath(path)
