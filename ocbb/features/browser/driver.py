"""One running browser, and agent-browser's commands to it."""

import base64
import json
import os
import sys
import tempfile
from collections.abc import Sequence
from typing import Any

from ocbb import invocation, process
from ocbb.binaries import locate
from ocbb.binaries.catalog import AGENT_BROWSER
from ocbb.errors import OcbbError
from ocbb.features.browser import reaper
from ocbb.features.browser.request_filter import RequestFilter

# In place of the distribution's start page. With about:blank, the address bar would keep the focus from every page.
START = "data:,"
_SECONDS = 90
_CHROME_ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-domain-reliability",
    "--disable-features=Translate,OptimizationHints,AutofillServerCommunication,NetworkTimeServiceQuerying",
    # Chrome asks for accounts and updates even so. Those requests go to a name that is never looked up.
    "--host-resolver-rules=MAP off.invalid ~NOTFOUND",
    "--gaia-url=https://off.invalid",
    "--component-updater=url-source=https://off.invalid",
    START,
)


class CommandError(OcbbError):
    """A command failed, and the browser is still in order."""


class DialogError(CommandError):
    """The page waits for the answer to a dialog."""


class Driver:
    """Runs agent-browser in a private temporary folder, which a reaper process deletes at the end."""

    def __init__(self, chrome: str) -> None:
        self._program = locate.require(AGENT_BROWSER).path
        self.folder = tempfile.mkdtemp(prefix="ocbb-")  # short, for a socket's path is limited
        self._config = os.path.join(self.folder, "config.json")
        with open(self._config, "w") as file:
            file.write("{}")  # named, so that neither the user's nor the project's own file is read
        self._environment = self._isolated(chrome)
        self._request_filter: RequestFilter | None = None
        self._profiles: set[str] = set()
        self._reaper = process.spawn(
            [sys.executable, "-P", reaper.__file__, self.folder],
            stdin=process.PIPE,
            own_session=True,
        )

    def request_filter(self, cancel: process.Cancel) -> RequestFilter:
        """Return the browser's request filter. The first call starts the browser."""
        if self._request_filter:
            return self._request_filter
        try:
            # Left on, the stream would let any program on this machine watch the page and type into it.
            self.send(["stream", "disable"], cancel)
            address = self.send(["get", "cdp-url"], cancel)["cdpUrl"]
        except CommandError as error:
            raise OcbbError(f"The browser did not start: {error}") from error
        self._request_filter, self._profiles = RequestFilter(address), self._list_profiles()
        return self._request_filter

    def send(self, command: Sequence[str], cancel: process.Cancel) -> dict[str, Any]:
        """Run one command and return its result.

        It is sent as JSON, because on a command line a text such as `--profile` would be read as an option.
        """
        self._check_alive()
        argv = [self._program, "--json", "batch", "--omit-command"]
        request = json.dumps([command], ensure_ascii=False).encode(errors="replace")
        done = process.run(argv, seconds=_SECONDS, cwd=self.folder, env=self._environment, input=request, cancel=cancel)
        try:
            answer = json.loads(done.out)
        except ValueError:
            raise OcbbError(f"agent-browser failed: {done.complaint}") from None
        if not isinstance(answer, list):
            raise OcbbError(f"The browser failed: {str(answer.get('error'))[:1000]}")
        self._check_alive()
        if answer[0]["success"]:
            return dict(answer[0]["result"] or {})
        error = str(answer[0]["error"])[:2000]
        if error.startswith("A JavaScript ") and "dialog is blocking" in error:
            raise DialogError(f"{error.partition('. Resolve it with')[0]}. Answer it with a dialog step.")
        if "dialog is blocking" in answer[0].get("warning", ""):
            raise DialogError(f"{error.rstrip('.')}. A dialog is open: answer it with a dialog step.")
        raise (OcbbError if error.startswith("CDP command timed out") else CommandError)(error)

    def evaluate(self, code: str, cancel: process.Cancel) -> dict[str, Any]:
        return self.send(["eval", "-b", base64.b64encode(code.encode(errors="replace")).decode()], cancel)

    def close(self) -> None:
        self._reaper.communicate()

    def _check_alive(self) -> None:
        """Raise if the browser has crashed.

        After a crash, agent-browser would carry on in a new, blank browser whose requests nothing checks.
        """
        if self._request_filter and not (self._request_filter.alive and self._profiles == self._list_profiles()):
            raise OcbbError("The browser crashed, and its page is lost. Start again with navigate.")

    def _list_profiles(self) -> set[str]:
        """Return the names of the profile directories. Each launch of Chrome makes a new one."""
        return {name for name in os.listdir(self.folder) if name.startswith("agent-browser-chrome-")}

    def _isolated(self, chrome: str) -> dict[str, str]:
        """Return the environment for agent-browser, without the user's own settings for it.

        Those could attach the user's real profile, or a cloud service.
        """
        inherited = {
            name: value
            for name, value in invocation.environ().items()
            if not name.startswith(("AGENT_BROWSER_", "XDG_"))
        }
        places = ("HOME", "TMPDIR", "TEMP", "TMP", reaper.MARK, "AGENT_BROWSER_DOWNLOAD_PATH")
        settings = {
            "CONFIG": self._config,
            "EXECUTABLE_PATH": chrome,
            "ARGS": "\n".join(_CHROME_ARGUMENTS),
            "NO_VERSION_CHECK": "1",
            "NO_WEBMCP": "1",
        }
        return inherited | dict.fromkeys(places, self.folder) | {f"AGENT_BROWSER_{k}": v for k, v in settings.items()}
