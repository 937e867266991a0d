"""Rewriting the arguments that models really send into the form that a tool declares.

Models are trained on other tools, so they use those tools' names, send lists as JSON text, and fill unused fields with
empty values. Whatever has one possible meaning is accepted here. None of it is advertised, as that would cost tokens.
"""

import functools
from typing import Any

from msgspec import inspect

from ocbb.errors import OcbbError

# For each declared name, the other names that mean the same. Case, `_` and `-` never matter. An alias counts only
# where the tool has no field of that name.
_PATH_ALIASES = "path paths filePath file fileName targetFile absolutePath dir directory dirPath folder"
_GLOB_ALIASES = "include includes glob globs filePattern includePattern"
_ALIASES = {
    "filePath": _PATH_ALIASES,
    "path": f"{_PATH_ALIASES} files",
    "paths": f"{_PATH_ALIASES} files",
    "include": _GLOB_ALIASES,
    "globs": _GLOB_ALIASES,
    "pattern": "query regex search glob globPattern",
    "query": "pattern search q",
    "lang": "language",
    "rewrite": "replacement replace fix",
    "head_limit": "limit maxResults",
    "limit": "headLimit maxResults numLines",
    "context": "C contextLines",
    "ignore_case": "i caseInsensitive",
    "literal": "F fixedStrings",
    "no_ignore": "includeIgnored",
    "output_mode": "mode",
    "edits": "edit changes operations",
    "rename": "newPath moveTo",
    "op": "operation type action",
    "pos": "anchor start startAnchor position",
    "end": "endAnchor endPos",
    "lines": "content text newLines newContent",
    "oldString": "oldText oldStr old",
    "newString": "newText newStr new",
}
# Names that mean the opposite of a declared switch.
_OPPOSITES = {"casesensitive": "ignore_case", "apply": "dryRun", "dryrun": "apply"}
_VALUE_ALIASES = {
    "insertafter": "append",
    "insertbefore": "prepend",
    "remove": "delete",
    "files": "files_with_matches",
}


def normalize(value: Any, kind: type) -> Any:
    """Give an object its declared names and types, and leave out its unused fields.

    Whatever makes no sense stays as it is, for validation to refuse.
    """
    value = _from_json(value)
    if not isinstance(value, dict):
        return value
    fields = declared_fields(kind)
    result: dict[str, Any] = {}
    for key, given in _with_item_nested(value, kind).items():
        name = _declared_name(key, kind)
        if name is None and _OPPOSITES.get(_folded(key)) in fields and str(given).lower() in ("true", "false"):
            name, given = _OPPOSITES[_folded(key)], str(given).lower() == "false"
        if _is_unused(given, fields.get(name or "")):
            continue
        converted = given if name is None else _value(given, fields[name].type)
        if result.get(name or key) in (None, "", converted):
            result[name or key] = converted
        elif converted not in (None, ""):
            raise OcbbError(f"{name} is given twice, under two names and with different values. Send it once.")
    return _translated(result, kind)


def _translated(result: dict[str, Any], kind: type) -> dict[str, Any]:
    """Let a struct's `translate` function, if it has one, turn unknown arguments into declared ones."""
    translate, fields = getattr(kind, "translate", None), declared_fields(kind)
    if translate is None:
        return result
    if result.keys() <= fields.keys():
        translate(result, {})
        return result
    declared = {name: given for name, given in result.items() if name in fields}
    unknown = {key: given for key, given in result.items() if key not in fields}
    others = {_folded(key): _from_json(given) for key, given in unknown.items()}
    translate(declared, others)
    return declared | {key: given for key, given in unknown.items() if _folded(key) in others}


def _with_item_nested(value: dict[str, Any], kind: type) -> dict[str, Any]:
    """Move the fields of a list's one item, such as an edit's `pos` beside `filePath`, into that list."""
    unknown = {key: given for key, given in value.items() if _declared_name(key, kind) is None}
    if not unknown:
        return value
    for name, field in declared_fields(kind).items():
        sequence = bare_type(field.type)
        if isinstance(sequence, inspect.VarTupleType) and isinstance(sequence.item_type, inspect.StructType):
            item = {key: given for key, given in unknown.items() if _declared_name(key, sequence.item_type.cls)}
            if any(item.values()) and not value.get(name):
                return {key: given for key, given in value.items() if key not in item} | {name: [item]}
    return value


def _value(value: Any, kind: inspect.Type) -> Any:
    """Convert one value towards its declared type: wrap or unwrap a list, or match a choice however it is spelled."""
    if is_marked(kind, "verbatim"):
        return value
    kind = bare_type(kind)
    choices = kind.types if isinstance(kind, inspect.UnionType) else (kind,)
    sequence = next((choice for choice in choices if isinstance(choice, inspect.VarTupleType)), None)
    if sequence:
        items = _from_json(value)
        if isinstance(items, list | tuple):
            return [_value(item, sequence.item_type) for item in items]
        return value if len(choices) > 1 else [_value(value, sequence.item_type)]
    if isinstance(kind, inspect.StructType):
        return normalize(value, kind.cls)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(kind, inspect.LiteralType) and isinstance(value, str) and value not in kind.values:
        known = {_folded(str(choice)): choice for choice in kind.values}
        return known.get(_folded(value)) or _VALUE_ALIASES.get(_folded(value), value)
    return value


@functools.cache
def declared_fields(kind: type) -> dict[str, inspect.Field]:
    """Return the fields of an argument struct, by the names that callers use."""
    info = inspect.type_info(kind)
    assert isinstance(info, inspect.StructType)
    return {field.encode_name: field for field in info.fields}


def bare_type(kind: inspect.Type) -> inspect.Type:
    """Return the type without its description and other metadata."""
    return kind.type if isinstance(kind, inspect.Metadata) else kind


def is_marked(kind: inspect.Type, mark: str) -> bool:
    """Whether a field is declared `verbatim` or `unadvertised`."""
    return isinstance(kind, inspect.Metadata) and mark in (kind.extra_json_schema or {})


def _folded(name: str) -> str:
    """Return a name without the case, `_` and `-` that never matter."""
    return name.lower().replace("_", "").replace("-", "")


def _declared_name(key: str, kind: type) -> str | None:
    """Return the one field that a caller's key stands for."""
    fields = declared_fields(kind)
    if key in fields:
        return key
    wanted = _folded(key)
    matches = [name for name in fields if _folded(name) == wanted]
    if not matches:
        matches = [name for name in fields if wanted in _folded(_ALIASES.get(name, "")).split()]
    if len(matches) > 1:
        # `glob` is the glob tool's pattern, but a filter in the tools that have one.
        matches = [name for name in matches if name != "pattern"]
    return matches[0] if len(matches) == 1 else None


def _is_unused(value: Any, field: inspect.Field | None) -> bool:
    """Whether a value is only a placeholder for an argument that was left out."""
    if field and is_marked(field.type, "verbatim"):
        return False
    if field and field.required:
        return value is None
    return value is None or value in ("", [], {})


def _from_json(value: Any) -> Any:
    """Decode a list or object sent as JSON text. Any other value, such as the path `[id].tsx`, stays as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    import json

    try:
        decoded = json.loads(value, strict=False)  # Models leave line breaks and tabs unescaped.
    except ValueError:
        return value
    is_usable = isinstance(decoded, dict) or all(isinstance(item, str | dict) for item in decoded)
    return decoded if is_usable else value
