"""Adds to a failed check's result the failures that the host cut off, and anchored rows of the failing code."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ocbb.core.access import Unattended
from ocbb.core.context import Context
from ocbb.core.events import Listener, ToolCall, ToolOutcome
from ocbb.errors import OcbbError
from ocbb.policy.failures import digest, frames
from ocbb.process import Cancel

_MOST_FRAMES = 4
_AROUND = 3
_MOST_CHARACTERS = 16 * 1024 * 1024  # of the saved output


class _Checks(NamedTuple):
    """What a command line says about its checks."""

    directories: list[str]
    may_hide_failure: bool  # one of them can fail while the call exits with 0
    on_other_contents: bool  # one of them runs on stashed code, or the like


class Failures(Listener):
    """Saves the agent the reads that follow a failed check. It keeps no state."""

    def after_tool(self, call: ToolCall, outcome: ToolOutcome) -> str | None:
        if call.command is None or call.background or outcome.failed:
            return None
        shown = digest.without_colour(outcome.text)
        if not (outcome.exit_code or outcome.saved_output or digest.reports_failure(shown)):
            return None
        directories, may_hide_failure, on_other_contents = self._checks(call)
        if not directories or (outcome.exit_code == 0 and not may_hide_failure):
            return None
        whole = _saved(outcome.saved_output) or shown
        if not outcome.exit_code and not digest.reports_failure(whole):
            return None
        parts = []
        if whole is not shown and (lines := digest.missing(whole, shown)):
            parts += ["From the output that was cut:", *lines]
        # Line numbers from a run on stashed code do not fit the files as they are now.
        found = [] if on_other_contents else frames.find(whole, directories, self.project.workspace.root)
        if rows := self._rows(call, found):
            parts += ["The failing code, ready to edit:", *rows]
        return "\n".join(parts) or None

    def _checks(self, call: ToolCall) -> _Checks:
        # The parser takes a while to load, so that waits for the first failure.
        from ocbb.policy.gates import checks
        from ocbb.policy.gates.quality import Script
        from ocbb.policy.shell import parser

        extra = [command.words for command in parser.parse("\n".join(self.project.config.gates.checks), "/", {})]
        commands = parser.parse_call(call, self.project)
        found = [(command, check) for command in commands for check in checks.find(command, extra)]
        directories = dict.fromkeys(
            os.path.realpath(self.project.workspace.absolute(check.directory)) for _, check in found
        )
        may_hide_failure = any(not command.decisive for command, _ in found)
        return _Checks(list(directories), may_hide_failure, Script(commands, extra).checks_other_contents)

    def _rows(self, call: ToolCall, found: Sequence[frames.Frame]) -> list[str]:
        """Render the first frames that the agent may read, and record them so that their anchors work."""
        if not found:
            return []
        from ocbb.hashline import document
        from ocbb.tools import hits

        workspace, withheld = self.project.workspace, self.host.withheld(call.caller)
        chosen: list[hits.Hit] = []
        for frame in found[: 10 * _MOST_FRAMES]:
            real = os.path.realpath(frame.path)
            name = workspace.name(real)
            if len(chosen) == _MOST_FRAMES or withheld(name) or withheld(workspace.name(frame.path)):
                continue
            try:
                if frame.line <= len(document.load(real, name).lines):
                    chosen.append(hits.Hit(name, frame.line, frame.line, 0))
            except (OcbbError, OSError):
                continue  # binary, too large or gone: the output still names the place
        context = Context(self.project, Unattended(workspace), Cancel())
        return hits.render(context, sorted(chosen), _AROUND).rows


def _saved(path: str | None) -> str:
    """Return the whole output, or "" if the host did not cut it or has already removed its copy."""
    if not path or not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        return digest.without_colour(file.read(_MOST_CHARACTERS))
