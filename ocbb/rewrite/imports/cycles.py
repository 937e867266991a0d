"""Finding the import cycles that a change brings in."""

from collections import deque
from collections.abc import Callable

from ocbb.rewrite.imports.module import ES_MODULES, Module

_MOST_FILES = 100  # that are opened in the search for one way back

Opener = Callable[[str], Module | None]


def new_cycle(before: Module, now: Module, open_module: Opener) -> list[Module]:
    """Return the files of a cycle that runs through one of a file's new imports, from that file on, or nothing."""
    added = sorted(now.loaded() - before.loaded())
    waiting = deque((path, [now]) for path in added)
    seen = set(added)
    for _ in range(_MOST_FILES):
        if not waiting:
            break
        path, trail = waiting.popleft()
        module = open_module(path)
        loaded = module.loaded() if module else set()
        if module and now.path in loaded:
            return [*trail, module]
        if module:
            waiting += [(following, [*trail, module]) for following in sorted(loaded - seen)]
            seen |= loaded
    return []


def warning(cycle: list[Module]) -> str:
    """Describe a cycle. If it is between two files, name what each takes from the other."""
    effect = "may fail" if cycle[0].system() == ES_MODULES else "is likely to fail"
    if len(cycle) > 2:
        chain = " -> ".join(module.label for module in (*cycle, cycle[0]))
        return f"Warning: the imports now form a cycle, which {effect} as the files load: {chain}."
    one, other = cycle
    return (
        f"Warning: {one.label} and {other.label} now import each other, which {effect} as they load: "
        f"{_taken(one, other)}, and {_taken(other, one)}. Move those too, or import one side where it is used."
    )


def _taken(importer: Module, home: Module) -> str:
    statements = (each for each in importer.statements if home.path in importer.files_of(each))
    return f"{importer.label} takes {', '.join(item.local for each in statements for item in each.items) or 'all'}"
