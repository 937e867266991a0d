"""Keeps a queue of tool calls for each session, from what the plugin reports of OpenCode v1 and v2."""

from collections.abc import Callable

from ocbb.core.events import ToolKind
from ocbb.hosts.opencode import tool_calls, web_rules
from ocbb.hosts.opencode.api import Fields
from ocbb.hosts.opencode.team import capabilities
from ocbb.policy.call_queue import CallQueue
from ocbb.process import Cancel

_TURN_ENDINGS = (
    "session.error",
    "session.idle",
    "session.execution.succeeded",
    "session.execution.interrupted",
    "session.execution.failed",
)
# The host's events that the plugin is to pass on as notices. v1 has no event for a failed call, so there the plugin
# sends the notice `failed` when a tool's part turns into an error.
EVENTS = (*_TURN_ENDINGS, "session.deleted", "permission.replied", "session.tool.failed")
# The tool that runs a script, whose own tool calls pass through the hooks as well.
_SCRIPT_TOOL = "execute"
_READING_GROUPS = ("web", "memory", "firecrawl", "worktrees")


class _Step:
    """The calls that one answer of the model made."""

    def __init__(self) -> None:
        self.queue = CallQueue()
        self.scripts: set[str] = set()  # the ids of the calls to `execute`

    def is_inside_script(self, call_id: str, tool: str) -> bool:
        """Whether a script made the call. v2 gives it the script's own id, and v1 adds a slash and a number to that."""
        return tool != _SCRIPT_TOOL and (call_id in self.scripts or call_id.rpartition("/")[0] in self.scripts)


class Ordering:
    """Holds back the `before` hook of each call until its turn has come.

    Hooks run on threads that can overtake one another. So the order comes from the plugin's notices, which the worker
    hands to `notice` one by one. A restarted worker knows of no earlier calls, and so waits for none.
    """

    def __init__(self) -> None:
        self._steps: dict[str, _Step] = {}  # by session; only `notice` changes it

    def notice(self, name: str, about: Fields) -> None:
        """Act on a notice without waiting. `name` is `step`, `called`, `failed` or one of `EVENTS`."""
        session = about.get("sessionID", "")
        step = self._steps.get(session)
        if name == "called":
            if step is None or step.queue.closed:  # a slash command can make a call with no step before it
                step = self._steps[session] = _Step()
            self._add(step, about)
        elif step is None:
            return
        elif name in ("failed", "session.tool.failed"):
            step.queue.end(_call_id(about), failed=True)
        elif name == "permission.replied" and about.get("reply") == "reject":
            step.queue.reject()
        elif name in _TURN_ENDINGS:
            step.queue.close()  # it stays, to turn away the calls whose hooks have not reached it yet
        elif name in ("step", "session.deleted"):
            self._steps.pop(session).queue.close()

    def before(self, event: Fields, hook: Callable[[Fields], object], cancel: Cancel) -> object:
        """Run the `before` hook when it is the call's turn. Return its answer, or the reason to skip the call."""
        queue = self._queue_of(event)
        if queue is None:
            return hook(event)
        may_run = False
        try:
            answer = queue.wait(_call_id(event), cancel) or hook(event)
            may_run = not isinstance(answer, str)
            return answer
        finally:
            if not may_run:
                queue.end(_call_id(event), failed=True)

    def after(self, event: Fields, hook: Callable[[Fields], object]) -> object:
        """Run the `after` hook, and only then let the next calls start, because the hook looks at the files."""
        queue = self._queue_of(event)
        try:
            return hook(event)
        finally:
            if queue:
                queue.end(_call_id(event), failed=event.get("status") == "error" or event["tool"] == "invalid")

    def _add(self, step: _Step, call: Fields) -> None:
        call_id, tool = _call_id(call), call["tool"]
        if call_id.startswith(f"call_{call.get('messageID')}_"):
            return  # v2 gives such ids to the calls of scripts that it runs by itself, outside any step
        if tool == _SCRIPT_TOOL:
            step.scripts.add(call_id)
        if not step.is_inside_script(call_id, tool):
            # v1 turns a call that it cannot decode into one of `invalid`, which names the tool that was meant.
            step.queue.add(call_id, _kind(str(call.get("meant")) if tool == "invalid" else tool))

    def _queue_of(self, event: Fields) -> CallQueue | None:
        """Return the queue that a hook's call is in. A script orders its own calls, and holds their place for them."""
        step = self._steps.get(event["sessionID"])
        return step.queue if step and not step.is_inside_script(_call_id(event), event["tool"]) else None


def _call_id(event: Fields) -> str:
    return str(event.get("callID") or event.get("id"))


def _kind(tool: str) -> ToolKind:
    """Return the tool's kind. Lookups on the web and in ocbb's own stores need no order among themselves."""
    return "read_only" if capabilities.of(tool, web_rules.SERVERS) in _READING_GROUPS else tool_calls.kind(tool)
