"""OpenCode's own config files, read as strictly as the hosts read them."""

import os
from typing import Any, NamedTuple

from ocbb import invocation
from ocbb.errors import OcbbError, explain
from ocbb.hosts.opencode.settings import INLINE, paths
from ocbb.install import files
from ocbb.install.jsonc import Jsonc


class Layer(NamedTuple):
    """One config file, or the variable with the inline config. `problem` says why it could not be read."""

    source: str
    value: dict[str, Any]
    problem: str = ""


def layers(directory: str) -> list[Layer]:
    """Read the configs that apply in a directory. Each one merges over those before it."""
    sources = filter(os.path.lexists, paths(directory))
    return [_layer(source) for source in [*sources, *([INLINE] if invocation.environ().get(INLINE) else [])]]


def _layer(source: str) -> Layer:
    try:
        text = invocation.environ()[INLINE] if source == INLINE else files.decode(files.read(source), source)
        return Layer(source, Jsonc(text, source).value)
    except (OcbbError, OSError) as error:
        return Layer(source, {}, explain(error))
