"""The terminal UI of Claude Code, Codex or Gemini CLI in tmux, as a person would see it."""

import contextlib
import shlex

from tests.support.client_model import ClientModel
from tests.support.terminal import Terminal


@contextlib.contextmanager
def terminal(client, script, directory, arguments=()):
    with contextlib.closing(ClientModel(script, client.protocol)) as model:
        words, variables = client.interactive_command(model.url, arguments)
        settings = [f"{name}={value}" for name, value in (client.env | variables).items()]
        command = shlex.join(["env", "-i", "TERM=xterm-256color", *settings, *map(str, words)])
        opened = Terminal(directory / "tmux", model)
        # A client that exits leaves its last words on the screen.
        opened.tmux("new", "-d", "-x", "140", "-y", "80", "-c", client.project, f"{command}; echo $?; cat")
        try:
            yield opened
        finally:
            opened.tmux("kill-server")
    if model.error:
        raise model.error
