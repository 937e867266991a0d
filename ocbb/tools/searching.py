"""Setting up a search for a tool: which files it may cover, and the finder that runs it."""

from collections.abc import Iterable, Sequence

from ocbb import wording
from ocbb.core.context import Context
from ocbb.search import scope as scopes
from ocbb.search.finder import Finder
from ocbb.search.ripgrep import Ripgrep
from ocbb.search.scope import Scope
from ocbb.workspace import printable

_WARNINGS = 8


def finder(context: Context, *, has_no_ignore: bool = False) -> Finder:
    """Return a finder for one call. If the tool `has_no_ignore`, the note on ignored files offers that option."""
    remedy = f"set {wording.argument('no_ignore')} or name the path" if has_no_ignore else "name the path"
    return Finder(Ripgrep(context.workspace.root, context.cancel), context.project.index, remedy)


def scope(context: Context, paths: Sequence[str], patterns: Sequence[str], *, contents: bool) -> Scope:
    """Return the files that the call may search. Showing their `contents` also takes the right to read them."""
    workspace, access = context.workspace, context.access
    paths = scopes.spelled(workspace, paths)
    found = scopes.build(workspace, paths, patterns, lambda path: access.reach(path, write=False))
    if not contents:
        return found
    if found.named:
        # A rule about a symlink's name counts as well as one about its target.
        links = [workspace.entry(path) for path in paths if workspace.name(workspace.resolve(path)) in found.named]
        access.read(list(dict.fromkeys([*map(workspace.absolute, found.named), *links])))
    return found._replace(withheld=access.search()) if found.branches else found


def skipped(complaints: Iterable[str]) -> list[str]:
    """Return the first few warnings about what could not be searched, and a count of the rest."""
    lines = [f"not searched: {printable(complaint)}" for complaint in sorted(complaints)]
    if len(lines) > _WARNINGS:
        return [*lines[:_WARNINGS], f"{len(lines) - _WARNINGS} more were not searched"]
    return lines


def protected(finder: Finder) -> list[str]:
    """Return the notes on files that the read rules kept out of a finder's searches."""
    return sorted(note for note in finder.ripgrep.warnings if note.endswith("(protected)"))
