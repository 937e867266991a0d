"""docs/reference/tools.md, from the registry. `python -m tests.support.reference` writes it."""

import json

from ocbb import registry
from ocbb.core import schema
from tests.support.tools import ROOT

PAGE = ROOT / "docs/reference/tools.md"
_INTRODUCTION = """# Tools

<!-- Written by `python -m tests.support.reference`. -->

These are the definitions that models get. In a shell, `ocbb tool NAME --help` shows the same as options, with examples.
The core tools are always there: see [searching](../guides/search.md) and [editing](../guides/editing.md).
In OpenCode and over MCP, a family is offered once `tools.FAMILY` or `"team": "full"` [turns it on](configuration.md):
see [language servers](../guides/language-servers.md) and [the toolbox](../guides/toolbox.md).
Required arguments are bold."""


def _kind(node):
    if "anyOf" in node:
        return " or ".join(map(_kind, node["anyOf"]))
    if "enum" in node:
        return ", ".join(f"`{choice}`" for choice in node["enum"])
    if "properties" in node:
        return f"{{{', '.join(node['properties'])}}}"
    return f"list of {_kind(node['items'])}" if "items" in node else node["type"]


def _section(tool):
    shape = schema.of(tool)
    rows = ["| Argument | Type | Default | |", "|---|---|---|---|"] * bool(shape.get("properties"))
    for name, node in shape.get("properties", {}).items():
        label = f"**{name}**" if name in shape.get("required", ()) else name
        default = f"`{json.dumps(node['default'])}`" if "default" in node else ""
        rows.append(f"| {label} | {_kind(node)} | {default} | {_plain(node.get('description', ''))} |")
    effect = f"Effect: {tool.effect}." + " Only inside OpenCode." * tool.needs_host
    return "\n\n".join(filter(None, [f"### `{tool.name}`", f"{_plain(tool.description)} {effect}", "\n".join(rows)]))


def _plain(text):
    """Escape what Markdown would take for a table, emphasis or mathematics, outside code spans."""
    escapes = str.maketrans({mark: f"\\{mark}" for mark in "|*$<"})
    return "`".join(part if index % 2 else part.translate(escapes) for index, part in enumerate(text.split("`")))


def page():
    groups = {"Core": registry.core_tools()} | {
        f"Family `{name}`": registry.feature_tools(name) for name in registry.FEATURES
    }
    parts = [part for title, tools in groups.items() for part in (f"## {title}", *map(_section, tools.values()))]
    return "\n\n".join([_INTRODUCTION, *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
