"""Adjusts OpenCode's own tools and file mentions: it adds anchors to their text, and tells the index of writes."""

import base64
import os
import urllib.parse
from collections.abc import Callable, Mapping
from typing import Any

from ocbb import charsets
from ocbb.core import schema
from ocbb.core.context import Context, Project
from ocbb.errors import OcbbError
from ocbb.hosts.opencode import editing
from ocbb.hosts.opencode.access import HostAccess
from ocbb.hosts.opencode.hosts import V1, Host
from ocbb.process import Cancel
from ocbb.tools import directory_map, read

Rules = Callable[[], object]  # returns the permission rules of the caller, as the host writes them

SHELLS = ("bash", "shell")
READ_NOTE = (
    "\n\nLines come only as `ANCHOR|text`; the prefix is not in the file. "
    "With no symbol or range, a long source file gives an outline."
)


def anchoring(project: Project) -> bool:
    """Whether lines are shown with anchors, which is so while the tool that takes them is on."""
    return project.config.tool_on("hashline_edit")


def schemas(host: Host, project: Project) -> dict[str, Any]:
    """Return the schemas that replace those of the host's own tools: its read also takes a `symbol`."""
    if not anchoring(project):
        return {}
    names = {"filePath": host.path_argument}
    properties = {names.get(name, name): field for name, field in schema.of(read.TOOL)["properties"].items()}
    return {"read": {"type": "object", "properties": properties, "required": [host.path_argument]}}


def hidden(project: Project, model: str) -> list[str]:
    """Return the names of the edit tool to hide from a model, so that it gets the tool under one name only.

    That name is `edit`, except where v1 withholds `edit` from newer GPT models.
    """
    lacks_edit = "gpt-" in model and "gpt-4" not in model and "oss" not in model
    tool = editing.of(project)
    return [editing.ANCHORED] if tool.replaces_edit and (tool.keeps_patch or not lacks_edit) else []


def before(host: Host, project: Project, tool: str, arguments: Mapping[str, Any]) -> str | None:
    """Return a reason to refuse a read of a UTF-16 file. The host calls it binary, and no hook can mend that error."""
    if tool != "read":
        return None
    path = project.workspace.resolve(str(arguments.get(host.path_argument, "")))
    if not host.inside(path) or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return None
    with open(path, "rb") as file:
        if not charsets.is_utf16(file.read(2)):
            return None
    return "This file is UTF-16, which read cannot show. Use grep with pattern ^, this path and output_mode content."


def after(host: Host, project: Project, tool: str, arguments: Mapping[str, Any], text: str) -> str | None:
    """Handle the end of a call to one of the host's tools. Return its new output, or None to leave it as it is."""
    if tool == "read":
        return _anchored(host, project, arguments, text) if anchoring(project) else None
    if tool not in ("write", "edit", *SHELLS):
        return None
    if tool in SHELLS:
        project.files_changed(None)
    else:
        path = project.workspace.resolve(str(arguments.get(host.path_argument, "")))
        project.files_changed([project.workspace.name(path)])
    if tool != "write" or (rest := host.after_write_notice(text)) is None:
        return None
    content = str(arguments["content"])
    count = content.count("\n")
    if content and not content.endswith("\n"):
        count += 1
    return f"File written successfully. {count} lines written.{rest}"


def mentioned_texts(host: Host, project: Project, texts: list[str | None]) -> list[str | None]:
    """Return the anchored text of each part of a v1 message that holds a mentioned file, and None for the others.

    v1 puts a note that names the file in one part, and the file's text in the next.
    """
    notes = [V1.mention_arguments(text) if text else None for text in [None, *texts[:-1]]]
    pairs = zip(notes, texts, strict=False)
    # With an offset, a long file comes as text and not as an outline.
    return [
        _anchored(host, project, note | {"offset": note.get("offset") or 1}, text) if note and text else None
        for note, text in pairs
    ]


def mentioned_file(project: Project, file: Mapping[str, Any]) -> Mapping[str, Any]:
    """Return v2's attachment for a mentioned file, with anchors added to its text."""
    url = urllib.parse.urlsplit(file["uri"])
    if url.scheme != "file":
        return file
    from urllib.request import url2pathname  # this takes 2 MB, and few sessions need it

    path = os.path.realpath(url2pathname(url.path))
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
    """Return the output of the host's read with anchored lines. They come from the disk, as the host's are lossy.

    The host has checked its permissions by now, and its text around the lines, such as nested instructions, is kept.
    """
    output = host.parse_read(text)
    if not output:
        return None
    path = project.workspace.resolve(output.path)
    try:
        page = read.view(project, path, _read_arguments(path, arguments), for_model=True)
    except OcbbError as error:
        if arguments.get("symbol"):  # the host's text is the whole file, which was not asked for
            return f"{output.head}{error}{output.tail}"
        return f"{text}\nThese lines have no anchors: {error}"
    return output.head + page.text + output.tail


def mapped(host: Host, project: Project, arguments: Mapping[str, Any], text: str, rules: Rules) -> str | None:
    """Return the host's listing of a directory as a map, or None if the text is no listing or must stay as it is."""
    output = host.parse_listing(text) if anchoring(project) else None
    if not output:
        return None
    path = project.workspace.resolve(output.path)
    # The host's permission covered only the names, and its rules may know a linked directory by another path.
    if path != os.path.normpath(os.path.join(host.directory, output.path)) or not host.inside(path):
        return None

    def relay(request: str, _: object) -> object:
        if request != "rules":
            raise OcbbError("A hook cannot ask for a permission.")
        return rules()

    context = Context(project, HostAccess(host, relay), Cancel(), for_model=True)
    try:
        given = _read_arguments(path, arguments)
        return output.head + directory_map.render(context, path, given.offset, given.limit).text + output.tail
    except (OcbbError, OSError):
        return None


def _read_arguments(path: str, given: Mapping[str, Any]) -> read.ReadArguments:
    return read.TOOL.parse({"filePath": path} | {name: given.get(name) for name in ("symbol", "offset", "limit")})
