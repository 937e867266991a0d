"""A host's terminal UI in tmux, as a person would see it."""

import contextlib
import shlex
import subprocess

from tests.support.model import Model
from tests.support.opencode import PROGRAMS, wait_for


class Terminal:
    def __init__(self, socket, model):
        self._socket, self.model = socket, model

    def tmux(self, *arguments):
        return subprocess.check_output(["tmux", "-S", self._socket, "-f", "/dev/null", *arguments], text=True)

    def shows(self, *texts):
        try:
            wait_for(lambda: all(text in self.tmux("capture-pane", "-p") for text in texts), 90)
        except AssertionError as error:
            raise AssertionError(f"{texts} is not on this screen:\n{self.tmux('capture-pane', '-p')}") from error

    def press_until(self, key, text):
        """Press a key until a text shows. A program drops what is typed just after it has drawn a new screen."""
        for _ in range(20):
            self.tmux("send-keys", key)
            with contextlib.suppress(AssertionError):
                return wait_for(lambda: text in self.tmux("capture-pane", "-p"), 3)
        return self.shows(text)

    def say(self, text):
        self.tmux("send-keys", "-l", text)
        self.shows(text)
        self.tmux("send-keys", "Enter")


@contextlib.contextmanager
def terminal(host, script, directory, **settings):
    command = ["env", "-i", "TERM=xterm-256color", *(f"{key}={value}" for key, value in host.env.items())]
    command += [str(PROGRAMS[host.version]), *["--standalone"] * (host.version == "v2")]
    with contextlib.closing(Model(script)) as model:
        host.configure(model, **settings)
        opened = Terminal(directory / "tmux", model)
        # A host that exits leaves its last words on the screen.
        opened.tmux("new", "-d", "-x", "110", "-y", "100", "-c", host.project, f"{shlex.join(command)}; echo $?; cat")
        try:
            opened.shows(settings.get("name", "claude-test"))
            yield opened
        finally:
            opened.tmux("kill-server")
    if model.error:
        raise model.error
