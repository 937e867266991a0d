"""The JSON Schema and the reference table, both from the types."""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from ocbb.config import repository
from ocbb.config.types import Config

Node = dict[str, Any]


def schema() -> Node:
    definitions: Node = msgspec.json.schema(Config)["$defs"]
    root = definitions.pop("Config") | {"title": "ocbb's settings"}
    root["properties"]["$schema"] = {"type": "string"}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **root, "$defs": definitions}


def table() -> str:
    """Write the table of every key, as Markdown."""
    root = schema()
    del root["properties"]["$schema"]
    rows = ["| Key | Type | Default | Meaning | In a repository |", "|---|---|---|---|---|"]
    for key, node in _leaves(root, root["$defs"], ""):
        options = [option for option in node.get("anyOf", [node]) if option.get("type") != "null"]
        meaning = node.get("description") or options[0]["description"]
        default = "" if node.get("default") in (None, "", [], (), {}) else f"`{json.dumps(node['default'])}`"
        rows.append(
            f"| `{key}` | {' or '.join(map(_kind, options))} | {default} | {meaning} | {repository.allowance(key)} |"
        )
    return "\n".join(rows)


def _leaves(node: Node, definitions: Node, key: str) -> Iterator[tuple[str, Node]]:
    """Yield each setting under a node of the schema, with its dotted key."""
    entries = node.get("additionalProperties")
    if "$ref" in node:
        yield from _leaves(definitions[node["$ref"].rpartition("/")[2]], definitions, key)
    elif isinstance(entries, dict) and "$ref" in entries:
        yield from _leaves(entries, definitions, f"{key}.NAME")
    elif "properties" in node:
        for name, child in node["properties"].items():
            yield from _leaves(child, definitions, f"{key}.{name}".removeprefix("."))
    else:
        yield key, node


def _kind(node: Node) -> str:
    """Describe a setting's type in words."""
    if "enum" in node:
        return ", ".join(f"`{choice}`" for choice in node["enum"])
    if node["type"] == "array":
        return f"list of {_kind(node['items'])}" if "enum" in node["items"] else "list"
    bounds = f" from {node['minimum']}" if "minimum" in node else ""
    return f"{node['type']}{bounds}" + (f" to {node['maximum']}" if "maximum" in node else "")
