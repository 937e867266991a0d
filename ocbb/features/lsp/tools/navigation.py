"""The `lsp_goto_definition` and `lsp_find_references` tools."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

from ocbb.core.access import Shell
from ocbb.core.context import Context, Result
from ocbb.errors import OcbbError, plural
from ocbb.features.lsp import PlaceArguments, ReferencesArguments, protocol, queries
from ocbb.features.lsp.client import LspClient
from ocbb.features.lsp.protocol import Location
from ocbb.features.lsp.tools import coverage, listing, packages
from ocbb.features.lsp.tools.listing import ListedPlace
from ocbb.features.lsp.tools.place import Target
from ocbb.workspace import contains


class _Found(NamedTuple):
    items: list[ListedPlace]
    warnings: list[str]


class Visibility:
    """Decides what the caller may be told about files that it did not name."""

    def __init__(self, context: Context, named: str) -> None:
        self._context, self._named = context, named
        self._withheld = context.access.search()

    def may_name(self, path: str) -> bool:
        return path == self._named or not self._withheld(self._context.workspace.name(path))

    def may_quote(self, path: str) -> bool:
        """Return whether the file's lines may be shown.

        A library's file is only named: an unexpected permission request for it would end an unattended run.
        """
        inside = contains(self._context.workspace.root, path)
        return inside or path == self._named or isinstance(self._context.access, Shell)

    def gaps(self, client: LspClient) -> list[str]:
        """Return a warning if some files are protected.

        It depends only on which files exist, so it leaks nothing of their contents.
        """
        hidden = not all(map(self.may_name, client.changes.sources))
        return ["files that the read rules protect are left out."] if hidden else []


def definition(arguments: PlaceArguments, context: Context) -> Result:
    target = Target(arguments, context)
    visibility = Visibility(context, target.path)

    def question(client: LspClient, where: dict[str, Any]) -> _Found:
        found = _visible(client, queries.definitions(client, where, target.deadline), visibility)
        return found if found.items else _Found([], [*found.warnings, *visibility.gaps(client)])

    return _reply(context, target, target.ask("definition", question), 0, "definition", "of")


def references(arguments: ReferencesArguments, context: Context) -> Result:
    target = Target(arguments, context)
    visibility = Visibility(context, target.path)

    def uses(client: LspClient, where: dict[str, Any]) -> _Found:
        locations = queries.references(client, where, arguments.include_declaration, target.deadline)
        return _visible(client, locations, visibility)

    def question(client: LspClient, where: dict[str, Any]) -> tuple[_Found, packages.FirstAnswer, list[str], list[str]]:
        target.open_possible_users(client)
        return (
            uses(client, where),
            packages.first_answer(target, client, where),
            target.files_of_other_servers(client),
            visibility.gaps(client),
        )

    own, first, beyond, gaps = target.ask("references", question)
    parts = [own, *packages.ask(context, target, first, uses)]
    items = {item[:3]: item for part in parts for item in part.items}
    warnings = [warning for part in parts for warning in part.warnings]
    linked = {item.path for item in items.values()}
    if unseen := [path for path in beyond if path not in linked and visibility.may_name(path)]:
        warnings.append(
            f"{target} also stands in files outside {first.server}'s project: {coverage.named(context, unseen)}."
        )
    found = _Found([items[key] for key in sorted(items)], [*warnings, *gaps])
    return _reply(context, target, found, arguments.offset, "reference", "to")


def _visible(client: LspClient, locations: Sequence[Location], visibility: Visibility) -> _Found:
    """Convert locations to items, without those that the caller may not see."""
    found = _Found([], [])
    for uri, group in itertools.groupby(
        sorted((location.uri, location.range.start) for location in locations), lambda place: place[0]
    ):
        path, source = protocol.path_of(uri), None
        if not path:
            found.warnings.append(f"{client.name} also names {uri[:200]!r}, which is no file.")
        elif visibility.may_name(path):
            with contextlib.suppress(OcbbError):
                source = client.source(path) if visibility.may_quote(path) else None
            places = {source.place(start) if source else (start.line + 1, start.character + 1) for _, start in group}
            found.items.extend(ListedPlace(path, line, column, source) for line, column in places)
    # Through a link, one file can have two names.
    unique = {item[:3]: item for item in found.items}
    return _Found([unique[key] for key in sorted(unique)], found.warnings[:5])


def _reply(context: Context, target: Target, found: _Found, offset: int, noun: str, link: str) -> Result:
    items = found.items
    if not items:
        return listing.nothing("locations", f"No {noun}s {link} {target} found.")._replace(warnings=found.warnings)
    heading = f"{plural(len(items), noun)} {link} {target} {listing.spread(items)}."
    return listing.page(context, items, offset, "locations", noun, heading)._replace(warnings=found.warnings)
