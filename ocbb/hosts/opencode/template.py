"""The plugin's source as the one file with no imports that both hosts load."""

import re
from importlib import resources

# The plugin sends this in its greeting. Raise it when a plugin that is already installed would no longer work.
PROTOCOL = 2

_PARTS = ("common", "worker", "v1", "v2", "index")
_LINKS = re.compile(r'(?m)^import .* from "\./\w+"\n+|^export (?!default )')


def text() -> str:
    """Join the plugin's TypeScript files, without the imports and exports between them."""
    folder = resources.files("ocbb.hosts.opencode").joinpath("plugin")
    joined = "\n".join(_LINKS.sub("", folder.joinpath(f"{part}.ts").read_text("utf-8")) for part in _PARTS)
    return joined.replace('"__PROTOCOL__"', str(PROTOCOL))
