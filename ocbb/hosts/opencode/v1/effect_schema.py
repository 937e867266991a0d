"""Turns the parameters of one of v1's own tools into JSON Schema.

v1 shows a plugin those parameters only as the syntax tree of the Effect library, yet takes JSON Schema in return.
"""

from typing import Any

from ocbb.hosts.opencode.api import Fields

_TYPES = {"String": "string", "Number": "number", "Boolean": "boolean"}
_BOUNDS = ("isGreaterThan", "isGreaterThanOrEqualTo", "isLessThan", "isLessThanOrEqualTo", "isBetween")


def to_json_schema(tree: Fields) -> Fields | None:
    """Return the JSON Schema, or None if the tree holds anything that this module does not know."""
    try:
        return _convert(tree)
    except (LookupError, TypeError, ValueError):
        return None


def _convert(node: Fields) -> dict[str, Any]:
    node = _as_sent(node)
    schema = _shape(node)
    for check in node.get("checks") or ():
        bounds = dict(check["annotations"]["meta"])
        kind = bounds.pop("_tag")
        if kind == "isInt":
            schema["type"] = "integer"
        elif kind in _BOUNDS:
            schema |= bounds
        else:
            raise ValueError(kind)
        schema |= _annotations(check)
    return schema | _annotations(node)


def _as_sent(node: Fields) -> Fields:
    """Return the form that a caller sends, which differs if the host decodes it, as when it fills in a default."""
    sent: Fields = node["encoding"][-1]["to"] if node.get("encoding") else node
    return sent


def _shape(node: Fields) -> dict[str, Any]:
    match node["_tag"]:
        case "Objects" if not node["indexSignatures"]:
            fields = {field["name"]: _as_sent(field["type"]) for field in node["propertySignatures"]}
            required = [name for name, field in fields.items() if not (field.get("context") or {}).get("isOptional")]
            properties = {name: _convert(field) for name, field in fields.items()}
            return {"type": "object", "properties": properties, "required": required}
        case "Arrays" if not node["elements"]:
            [item] = node["rest"]
            return {"type": "array", "items": _convert(item)}
        case "Union":
            members = [member for member in node["types"] if member["_tag"] != "Undefined"]
            if all(isinstance(member.get("literal"), str) for member in members):
                return {"type": "string", "enum": [member["literal"] for member in members]}
            [only] = members
            return _convert(only)
    return {"type": _TYPES[node["_tag"]]}


def _annotations(node: Fields) -> dict[str, Any]:
    return {key: value for key, value in (node.get("annotations") or {}).items() if key in ("description", "default")}
