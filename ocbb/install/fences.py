"""Named blocks in a Markdown text, between two comment lines. Adding one and removing it gives the text back."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ocbb.errors import OcbbError

# A marker is `<!-- BEGIN PREFIX:NAME -->`. Each prefix has its own names.
INSTRUCTIONS, HOOK_RULES = "OCBB", "OCBB-HOOK"
# agent-config's markers are escaped too, since it would take them for blocks of its own.
_LOOKALIKE = re.compile(r"^([ \t]*)(?=\\*<!-- (?:BEGIN|END) (?:OCBB(?:-HOOK)?|AGENT-CONFIG(?:-INSTR)?):)", re.MULTILINE)


class FencedBlock(NamedTuple):
    """A block's offsets in the text, with and without its two markers."""

    start: int
    body_start: int
    body_end: int
    end: int


def markers(text: str, prefix: str) -> Iterator[re.Match[str]]:
    """Find the markers with a prefix. The groups of each are BEGIN or END, and the name."""
    # What follows an END on its line is the user's: `>>` puts it there in a file with no final newline.
    return re.finditer(rf"(?:^|(?<=\A\ufeff))[ \t]*<!-- (BEGIN|END) {prefix}:([\w-]+) -->", text, re.MULTILINE)


def blocks(text: str, source: str, prefix: str = INSTRUCTIONS) -> dict[str, FencedBlock]:
    """Find the blocks by name. Markers that do not pair up are an error, in which `source` names the file."""
    found: dict[str, FencedBlock] = {}
    opened: re.Match[str] | None = None

    def fault(marker: re.Match[str], problem: str) -> OcbbError:
        line = text.count("\n", 0, marker.start()) + 1
        return OcbbError(f"{source}, line {line}: `{marker[0].strip()}` {problem}. Correct the markers first.")

    for marker in markers(text, prefix):
        if opened and marker.groups() == ("END", opened[2]):
            found[opened[2]] = FencedBlock(opened.start(), opened.end(), marker.start(), marker.end())
            opened = None
        elif opened:
            break
        elif marker[1] == "END":
            raise fault(marker, "has no BEGIN")
        elif marker[2] in found:
            raise fault(marker, "is there twice")
        else:
            opened = marker
    if opened:
        raise fault(opened, "has no END")
    return found


def escape(body: str) -> str:
    """Return a body as it is stored: with LF endings, no blank edges, and a backslash before any marker of its own."""
    return _LOOKALIKE.sub(r"\1\\", body.replace("\r\n", "\n").strip("\r\n"))


def read(text: str, name: str, source: str, prefix: str = INSTRUCTIONS) -> str | None:
    """Return a block's body in the form that `escape` gives, or None if there is no such block."""
    block = blocks(text, source, prefix).get(name)
    return text[block.body_start : block.body_end].replace("\r\n", "\n").strip("\r\n") if block else None


def put(text: str, name: str, body: str, source: str, prefix: str = INSTRUCTIONS) -> str:
    """Replace the block where it is, or add it at the end. `body` has been through `escape`."""
    block = blocks(text, source, prefix).get(name)
    newline = _newline(text[block.start :] if block else text)
    inside = f"\n{body}\n".replace("\n", newline)
    if block:
        return text[: block.body_start] + inside + text[block.body_end :]
    fenced = f"<!-- BEGIN {prefix}:{name} -->{inside}<!-- END {prefix}:{name} -->"
    if text in ("", "\ufeff"):
        return text + fenced + newline
    # It goes before the final line ending, so a file without one stays without.
    head = text[:-1].removesuffix("\r") if text.endswith("\n") else text
    return head + newline * 2 + fenced + text[len(head) :]


def remove(text: str, name: str, source: str, prefix: str = INSTRUCTIONS) -> str:
    """Remove a block, and the blank line that `put` added with it."""
    if not (block := blocks(text, source, prefix).get(name)):
        return text
    head, tail, newline = text[: block.start], text[block.end :], _newline(text[block.start :])
    if head in ("", "\ufeff"):
        return head + tail.removeprefix(newline).removeprefix(newline)
    if tail and not tail.startswith(("\n", "\r\n")):
        return head.removesuffix(newline) + tail
    return head.removesuffix(newline).removesuffix(newline) + tail


def _newline(text: str) -> str:
    """Return the line ending of the text's first line."""
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
