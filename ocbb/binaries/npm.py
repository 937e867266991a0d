"""The user's npm registry and its credentials, from the settings that npm itself reads."""

import base64
import binascii
import os
import re
import sys

from ocbb import invocation, process
from ocbb.errors import OcbbError

_SETTING = re.compile(r"""\s*(?P<key>[^#;=\s]+)\s*=\s*(?:["'](?P<quoted>.*?)["']|(?P<bare>[^#;\n]*))""")


def tarball(package: str, version: str) -> tuple[str, dict[str, str]]:
    """Return the address of a package's tarball, and the headers that its registry needs."""
    scope, _, name = package.rpartition("/")
    settings = _settings()
    registry = settings.get(f"{scope}:registry") or settings.get("registry") or _default_registry()
    url = f"{registry.rstrip('/')}/{package}/-/{name}-{version}.tgz"
    # npm uses the credentials with the longest prefix of the address.
    prefix = url.partition(":")[2]
    while len(prefix := prefix.rpartition("/")[0]) > 2:
        for start in (f"{prefix}/:", f"{prefix}:"):
            if authorization := _authorization(settings, start):
                return url, {"Authorization": authorization}
    return url, {}


def proxies() -> dict[str, str]:
    """Return npm's proxy settings by scheme, with the exempt hosts under "no". npm uses one proxy for both schemes."""
    settings = _settings()
    named = (settings.get(key, "") for key in ("https-proxy", "proxy"))
    proxy = next((value for value in named if value not in ("", "false", "null")), "")
    found = {"http": proxy, "https": proxy, "no": settings.get("noproxy", "")}
    return {key: value for key, value in found.items() if value}


def cafile() -> str | None:
    """Return the file of certificates that npm is set to trust, if there is one."""
    path = _settings().get("cafile", "")
    return None if path in ("", "null") else invocation.expanduser(path)


def _authorization(settings: dict[str, str], start: str) -> str | None:
    """Return the header for the credentials whose keys start this way, in npm's order of preference."""
    if token := settings.get(f"{start}_authToken"):
        return f"Bearer {token}"
    if pair := settings.get(f"{start}_auth"):
        return f"Basic {pair}"
    if (user := settings.get(f"{start}username")) and (encoded := settings.get(f"{start}_password")):
        try:
            password = base64.b64decode(encoded + "==")  # npm does without the padding
        except (binascii.Error, ValueError) as error:
            raise OcbbError("npm's _password setting is not in base64") from error
        return f"Basic {base64.b64encode(user.encode() + b':' + password).decode()}"
    return None


def _key(variable: str) -> str:
    """Return the setting that an npm_config_ variable names. A registry's credentials keep their spelling."""
    return variable if variable.startswith("//") else variable[:1].lower() + variable[1:].lower().replace("_", "-")


def _settings() -> dict[str, str]:
    """Read the user's .npmrc, and the npm_config_ variables over it. A project's own .npmrc has no say."""
    prefix = "npm_config_"
    variables = {
        _key(name[len(prefix) :]): value
        for name, value in invocation.environ().items()
        if name.lower().startswith(prefix) and value
    }
    path = variables.get("userconfig") or invocation.expanduser("~/.npmrc")
    settings = {}
    if os.path.isfile(path):
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            for line in file:
                if found := _SETTING.match(line):
                    settings[found["key"]] = invocation.expandvars(found["quoted"] or found["bare"] or "").strip()
    return settings | variables


def _default_registry() -> str:
    npm = next(process.installed("npm.cmd" if sys.platform == "win32" else "npm"), None)
    if npm:
        done = process.run([npm, "config", "get", "registry"], seconds=30, cwd=invocation.abspath(os.sep))
        if done.code == 0 and done.out.startswith(b"http"):
            return os.fsdecode(done.out).strip()
    raise OcbbError("no npm registry is known; install npm or set npm_config_registry")
