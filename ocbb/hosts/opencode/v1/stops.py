"""A stop hook for v1, which has none.

v1 waits for a plugin when a text is complete, and takes another step if the message holds a tool part. So a verdict
that resumes is added as such a part, which the plugin shows the model as a user's message. It works for subagents and
under `opencode run`, and leaves agent, model and variant alone. Whether the text was the last word shows only later:
a tool call withdraws the verdicts, and the next request or the session's rest makes them stand.
"""

import threading
import time
from typing import Any

from ocbb.core.dispatcher import Dispatcher
from ocbb.core.events import Verdict
from ocbb.hosts.opencode.api import Fields
from ocbb.hosts.opencode.v1.api import V1Api
from ocbb.process import Cancel


class Stops:
    """One session's."""

    def __init__(self, session: str, api: V1Api, dispatcher: Dispatcher) -> None:
        self._session = session
        self._api = api
        self._dispatcher = dispatcher
        self._lock = threading.Lock()
        self._texts: list[str] = []
        self._goes_on = Cancel()
        self.id = str(time.time_ns())  # of the step
        self._verdicts: list[Verdict] = []
        self._part: dict[str, Any] | None = None

    @property
    def wordless(self) -> bool:
        """Whether the last step gave no text to hook on, and no tool call either."""
        return not self._texts and not self._goes_on.is_set

    def text(self, event: Fields) -> None:
        if self._goes_on.is_set:
            return
        self._texts.append(event["text"])
        verdicts = self._dispatcher.stopping(self._api.caller(self._session), "\n".join(self._texts), self._goes_on)
        with self._lock:
            self._withdraw()
            if self._goes_on.is_set:
                return
            self._verdicts = verdicts
            if verdicts and (words := verdicts[-1].resume):
                self._part = _part(event, words)
                self._api.put_part(self._part)

    def no_stop(self) -> None:
        """The step calls a tool, or was cut short."""
        with self._lock:
            self._goes_on.set()
            self._withdraw()

    def step(self, *, judged: bool = True) -> bool:
        """The last step is over. Returns whether it was sent back."""
        with self._lock:
            verdicts, part = self._verdicts, self._part
            self._texts, self._goes_on, self._verdicts, self._part = [], Cancel(), [], None
            self.id = str(time.time_ns())
            if not judged:
                self._goes_on.set()
        self.commit(verdicts)
        if part:
            state = part["state"]
            done = {"status": "completed", "output": part["metadata"]["ocbb"]["say"], "title": "", "metadata": {}}
            self._api.put_part(part | {"state": state | done | {"time": state["time"] | {"end": _now()}}})
        return part is not None

    def commit(self, verdicts: list[Verdict]) -> None:
        self._dispatcher.commit(self._session, verdicts)
        if any(it.fails for it in verdicts):
            self._api.fail()

    def _withdraw(self) -> None:
        if self._part:
            self._api.remove_part(self._part)
        self._verdicts, self._part = [], None


def _part(event: Fields, words: str) -> dict[str, Any]:
    headline = words.partition("\n")[0].removeprefix("ocbb: ")
    return {
        "id": f"{event['partID']}s",  # parts are ordered by id
        "sessionID": event["sessionID"],
        "messageID": event["messageID"],
        "type": "tool",
        "tool": "ocbb",
        "callID": f"ocbb_{event['partID']}",
        "metadata": {"ocbb": {"say": words}},
        "state": {"status": "running", "input": {"sent_back": headline}, "time": {"start": _now()}},
    }


def _now() -> int:
    return time.time_ns() // 1_000_000
