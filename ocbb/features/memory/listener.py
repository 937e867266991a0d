"""Indexes each session as it goes, and starts /dream and /distill when they are due."""

from ocbb.core.events import Ending, Listener
from ocbb.core.host import Caller
from ocbb.features.memory import prompts, schedule, store, transcripts
from ocbb.process import Cancel

_INTERVAL_DAYS = {"dream": 7, "distill": 30}


class MemoryListener(Listener):
    """Keeps the index up to date with the host's sessions, and runs the scheduled commands."""

    def idle(self, caller: Caller, ending: Ending) -> None:
        with store.opened(self.project.workspace.root) as memory:
            messages = transcripts.index(memory, self.host, self.host.session(caller.session), at_rest=True)
            if ending != "finished" or caller.parent:
                return
            request = next((message.text for message in reversed(messages) if message.role == "user"), "")
            if command := next((name for name in _INTERVAL_DAYS if prompts.asks_for(name, request)), None):
                schedule.done(memory, command, _INTERVAL_DAYS[command])
                return
            settings = self.project.config.memory
            for name, wanted in (("dream", settings.auto_dream), ("distill", settings.auto_distill)):
                if wanted and schedule.claim(memory, name, _INTERVAL_DAYS[name]):
                    self.host.notify(caller.session, f"Running the scheduled /{name} in a session of its own.")
                    self.host.start(f"Scheduled /{name}", prompts.render(name, "", self.project))
                    return

    def stopping(self, caller: Caller, text: str, cancel: Cancel) -> None:
        if not self.host.capabilities.always_reports_idle:
            self._index(caller)

    def compacting(self, caller: Caller) -> None:
        """Index the session now, because some hosts no longer show these messages after a compaction."""
        self._index(caller)

    def deleted(self, session: str) -> None:
        with store.opened(self.project.workspace.root) as memory:
            memory.remove([session])

    def _index(self, caller: Caller) -> None:
        with store.opened(self.project.workspace.root) as memory:
            transcripts.index(memory, self.host, self.host.session(caller.session))
