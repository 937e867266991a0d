"""Runs the tool calls of one step in their order, wherever the order can matter.

Hosts start all the calls of a model's answer at once, so a test that follows an edit would usually see the old file.
Here a call that may write waits for every call before it, and any other call waits only for those that may write.
"""

import dataclasses
import threading
from collections.abc import Hashable

from ocbb.core.events import WRITING_KINDS, ToolKind
from ocbb.process import Cancel

# No call waits longer, so a step comes to its end even if the host never reports how an earlier call ended.
LONGEST_WAIT_SECONDS = 600

EDIT_FAILED = "Not run, because an edit before it failed."
REJECTED = "Not run, because the user rejected a call before it."
INTERRUPTED = "Not run, because the step was interrupted."
TIMED_OUT = "Not run, because a call before it took too long. Send it again."


@dataclasses.dataclass
class _Call:
    kind: ToolKind
    earlier: "list[_Call]"  # the calls that must end before this one starts
    started: bool = False
    ended: bool = False
    failed: bool = False
    rejected: bool = False

    @property
    def may_write(self) -> bool:
        return self.kind in WRITING_KINDS


class CallQueue:
    """The calls of one step of one session. A subagent has its own queue, so it never waits for its parent.

    Only `wait` blocks. A call that was never added is not held back, and its end is ignored.
    """

    def __init__(self, longest_wait: float = LONGEST_WAIT_SECONDS) -> None:
        self._longest_wait = longest_wait
        self._calls: dict[Hashable, _Call] = {}
        self.closed = False
        self._changed = threading.Condition()

    def add(self, key: Hashable, kind: ToolKind) -> None:
        """Put a call at the end of the queue. A key that is there already keeps its place."""
        with self._changed:
            earlier = [call for call in self._calls.values() if call.may_write or kind in WRITING_KINDS]
            self._calls.setdefault(key, _Call(kind, earlier))

    def wait(self, key: Hashable, cancel: Cancel) -> str | None:
        """Wait for the call's turn. Return the reason why it must not run, or None if it may."""
        with cancel.runs(self._wake), self._changed:
            call = self._calls.get(key)
            if call is None or call.started:
                return None

            def is_over() -> bool:
                return self.closed or cancel.is_set or all(other.ended for other in call.earlier)

            if not self._changed.wait_for(is_over, self._longest_wait):
                return TIMED_OUT
            if self.closed or cancel.is_set:
                return INTERRUPTED
            if call.may_write and any(other.rejected for other in call.earlier):
                return REJECTED
            edits = (other for other in call.earlier if other.kind in ("edit", "write_file"))
            if call.kind == "command" and any(edit.failed for edit in edits):
                return EDIT_FAILED
            call.started = True
            return None

    def end(self, key: Hashable, *, failed: bool) -> None:
        """Note that a call has ended or was refused. If a host reports that twice, the first report counts."""
        with self._changed:
            call = self._calls.get(key)
            if call and not call.ended:
                call.ended, call.failed = True, failed
                self._changed.notify_all()

    def remove(self, key: Hashable) -> None:
        """End a call and forget it. This is for a caller that has no steps, and so keeps one queue for ever."""
        with self._changed:
            self.end(key, failed=False)
            if call := self._calls.pop(key, None):
                call.earlier = []

    def reject(self) -> None:
        """Note that the user has said no to a running call. The later calls that may write are then skipped.

        The call counts as ended, because a host may not report its end before the whole step is over.
        """
        with self._changed:
            for call in self._calls.values():
                if call.started and not call.ended:
                    call.ended = call.rejected = True
            self._changed.notify_all()

    def close(self) -> None:
        """Turn away the calls that have not started, because the step is over."""
        with self._changed:
            self.closed = True
            self._changed.notify_all()

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()
