"""How a tool's arguments are typed in a shell. The options are derived from the tool's declaration."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click
from msgspec import inspect

from ocbb.cli import edit_options, shorthands
from ocbb.core.normalize import bare_type, declared_fields
from ocbb.core.tool import AnyTool
from ocbb.errors import OcbbError

_SHORT = {
    "pattern": ["-e", "-p"],
    "rewrite": ["-r"],
    "lang": ["-l"],
    "include": ["-g"],
    "globs": ["-g"],
    "context": ["-C"],
    "ignore_case": ["-i"],
    "literal": ["-F"],
    "multiline": ["-U"],
}
_HELP = {
    "lang": "The language; by default, that of the files",
    "pattern": "The pattern, if it starts with a dash; grep takes several",
    "output_mode": "What to print; the default is files_with_matches",
    "labels": "Show the lines, and name the definition around each",
    "outline": "Show a file's definitions, or a directory's map",
    "ignore_case": "Ignore case",
    "literal": "Take the pattern as plain text",
    "multiline": "Let a match span lines",
    "no_ignore": "Include ignored files",
    "context": "Lines around each hit",
    "head_limit": "Page size",
    "offset": "Results to skip",
    "dry_run": "Show the diff (the default), or write it",
    "edits": "The edits, as JSON; - reads standard input",
    "steps": "The steps, as JSON; - reads standard input",
    "limit": "Most results to show",
}
# How the tools' descriptions name arguments, and how a shell does.
_PHRASES = {
    "output_mode definitions": "--output-mode definitions",
    "dryRun false": "--apply",
    "apply true": "--apply",
    "lines []": "--remove",
}

_CASE_OPTIONS = ("ignore_case", "smart_case", "case_sensitive")  # as in ripgrep, the last one given holds


def help_text(tool: AnyTool, words: str) -> str:
    """Return the tool's description in a shell's terms, with examples of the command `ocbb WORDS`."""
    examples = "\n".join(f"  ocbb {words} {example}".rstrip() for example in tool.examples)
    description = tool.description
    for for_model, in_shell in _PHRASES.items():
        description = description.replace(for_model, in_shell)
    return description + (f"\n\n\b\nExamples:\n{examples}" if examples else "")


def needs_input(tool: AnyTool) -> bool:
    """Whether the bare command can only be a request for help."""
    return tool.effect == "write" or any(field.required for field in _fields(tool).values())


def parameters(tool: AnyTool) -> list[click.Parameter]:
    """Return the tool's positional arguments, and an option for each of its fields."""
    fields, positional = _fields(tool), tool.positional
    names = [f"[{name.upper()}]" + ("..." if _takes_the_rest(tool, fields[name]) else "") for name in positional]
    found: list[click.Parameter] = [
        click.Argument(["words"], nargs=-1, metavar=" ".join(names), type=click.Path(readable=False))
    ]
    found += map(_option, fields.values())
    if "edits" in fields:
        found += edit_options.options()
    return found


def values(tool: AnyTool, options: Mapping[str, Any], order: Sequence[str]) -> dict[str, Any]:
    """Turn what was typed into the tool's arguments. `order` names the options in the order in which they came."""
    fields = _fields(tool)
    given = {name: value for name, value in options.items() if value is not None and value != ()}
    words = list(given.pop("words", ()))
    for name in [name for name in order if name in _CASE_OPTIONS]:
        given = {other: value for other, value in given.items() if other not in _CASE_OPTIONS} | {name: True}
    if words and tool.positional[:2] == ("file_path", "line") and (place := shorthands.split_place(words[0])):
        words[:1] = [place["path"], place["line"] + (place["id"] or "")]
        if place["column"]:
            given.setdefault("character", int(place["column"]))
    for name in tool.positional:
        if name == "pattern" and ("rule" in given or "file" in given):
            continue  # Beside a rule or -f, a pattern takes its option, so that a path is never taken for one.
        if words and _takes_the_rest(tool, fields[name]):
            earlier = given.get(name, ())
            given[name], words = [*([earlier] if isinstance(earlier, str) else earlier), *words], []
        elif words and name not in given:
            given[name] = words.pop(0)
    if words:
        raise OcbbError(f"Unexpected argument {words[0]!r}. Quote patterns, so that the shell leaves them alone.")
    for name in [name for name in given if name in fields and _is_json(fields[name].type)]:
        given[name] = parse_json(given[name], f"--{name}")
    if typed := {name: given.pop(name) for name in edit_options.NAMES if name in given and "edits" in fields}:
        if "edits" in given:
            raise OcbbError("Give the edits either as --edits, or as --pos and --lines.")
        given["edits"] = edit_options.edits(typed, order)
    return {fields[name].encode_name: value for name, value in given.items()}


def parse_json(text: str, option: str) -> Any:
    """Parse an option's JSON value, or standard input if the value is `-`."""
    import json

    try:
        return json.loads(sys.stdin.buffer.read() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        raise OcbbError(f"{option} is not valid JSON: {error}. --help shows an example.") from error


def _fields(tool: AnyTool) -> dict[str, inspect.Field]:
    struct: type = tool.arguments
    return {field.name: field for field in declared_fields(struct).values()}


def _takes_the_rest(tool: AnyTool, field: inspect.Field) -> bool:
    """Whether a positional argument takes all remaining words. More patterns are given with -e, as to ripgrep."""
    return (_is_list(field.type) and field.name != "pattern") or tool.name == "read"


def _is_json(kind: inspect.Type) -> bool:
    """Whether the type is a list of objects, which a shell can give only as JSON."""
    kind = bare_type(kind)
    return isinstance(kind, inspect.VarTupleType) and isinstance(bare_type(kind.item_type), inspect.StructType)


def _is_list(kind: inspect.Type) -> bool:
    if _is_json(kind):
        return False
    kind = bare_type(kind)
    if isinstance(kind, inspect.UnionType):
        return any(map(_is_list, kind.types))
    return isinstance(kind, inspect.VarTupleType)


def _option(field: inspect.Field) -> click.Option:
    """Build the command-line option for one field."""
    flag, kind = "--" + field.name.replace("_", "-"), bare_type(field.type)
    described = (field.type.extra_json_schema or {}) if isinstance(field.type, inspect.Metadata) else {}
    text = _HELP["lang"] if field.name == "lang" else described.get("description") or _HELP.get(field.name)
    names = [field.name, flag, *_SHORT.get(field.name, ()), *described.get("flags", ())]
    settings: dict[str, Any] = {"help": text and f"{text}.", "default": None, "hidden": "hidden" in described}
    if isinstance(kind, inspect.UnionType) and kind.includes_none:
        kind = bare_type(kind.types[0])
    if isinstance(kind, inspect.BoolType):
        if field.default:  # A switch that is on by default needs names that turn it off.
            names[1:2] = [f"{flag}/--apply", f" /--no-{flag[2:]}"]
        settings["is_flag"] = True
    elif isinstance(kind, inspect.IntType):
        settings["type"] = int
    elif isinstance(kind, inspect.LiteralType):
        settings["type"] = click.Choice([value for value in kind.values if value != ""])
    elif _is_json(kind):
        settings["metavar"] = "JSON"
    else:
        settings["multiple"] = _is_list(kind)
    return click.Option(names, **settings)
