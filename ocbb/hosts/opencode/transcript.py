"""Shows the user a write by a tool that is not named `edit`, for which neither terminal UI draws a diff.

The diff is added to the transcript after the call. The plugin keeps that addition from the model.
"""

import secrets
import time
from collections.abc import Sequence

from ocbb.errors import OcbbError
from ocbb.hashline.writer import Change
from ocbb.hosts.opencode import display
from ocbb.hosts.opencode.api import Fields, PluginApi
from ocbb.hosts.opencode.v1.api import V1Api
from ocbb.hosts.opencode.v2.api import UNSENT, V2Api
from ocbb.workspace import printable


def show(api: PluginApi, session: str, message: str, changes: Sequence[Change]) -> None:
    """Add the diff to the transcript. The files are already written, so a failure only notifies the user."""
    written = [change for change in changes if change.touched]
    if not written:
        return
    overview = display.overview(written, api.host.label, titled=api.version == "v1")
    try:
        if isinstance(api, V1Api):
            api.put_part(_edit_part(session, message, overview))
        elif isinstance(api, V2Api):
            about = {"text": UNSENT, "description": _as_text(overview), "metadata": {"source": "ocbb.diff"}}
            api.about(session, "synthetic", **about, resume=False)
    except OcbbError as error:
        api.notify(session, f"{overview['file']} changed, but the diff could not be shown: {error}")


def _edit_part(session: str, message: str, overview: Fields) -> Fields:
    """Build a finished call of `edit`, which v1 draws like one of its own."""
    now = time.time_ns() // 1_000_000
    # v1 orders parts by id: the low 48 bits of the time in milliseconds followed by a 12-bit counter.
    part = f"prt_{(now << 12 | 0xFFF) % 2**48:012x}{secrets.token_hex(7)}"
    state = {
        "status": "completed",
        "input": {"filePath": overview["file"]},
        "output": "",
        "title": overview["file"],
        "metadata": {"diff": overview["patch"], "diagnostics": {}},
        "time": {"start": now, "end": now},
    }
    place = {"id": part, "sessionID": session, "messageID": message, "callID": f"ocbb_{part}"}
    return {**place, "type": "tool", "tool": "edit", "metadata": {"ocbb": {}}, "state": state}


def _as_text(overview: Fields) -> str:
    """Return the patch as plain text, which is all that v2 lets a plugin add."""
    rows = overview["patch"].split("\n")[2:-1]
    rows = [printable(row.expandtabs(4)) for row in rows if row != display.CAPTION_HEADER]
    return "\n".join([f"Changed {overview['file']}: +{overview['additions']} -{overview['deletions']}", *rows])
