"""Finding other plugins that register the same tools or agents as ocbb, or that change the same output."""

import os
import re
from collections.abc import Iterator, Sequence

from ocbb.doctor import findings
from ocbb.doctor.findings import Finding
from ocbb.hosts.opencode.doctor.config_layers import Layer
from ocbb.hosts.opencode.doctor.installation import Installation
from ocbb.install.scope import InstallScope

_CLASHING = {
    "oc-blackbytes": "registers the same tools, agents and commands",
    "hiai-opencode": "registers the same agents, and language server, session and memory tools",
    "oh-my-openagent": "registers the same search tools and agents",
    "oh-my-opencode": "registers the same search tools and agents",
    "hashline": "puts anchors of another kind on what the model reads",
}


def check(installation: Installation) -> Iterator[Finding]:
    """Report each installed plugin that is known to clash with ocbb."""
    found = [*_configured(installation.layers), *_files(installation.scopes)]
    yield from found or [Finding("ok", "No plugin that is known to clash is installed.")]


def _configured(layers: Sequence[Layer]) -> Iterator[Finding]:
    """Check the plugins that the config lists."""
    for layer in layers:
        listed = [
            entry for key in ("plugin", "plugins") if isinstance(value := layer.value.get(key), list) for entry in value
        ]
        for entry in listed:
            match entry:
                case str(name) | [str(name), *_] | {"package": str(name)}:
                    # In v2 a leading minus switches a plugin off.
                    if not name.startswith("-") and (why := _reason(name)):
                        message = f"{name} {why}. Take it out of the plugins in {layer.source}."
                        yield Finding("fail", message, findings.edit(layer.source))


def _files(scopes: Sequence[InstallScope]) -> Iterator[Finding]:
    """Check the plugins that are files in a scope's plugin folders."""
    folders = (os.path.join(scope.config, name) for scope in scopes for name in ("plugins", "plugin"))
    for folder in filter(os.path.isdir, folders):
        for name in sorted(os.listdir(folder)):
            path = os.path.join(folder, name)
            script = path if name.endswith((".ts", ".js")) else os.path.join(path, "index.ts")
            if os.path.isfile(script) and (why := _reason(name)):
                yield Finding("fail", f"{path} {why}.", findings.switch_off(script))


def _reason(name: str) -> str | None:
    """Return why a plugin of this name clashes, or None if it is not known to."""
    return next((why for plugin, why in _CLASHING.items() if re.search(rf"\b{plugin}\b", name)), None)
