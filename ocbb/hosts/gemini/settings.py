"""Where Gemini CLI's settings are."""

import os
import sys
from typing import Any

from ocbb import invocation
from ocbb.config.jsonc import read_jsonc
from ocbb.hosts.clients.rules import setting

_SYSTEM = {"darwin": "/Library/Application Support/GeminiCli", "win32": r"C:\ProgramData\gemini-cli"}


def config_directory() -> str:
    return os.path.join(invocation.environ().get("GEMINI_CLI_HOME") or invocation.home(), ".gemini")


def system_directory() -> str:
    return _SYSTEM.get(sys.platform, "/etc/gemini-cli")


class Settings:
    """The settings of a Gemini CLI that was started in a directory."""

    def __init__(self, directory: str) -> None:
        system = invocation.environ().get("GEMINI_CLI_SYSTEM_SETTINGS_PATH")
        system = system or os.path.join(system_directory(), "settings.json")
        paths = [
            system,
            os.path.join(directory, ".gemini", "settings.json"),
            os.path.join(config_directory(), "settings.json"),
            os.path.join(os.path.dirname(system), "system-defaults.json"),
        ]
        self._layers = [read_jsonc(path) for path in paths]

    def every(self, dotted_key: str) -> list[Any]:
        """Return the value from each file that has the key, the strongest first."""
        return [value for layer in self._layers if (value := setting(layer, dotted_key)) is not None]

    def get(self, dotted_key: str) -> Any:
        return next(iter(self.every(dotted_key)), None)
