"""OpenCode before 2.2 tells no plugin that an agent is about to stop, so the completion gates cannot run there."""

import contextlib
import re

from ocbb.config.types import Config
from ocbb.core.host import Caller
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.api import PluginApi
from ocbb.policy.catalog import GATES

_OLD_VERSION = re.compile(r"2\.[01]\.")
NOT_VERIFIED = "The work is NOT verified, because this version of OpenCode does not call the gates. Upgrade OpenCode."


class MissingStopHook:
    """Tells the user when the host does not call the gates.

    Such a host cannot fail a turn at its end either. So the first turn of a session fails before it starts, and no
    unattended run succeeds.
    """

    def __init__(self, api: PluginApi, config: Config) -> None:
        self._api = api
        self._gates_on = any(map(config.hook_on, GATES))
        self._told: set[str] = set()
        self.hook_ran = False

    def refusal(self, caller: Caller) -> str | None:
        """Return the error with which to end the turn before it starts, once in each of the user's sessions."""
        if not self._gates_on or self.hook_ran or caller.parent or caller.session in self._told:
            return None
        self._told.add(caller.session)
        version = ""
        with contextlib.suppress(OcbbError):
            version = str(self._api.call("app.version"))
        if not _OLD_VERSION.match(version):
            return None
        return (
            f"ocbb: OpenCode {version} cannot run the completion gates, so no work would be verified. Upgrade it to "
            f"2.2.5, or put {', '.join(GATES)} in disabled_hooks. To go on without them, send your message again."
        )

    def finished(self, session: str) -> None:
        """A turn has ended well. Whatever the host's version, the user is told if the gates were never asked."""
        if self._gates_on and not self.hook_ran:
            self._api.notify(session, NOT_VERIFIED)
