"""What happens when a listener fails: the user is told at once, and the turn does not count as verified."""

import contextlib
import functools
import threading

from ocbb import log, redaction
from ocbb.core.events import Verdict
from ocbb.errors import OcbbError, explain
from ocbb.hosts.opencode.api import Api
from ocbb.hosts.opencode.transcript import UNSENT
from ocbb.hosts.opencode.v2.api import V2Api
from ocbb.policy.gates import unmet

_MOVED = "If ocbb's environment was moved or rebuilt, run `ocbb install` and restart OpenCode."


class Lapses:
    """The failures of each running turn. A subagent's count for the session that the user sees."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._reasons: dict[str, dict[str, str]] = {}  # by session, then by the listener that failed
        self._lock = threading.Lock()

    def record(self, session: str, listener: str, error: Exception) -> str:
        """Note a failure, and return the words for it. The user is told once in a turn for each listener."""
        reason = describe(listener, error)
        with contextlib.suppress(OcbbError):
            session = self._api.root(session)
        with self._lock:
            reasons = self._reasons.setdefault(session, {})
            is_new = listener not in reasons
            reasons[listener] = reason
        if is_new:
            with contextlib.suppress(OcbbError):  # the host has ended
                self._tell(session, f"This turn is not verified. {reason}")
        return reason

    def verdict(self, session: str) -> Verdict | None:
        """The verdict that fails the turn, if anything lapsed in it."""
        reasons = list(self._reasons.get(session, {}).values())
        if not reasons:
            return None
        notice = f"The work is NOT verified. {' '.join(reasons)}"
        commit = functools.partial(unmet.publish, self._api, session, reasons, notice)
        return Verdict(notice=notice, commit=commit, fails=True)

    def forget(self, session: str) -> None:
        self._reasons.pop(session, None)

    def _tell(self, session: str, text: str) -> None:
        if isinstance(self._api, V2Api):
            # Its usual notices wait until the session rests.
            self._api.call("print", f"ocbb: {text}")
            self._api.about(session, "synthetic", text=UNSENT, description=f"ocbb: {text}", resume=False)
        else:
            self._api.notify(None, text)
            self._api.call("fail")


def describe(listener: str, error: Exception) -> str:
    """Log a listener's failure, and return the words for the user."""
    if isinstance(error, OcbbError | OSError):
        cause = redaction.scrub(explain(error))
        log.logger().warning("the {} hook failed: {}", listener, cause)
    else:
        cause = redaction.scrub(log.bug(error))
    advice = f" {_MOVED}" if isinstance(error, ImportError) else ""
    return f"ocbb's {listener} hook failed: {cause}{advice}"
