"""Gives OpenCode v1 a stop hook, which it does not have of its own.

v1 waits for a plugin when a text is complete, and takes another step if the message holds a tool part. So a verdict
that resumes is added as such a part, which the plugin shows the model as a user's message. It works for subagents and
under `opencode run`, and leaves agent, model and variant alone. Whether the text was the last word shows only later:
a tool call withdraws the verdicts, and the next request or the end of the turn makes them stand.
"""

import threading
import time
from typing import Any

from ocbb.core.dispatcher import Dispatcher
from ocbb.core.events import Verdict
from ocbb.hosts.opencode.api import Fields
from ocbb.hosts.opencode.v1.api import V1Api
from ocbb.process import Cancel


class StopHook:
    """Follows the steps of one session. A step is one model request, and the answer to it."""

    def __init__(self, session: str, api: V1Api, dispatcher: Dispatcher) -> None:
        self._session = session
        self._api = api
        self._dispatcher = dispatcher
        self._lock = threading.Lock()
        self._texts: list[str] = []
        self._not_a_stop = Cancel()  # set once the current step is known not to end the turn
        self.step_id = str(time.time_ns())
        self._verdicts: list[Verdict] = []
        self._part: dict[str, Any] | None = None  # the tool part that sends the agent back

    @property
    def step_was_silent(self) -> bool:
        """Whether the last step had neither a text nor a tool call."""
        return not self._texts and not self._not_a_stop.is_set

    def judge_text(self, event: Fields) -> None:
        """Ask the listeners about the step's texts so far, as if they were the agent's last words."""
        if self._not_a_stop.is_set:
            return
        self._texts.append(event["text"])
        verdicts = self._dispatcher.stopping(self._api.caller(self._session), "\n".join(self._texts), self._not_a_stop)
        with self._lock:
            self._withdraw()
            if self._not_a_stop.is_set:
                return
            self._verdicts = verdicts
            if verdicts and (words := verdicts[-1].resume):
                self._part = _resume_part(event, words)
                self._api.put_part(self._part)

    def cancel_stop(self) -> None:
        """Withdraw the verdicts, because the step calls a tool or was cut short."""
        with self._lock:
            self._not_a_stop.set()
            self._withdraw()

    def next_step(self, *, judged: bool = True) -> bool:
        """End the current step, let its verdicts stand, and return whether they sent the agent back.

        Without `judged`, the texts of the next step are not treated as a stop. That is for a compaction's summary.
        """
        with self._lock:
            verdicts, part = self._verdicts, self._part
            self._verdicts, self._part = [], None
            self._texts = []
            self._not_a_stop = Cancel()
            self.step_id = str(time.time_ns())
            if not judged:
                self._not_a_stop.set()
        self.commit(verdicts)
        if part:
            state = part["state"]
            done = {"status": "completed", "output": part["metadata"]["ocbb"]["say"], "title": "", "metadata": {}}
            self._api.put_part(part | {"state": state | done | {"time": state["time"] | {"end": _now()}}})
        return part is not None

    def commit(self, verdicts: list[Verdict]) -> None:
        self._dispatcher.commit(self._session, verdicts)
        if any(verdict.fails for verdict in verdicts):
            self._api.fail()

    def _withdraw(self) -> None:
        if self._part:
            self._api.remove_part(self._part)
        self._verdicts, self._part = [], None


def _resume_part(event: Fields, words: str) -> dict[str, Any]:
    """Build the tool part that makes v1 take another step."""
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
