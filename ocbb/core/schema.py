"""A tool's JSON Schema, in the short form that every provider accepts: no references, and one type for each field."""

from typing import Any

import msgspec

from ocbb.core.tool import AnyTool

# Bounds and closedness are enforced on each call; spelling them out would cost tokens on each request.
_DROPPED = ("title", "additionalProperties", "minimum", "maximum", "$defs", "verbatim", "advertised")


def of(tool: AnyTool) -> dict[str, Any]:
    """Return the schema that models are shown. A tool accepts more than this."""
    full = msgspec.json.schema(tool.arguments)

    def shorten(node: dict[str, Any]) -> dict[str, Any]:
        if "$ref" in node:
            node = full["$defs"][node["$ref"].rpartition("/")[2]]
        if "anyOf" in node:
            # Vertex refuses `anyOf` beside any other key, and hosts add keys. Show the first alternative alone.
            node = node["anyOf"][0] | {key: value for key, value in node.items() if key != "anyOf"}
        if "advertised" in node:
            node = node | {"enum": node["advertised"]}
        short = {"type": "string"} if "enum" in node else {}
        for key, value in node.items():
            if key == "properties":
                value = {name: shorten(child) for name, child in value.items() if "unadvertised" not in child}
            elif key == "items":
                value = shorten(value)
            if value and key not in _DROPPED:
                short[key] = value
        return short

    return shorten(full)
