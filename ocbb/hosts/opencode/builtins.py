"""What ocbb does around the host's own tools and file mentions."""

import base64
import os
import urllib.parse
import urllib.request
from collections.abc import Mapping
from typing import Any

from ocbb.core.context import Project
from ocbb.errors import OcbbError
from ocbb.hashline import document as documents
from ocbb.hosts.opencode import editing
from ocbb.hosts.opencode.hosts import V1, Host
from ocbb.tools import read

SHELLS = ("bash", "shell")
READ_NOTE = "\n\nCorrection: text lines come as `LINE#ID|text`. The `LINE#ID|` anchor is not part of the file."


def anchoring(project: Project) -> bool:
    return project.config.tool_on("hashline_edit")


def hidden(project: Project, model: str) -> list[str]:
    """A model gets the edit tool under one name. That is `edit`, except where v1 withholds it from newer GPT models."""
    lacks_edit = "gpt-" in model and "gpt-4" not in model and "oss" not in model
    return [editing.ANCHORED] if editing.of(project).replaces_edit and not lacks_edit else []


def before(host: Host, project: Project, tool: str, arguments: Mapping[str, Any]) -> str | None:
    """A reason to stop a read. The host would call a UTF-16 file binary, and no hook can mend its error."""
    if tool != "read":
        return None
    path = project.workspace.resolve(str(arguments.get(host.path_argument, "")))
    if not host.inside(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        if not documents.is_utf16(file.read(2)):
            return None
    return "This file is UTF-16, which read cannot show. Use grep with pattern ^, this path and output_mode content."


def after(host: Host, project: Project, tool: str, arguments: Mapping[str, Any], text: str) -> str | None:
    """What a built-in tool's output becomes; None to leave it."""
    if tool == "read":
        return _anchored(host, project, arguments, text) if anchoring(project) else None
    if tool not in ("write", "edit", *SHELLS):
        return None
    if project.index and tool in SHELLS:
        project.index.invalidate()
    elif project.index:
        path = project.workspace.resolve(str(arguments.get(host.path_argument, "")))
        project.index.changed([project.workspace.name(path)])
    if tool != "write" or (rest := host.after_write_notice(text)) is None:
        return None
    content = str(arguments["content"])
    count = content.count("\n") + (not content.endswith("\n") and content != "")
    return f"File written successfully. {count} lines written.{rest}"


def mentioned_texts(host: Host, project: Project, texts: list[str | None]) -> list[str | None]:
    """For v1, which reads a mentioned file into the part after its note: each part's new text, or None."""
    notes = [V1.mention_arguments(text) if text else None for text in [None, *texts[:-1]]]
    pairs = zip(notes, texts, strict=False)
    return [_anchored(host, project, note, text) if note and text else None for note, text in pairs]


def mentioned_file(project: Project, file: Mapping[str, Any]) -> Mapping[str, Any]:
    """For v2, which attaches a mentioned file whole: the same attachment with anchored text."""
    url = urllib.parse.urlsplit(file["uri"])
    if url.scheme != "file":
        return file
    path = os.path.realpath(urllib.request.url2pathname(url.path))
    span = {key: int(value) for key, value in urllib.parse.parse_qsl(url.query) if value.isdecimal()}
    first = max(span.get("start", 1), 1)
    if path.lower().endswith(".pdf"):  # it can be all ASCII
        return file
    try:
        page = read.page(project, path, first, max(span["end"] - first + 1, 1) if "end" in span else 0)
    except OcbbError:
        return file  # an image, a directory or a missing file: the host knows what to do
    return {
        **file,
        "uri": f"data:text/plain;base64,{base64.b64encode(page.text.encode()).decode()}",
        "source": {"type": "uri", "uri": file["uri"]},
        "name": file.get("name") or project.workspace.label(path),
    }


def _anchored(host: Host, project: Project, arguments: Mapping[str, Any], text: str) -> str | None:
    """The host's text is lossy, so the rows come from the bytes on disk."""
    output = host.parse_read(text)
    if not output:
        return None
    path = project.workspace.resolve(output.path)
    try:
        page = read.page(project, path, int(arguments.get("offset") or 1), int(arguments.get("limit") or 0))
    except OcbbError as error:
        return f"{text}\nThese lines have no anchors: {error}"
    return output.head + page.text + output.tail
