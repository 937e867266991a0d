"""Finding the user's Chrome or Chromium."""

import os

from ocbb import invocation, process
from ocbb.errors import OcbbError

REMEDY = "Install Chrome or Chromium (on Debian, `apt install chromium`), or set browser_path in the global ocbb.jsonc."
_NAMES = ("google-chrome-stable", "google-chrome", "chromium", "chromium-browser", "chrome")
_PLACES = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "~/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"${ProgramFiles}\Google\Chrome\Application\chrome.exe",
    r"${ProgramFiles(x86)}\Google\Chrome\Application\chrome.exe",
    r"${LocalAppData}\Google\Chrome\Application\chrome.exe",
)


def find(setting: str) -> str:
    for name in [setting] if setting else (*_NAMES, *map(invocation.expandvars, _PLACES)):
        path = invocation.expanduser(name)
        if found := process.executable(path) if os.path.isabs(path) else next(process.installed(name), None):
            return found
    if setting:
        raise OcbbError(f"browser_path is {setting!r}, which is not a program. Give Chrome's full path.")
    raise OcbbError(f"No browser was found. {REMEDY}")
