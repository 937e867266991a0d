"""BrowserListener a session's browser once nobody will come back to it."""

from ocbb.core.events import Ending, Listener
from ocbb.core.host import Caller
from ocbb.features.browser.pool import Pool


class BrowserListener(Listener):
    """Closes the browser of a subagent that has finished, and of a session that is deleted."""

    def idle(self, caller: Caller, ending: Ending) -> None:
        if caller.parent:  # a subagent has given its answer
            self.deleted(caller.session)

    def deleted(self, session: str) -> None:
        self.project.part(Pool).release(session)
