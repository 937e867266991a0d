"""Reading what the agent's commands print while they run. The server sends no event for it, so it is polled."""

import math
import time
from dataclasses import dataclass

from ocbb.hosts.opencode.server.api import HttpStatusError, ServerApi
from ocbb.hosts.opencode.threads.timeline import Timeline
from ocbb.hosts.opencode.v2 import wire
from ocbb.threads import entries

_POLL_SECONDS = 0.2
_PAGE_BYTES = entries.LIMIT // 4  # a byte that is not UTF-8 becomes three, and an entry must not be cut
_PAGES_PER_POLL = 16  # then events get their turn
MOST_BYTES = 4 << 20  # of one command


@dataclass
class _Command:
    session: str
    shell: str  # the server's id for the process
    directory: str | None = None
    cursor: int = 0


class CommandOutput:
    """Emits an `Output` entry for each piece that a running command prints."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._commands: dict[tuple[str, str], _Command] = {}  # by the ids of the message and of the call
        self.next_poll = math.inf

    def watch(self, session: str, message: str, call: str, shell: str) -> None:
        self._commands.setdefault((message, call), _Command(session, shell))
        self.next_poll = min(self.next_poll, time.monotonic() + _POLL_SECONDS)

    def poll(self, api: ServerApi) -> None:
        """Emit what is new, if it is time to look. The timeline must have been read since the last `watch`."""
        if time.monotonic() < self.next_poll:
            return
        for key, command in list(self._commands.items()):
            name = self._timeline.running.get(key)
            if name is None or not self._read(api, name, command):
                del self._commands[key]
        self.next_poll = time.monotonic() + _POLL_SECONDS if self._commands else math.inf

    def _read(self, api: ServerApi, name: str, command: _Command) -> bool:
        """Emit a command's new output, and return whether more may follow."""
        for _ in range(_PAGES_PER_POLL):
            try:
                if command.directory is None:
                    command.directory = api.get(wire.Session, f"/session/{command.session}").location.directory
                path = f"/shell/{command.shell}/output"
                page = api.get(wire.OutputPage, path, at=command.directory, cursor=command.cursor, limit=_PAGE_BYTES)
            except HttpStatusError:  # the process is gone, and the call's result will have its output
                return False
            text, end = _whole_characters(page, command.cursor)
            if not text:
                break
            command.cursor = end
            self._timeline.emit(entries.Output, command.session, id=name, text=text)
            if end >= MOST_BYTES:
                notice = f"A command printed over {MOST_BYTES >> 20} MiB. The rest is not shown as it runs."
                self._timeline.emit(entries.Notice, command.session, source="client", text=notice)
                return False
            if page.cursor >= page.size:
                break
        return True


def _whole_characters(page: wire.OutputPage, start: int) -> tuple[str, int]:
    """Return a page's text and where it ends, without a last character of which only the first bytes have come."""
    whole = page.output.rstrip("\ufffd")
    end = start + len(whole.encode(errors="replace"))
    is_cut = "\ufffd" not in whole and 0 < page.cursor - end < 4
    return (whole, end) if is_cut else (page.output, page.cursor)
