"""The tools, declared once. The CLI, the plugin and the MCP server all derive from this list.

Beside the core tools, each package under ocbb.tools is a family, whose `catalog` module declares its `TOOLS`.
It may also declare `COMMANDS`, `LISTENERS` (each `module:Class` under ocbb) and a test, `available()`.
"""

import functools
import importlib
import os
from typing import TYPE_CHECKING, Any

from ocbb.core.tool import Tool
from ocbb.errors import OcbbError
from ocbb.tools import catalog

if TYPE_CHECKING:
    from ocbb.config import Config

_HERE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "features")
CORE = {tool.name: tool for tool in catalog.TOOLS}


def families() -> list[str]:
    return sorted(name for name in os.listdir(_HERE) if os.path.isfile(os.path.join(_HERE, name, "catalog.py")))


def family(name: str) -> dict[str, Tool]:
    return {tool.name: tool for tool in _declared(name, "TOOLS")}


def switched_on(config: "Config") -> list[str]:
    """The families that the config turns on, and that can work here."""
    return [name for name in families() if config.family_on(name) and _declared(name, "available", lambda: True)()]


def offered(config: "Config", *, in_host: bool) -> dict[str, Tool]:
    """The tools that a model gets, from the plugin or from the MCP server."""
    names = switched_on(config)
    if in_host and config.tools.git is None and "git" not in names:
        names.append("git")  # the read-only agents have nothing else in place of a shell
    tools = CORE | {name: tool for it in names for name, tool in family(it).items()}
    return {name: tool for name, tool in tools.items() if config.tool_on(name) and (in_host or not tool.needs_host)}


def contributed(config: "Config", kind: str) -> list[Any]:
    """The `COMMANDS` or `LISTENERS` of the families that are on."""
    return [item for name in switched_on(config) for item in _declared(name, kind)]


def load(reference: str) -> Any:
    """What `module:name` names, under ocbb."""
    module, name = reference.split(":")
    return getattr(importlib.import_module(f"ocbb.{module}"), name)


def _declared(name: str, kind: str, default: object = ()) -> Any:
    return getattr(importlib.import_module(f"ocbb.features.{name}.catalog"), kind, default)


@functools.cache
def everything() -> dict[str, Tool]:
    return CORE | {name: tool for it in families() for name, tool in family(it).items()}


def find(name: str) -> Tool | None:
    """A core tool is found without loading any family."""
    return CORE.get(name) or everything().get(name)


def named(name: str, among: dict[str, Tool] | None = None) -> Tool:
    if tool := find(name) if among is None else among.get(name):
        return tool
    raise OcbbError(f"There is no tool {name!r}. The tools are: {', '.join(everything() if among is None else among)}.")
