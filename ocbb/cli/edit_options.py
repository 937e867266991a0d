"""The options that spell edits in a shell: their places, their text, and where they move to."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import click

from ocbb.errors import OcbbError

_PLACE = ("op", "pos", "end", "symbol")
_DESTINATION = ("to", "after", "before")
NAMES = (*_PLACE, *_DESTINATION, "reexport", "lines", "remove")


def options() -> list[click.Option]:
    return [
        click.Option(["--op"], multiple=True, metavar="OP", help="replace (the default), append, prepend or create."),
        click.Option(["--pos"], multiple=True, metavar="ANCHOR", help="The line to edit. Repeat it for more edits."),
        click.Option(["--end"], multiple=True, metavar="ANCHOR", help="The last line of a range."),
        click.Option(["--symbol"], multiple=True, metavar="NAME", help="The definition to edit, in place of --pos."),
        click.Option(["--to"], multiple=True, metavar="PATH", help="Move the symbol or the lines to this file."),
        click.Option(["--after"], multiple=True, metavar="PLACE", help="The symbol or anchor to move them below."),
        click.Option(["--before"], multiple=True, metavar="PLACE", help="The symbol or anchor to move them above."),
        click.Option(["--reexport"], multiple=True, is_flag=True, default=None, help="Keep the old import working."),
        click.Option(["--lines"], multiple=True, help="The new text; may be repeated. - reads standard input."),
        click.Option(["--remove"], multiple=True, is_flag=True, default=None, help="Delete the lines."),
    ]


def edits(values: Mapping[str, Sequence[Any]], order: Sequence[str]) -> list[dict[str, Any]]:
    """Return the edits that were typed. `values` holds each option's values, and `order` the options as they came."""
    if list(values.get("lines", ())).count("-") > 1:
        raise OcbbError("Standard input can be read once, so only one --lines may be -.")
    remaining = {name: iter(given) for name, given in values.items()}
    typed = [(name, next(remaining[name])) for name in order if name in remaining]
    # An option that names a place starts a new edit if it follows the text of the edit before.
    groups: list[list[tuple[str, Any]]] = []
    for name, value in typed:
        if not groups or (name in _PLACE and groups[-1][-1][0] not in _PLACE):
            groups.append([])
        groups[-1].append((name, value))
    has_text = [group[-1][0] not in _PLACE for group in groups]
    if all(len(values.get(name, ())) <= 1 for name in _PLACE) and sum(has_text) <= 1:
        groups = [typed]  # The options of a single edit may come in any order.
    elif not all(has_text) or not all(_has_own_place(group, values) for group in groups):
        raise OcbbError(
            "It is not clear which options belong to which edit. Give each edit's --op, --pos and --end first, "
            "then its --lines or --remove."
        )
    return [_edit(group) for group in groups]


def _has_own_place(group: Sequence[tuple[str, Any]], values: Mapping[str, Sequence[Any]]) -> bool:
    """Whether one of several edits says where it goes, in options that cannot belong to its neighbour."""
    names = [name for name, _ in group if name in _PLACE]
    return len(names) == len(set(names)) and (
        "pos" in names or "symbol" in names or ("op" in names and len(values["op"]) > 1)
    )


def _edit(group: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Turn one edit's options into the fields that the tool takes."""
    edit = {name: value for name, value in group if name in (*_PLACE, *_DESTINATION, "reexport")}
    if any(sum(name == option for name, _ in group) > 1 for option in _DESTINATION):
        raise OcbbError("Give each move one --to, and one --after or --before.")
    pieces = [_standard_input() if value == "-" else value for name, value in group if name == "lines"]
    removes = any(name == "remove" for name, _ in group)
    if removes and pieces:
        raise OcbbError("Give an edit either --lines or --remove.")
    if removes or pieces:
        edit["lines"] = pieces[0] if len(pieces) == 1 else pieces
    return edit


def _standard_input() -> str:
    try:
        text = sys.stdin.buffer.read().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise OcbbError("The text on standard input is not UTF-8. Convert it first.") from error
    if not text:
        raise OcbbError("--lines - found nothing on standard input. To delete lines, use --remove.")
    return text
