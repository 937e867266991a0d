"""Reading the unified diffs that the server and its tools record."""

import io
import re

_BLOBS = re.compile(r"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_HUNK = re.compile(rb"^@@ -\d+(?:,\d+)? \+(?P<first>\d+)(?:,(?P<count>\d+))? @@.*\n", re.MULTILINE)


def old_blob(patch: str) -> str | None:
    """Return git's shortened id of the old content: all zeros for a new file, and None if the patch names none."""
    found = _BLOBS.search(patch)
    return found[1] if found else None


def new_blob(patch: str) -> str | None:
    """Return git's shortened id of the new content, or None if the patch names none."""
    found = _BLOBS.search(patch)
    return found[2] if found else None


def undo(patch: str, data: bytes) -> bytes | None:
    """Return the content that the patch turned into `data`, or None unless every hunk fits exactly."""
    lines = io.BytesIO(data).readlines()
    restored: list[bytes] = []
    position = 0
    _, *parts = _HUNK.split(patch.encode(errors="replace"))
    for first, count, body in zip(parts[0::3], parts[1::3], parts[2::3], strict=True):
        old, new = _sides(body)
        start = int(first) if count == b"0" else int(first) - 1
        if start < position or lines[start : start + len(new)] != new:
            return None
        restored += [*lines[position:start], *old]
        position = start + len(new)
    return b"".join([*restored, *lines[position:]])


def _sides(hunk: bytes) -> tuple[list[bytes], list[bytes]]:
    """Split a hunk's body into its old and its new lines."""
    lines: list[bytes] = []
    for line in io.BytesIO(hunk):
        if line.startswith(b"\\") and lines:  # "\ No newline at end of file"
            lines[-1] = lines[-1].removesuffix(b"\n")
        else:
            lines.append(line)
    old = [line[1:] for line in lines if line.startswith((b" ", b"-"))]
    new = [line[1:] for line in lines if line.startswith((b" ", b"+"))]
    return old, new
