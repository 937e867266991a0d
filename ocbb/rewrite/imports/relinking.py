"""Mending imports after definitions have left a file. What cannot be mended safely is left, with a warning."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence

from ocbb.rewrite.imports import hazards
from ocbb.rewrite.imports.arrival import Arrival
from ocbb.rewrite.imports.module import COMMONJS, PYTHON, Module, words
from ocbb.rewrite.imports.statement import DEFAULT, Item, Statement, on_one_line
from ocbb.rewrite.occurrences import first_word

# Yields the files that may import any of some names from a module.
FindImporters = Callable[[Module, Collection[str]], Iterable[Module]]


class Relinking:
    """The changes to imports for all that left one file. They are made in the modules that it is given."""

    def __init__(self, old: Module, source: Module, arrivals: Sequence[Arrival]) -> None:
        """`old` is the source as it was before the call."""
        self._old, self._source, self._arrivals = old, source, arrivals
        self._homes = {
            name: arrival.target
            for arrival in arrivals
            for name in arrival.names
            if arrival.target.definitions(name) and not source.definitions(name)
        }
        self._carried: set[str] = set()  # the old file's imported names that the moved code needs
        self.notes: list[str] = []

    def link(self) -> None:
        """Give the moved code the names that it needs, and the source those that it lost."""
        for arrival in self._arrivals:
            arrival.target.adopt_settings(self._old, is_new=not arrival.earlier.text.strip())
            self._drop_own_imports(arrival.target)
            self._carry(arrival)
            self._rebase_inner_imports(arrival)
        for arrival in self._arrivals:
            for name in arrival.names:
                if name in self._homes:
                    self._import_back(name, reexport=name in arrival.reexported)
                elif self._source.definitions(name):
                    self.notes.append(f"{self._source.label} still defines {name}, so its importers are unchanged.")
        for arrival in self._arrivals:
            self._avoid_cycle(arrival)
            self.notes += hazards.warnings(self._old, self._source, arrival)

    def update_importers(self, find: FindImporters) -> None:
        """Point other files at the new homes, and drop the source's imports that nothing needs any more."""
        unused = {name for name in self._carried if self._is_unused(name)}
        exported = {self._old.exported_name(name) or name for name in self._homes}
        if DEFAULT in exported and not any(map(self._source.exported_name, self._homes)):
            self.notes.append("Warning: the default export moved. Only its imports by a relative path were changed.")
        for importer in find(self._source, exported | unused):
            if importer is not self._source:
                unused -= {item.name for statement in self._taking(importer) for item in statement.items}
                unused -= self._reached_through_source(importer, unused)
                self._redirect(importer)
        self._drop(unused)
        self._source.stay_a_module(self._old)

    def _reached_through_source(self, importer: Module, names: Collection[str]) -> set[str]:
        """Return those of the source's imports that a Python file uses as its attributes, as a mock's patch does."""
        if self._old.system() != PYTHON:
            return set()
        stem = os.path.splitext(os.path.basename(self._source.path))[0]
        items = (item for statement in importer.statements for item in statement.items)
        aliases = {item.local for item in items if item.name.rpartition(".")[2] == stem and not _is_submodule(item)}
        receivers = "|".join(map(re.escape, {stem, *aliases}))
        reached = {name for name in names if re.search(rf"\b(?:{receivers})\.{name}\b", importer.text)}
        self.notes += [
            f"Warning: {importer.label} uses {stem}.{name}, so that import stays. A patch of it misses the moved code."
            for name in sorted(reached)
        ]
        return reached

    def _taking(self, importer: Module) -> list[Statement]:
        """Return a file's statements that import from the source."""
        return [each for each in importer.statements if importer.locate(each.module) == self._source.path]

    def _drop_own_imports(self, target: Module) -> None:
        """Remove the target's imports of what it now defines."""
        own = {name for name, home in self._homes.items() if home is target}
        taking = self._taking(target)
        for name in [item.name for each in taking if each.form == "export" for item in each.items if item.name in own]:
            target.export(name, self._old)
        texts = {statement.text for statement in taking}
        target.remove(lambda statement, item: statement.text in texts and item.name == item.local and item.name in own)

    def _carry(self, arrival: Arrival) -> None:
        old, target = self._old, arrival.target
        needed = self._needed(arrival)
        imported = {name for name in needed if old.imports_of(name) and not old.defines(name)}
        self._carried |= imported
        for name in needed:
            if self._means_something_else(arrival, name):
                self.notes.append(f"Warning: {name} in {target.label} may not be what the moved code means by it.")
            else:
                self._drop_type_import(arrival, name)
        missing = {name for name in imported if not target.binds(name)}
        # A guard needs a name of its own, so the guarded imports come last.
        for statement in sorted(old.statements, key=lambda statement: bool(statement.guard)):
            if not statement.is_nested and statement.form != "export":
                items = [
                    item
                    for item in statement.items
                    if item.local in missing or (item.local in imported and _lacks_submodule(arrival, item))
                ]
                self._copy(target, statement, items)
        for name in needed:
            if name not in imported:
                self._import(target, self._homes.get(name, self._source), name)

    def _needed(self, arrival: Arrival) -> list[str]:
        """Return the old file's top-level names that the moved code uses, and that did not come with it."""
        candidates = self._old.outer_words() & (words(arrival.code) | {"React"})
        return [
            name for name in sorted(candidates - set(arrival.names)) if arrival.uses(name) and self._old.binds(name)
        ]

    def _drop_type_import(self, arrival: Arrival, name: str) -> None:
        """Remove the target's import of a name for types alone, if the moved code needs the value."""
        target = arrival.target
        imports = target.imports_of(name)
        is_for_types = bool(imports) and all(statement.is_for_types(item) for statement, item in imports)
        if is_for_types and target.value_uses(name) and not arrival.earlier.value_uses(name):
            target.remove(lambda statement, item: (statement, item) in imports)

    def _rebase_inner_imports(self, arrival: Arrival) -> None:
        """Respell the relative imports inside moved functions for their new directory."""
        target = arrival.target
        moved = {line.strip() for line in arrival.code.split("\n")}
        own = {each.text for each in arrival.earlier.statements}
        for statement in reversed(target.statements):
            is_moved = moved.issuperset(line.strip() for line in statement.text.split("\n"))
            if statement.is_nested and is_moved and statement.text not in own:
                module = target.rebase(statement.module, self._old)
                if module and module != statement.module:
                    target.replace_lines(statement.first, statement.stop, [statement.keeping(statement.items, module)])

    def _means_something_else(self, arrival: Arrival, name: str) -> bool:
        """Whether the target had its own meaning for a name before the call."""

        def origins(module: Module) -> set[tuple[str, str]]:
            imports = module.imports_of(name)
            found = {
                (module.locate(statement.module) or statement.module, name if _is_submodule(item) else item.name)
                for statement, item in imports
            }
            return found | {(module.path, name)} if module.defines(name) else found

        had = origins(arrival.earlier)
        return had.isdisjoint(origins(self._old) | {(self._source.path, name)}) and bool(
            had or arrival.earlier.uses(name)
        )

    def _copy(self, target: Module, statement: Statement, items: Sequence[Item]) -> None:
        module = target.rebase(statement.module, self._old) if items else None
        if module is None:
            return
        text = statement.keeping(items, None if module == statement.module else module)
        self._add(target, on_one_line(text), statement.guard)

    def _add(self, target: Module, text: str, guard: str) -> None:
        """Add an import, and first the one that its guard needs."""
        if guard_name := first_word(guard):
            self._carried.add(guard_name)
            if not target.binds(guard_name) and not any(each.guard for each in target.statements):
                for other, item in self._old.imports_of(guard_name):
                    self._copy(target, other, [item])
        target.add(text, self._old, guard=guard)

    def _import(self, importer: Module, home: Module, name: str, *, reexport: bool = False) -> None:
        """Have a file import a top-level definition of another."""
        if home is importer or not home.defines(name):
            return
        if importer.reassigns(name) or home.reassigns(name):
            self.notes.append(f"Warning: {name} is reassigned, so {importer.label} cannot share it by an import.")
        elif not importer.defines(name) and not (importer.imports_of(name) and not reexport):
            module = importer.spell(home.path, self._old)
            # A name that stands only in a quoted type or a comment should not make one file load another.
            is_only_named = not reexport and importer.only_names(name)
            if is_only_named and self._old.system() != PYTHON:
                self.notes.append(f"A comment in {importer.label} names the type {name}, which is in {home.label}.")
            elif module and home.export(name, self._old):
                guards = [each.guard for each in self._old.statements if each.guard and is_only_named]
                text = importer.new_import(home, name, module, self._old, reexport=reexport)
                self._add(importer, text, guards[0] if guards else "")

    def _import_back(self, name: str, *, reexport: bool) -> None:
        source, home = self._source, self._homes[name]
        system = self._old.system()
        if source.needs(name) or source.reassigns(name) or (reexport and system == COMMONJS):
            self._import(source, home, name)
        if reexport and system == COMMONJS:
            source.export(name, self._old)
        elif reexport and not source.exported_name(name):
            self._import(source, home, name, reexport=True)
        if source.exported_name(name) and (reexport or system != PYTHON):
            self.notes.append(f"{source.label} re-exports {name}.")

    def _avoid_cycle(self, arrival: Arrival) -> None:
        """Have the moved functions import from the source as they run, if the two files would load each other."""
        source, target = self._source, arrival.target
        if target.path not in source.loaded() or source.path in arrival.earlier.loaded():
            return
        added = [each for each in self._taking(target) if not each.is_nested and not each.guard]
        names = [item.local for statement in added for item in statement.items]
        if names and not any(map(arrival.earlier.binds, names)) and target.defer(added):
            self.notes.append(
                f"To avoid an import cycle, {target.label} imports {', '.join(names)} inside the moved functions."
            )

    def _redirect(self, importer: Module) -> None:
        for name, home in self._homes.items():
            exported = self._old.exported_name(name)
            if home is importer or not exported:
                continue
            # From the bottom up, and found anew each time, since a change shifts the lines.
            for index in reversed(range(len(self._taking(importer)))):
                statement = self._taking(importer)[index]
                items = [item for item in statement.items if item.name == exported]
                module = importer.spell(home.path, self._old, statement.module)
                if module and items and home.export(name, self._old) == exported:
                    importer.redirect(statement, items, module)
                elif module and statement.is_star and self._is_lost_from_star(importer, name):
                    text = importer.new_import(home, name, module, self._old, reexport=statement.form == "export")
                    importer.replace_lines(statement.stop, statement.stop, [statement.indent + text])

    def _is_lost_from_star(self, importer: Module, name: str) -> bool:
        """Whether a file got a name through `*`, still has a use for it, and no longer gets it."""
        if self._source.exported_name(name) or importer.exported_name(name):
            return False
        if self._old.system() != PYTHON:
            takes_all = any(
                each.is_star and importer.locate(each.module) == self._homes[name].path for each in importer.statements
            )
            return self._old.exported_name(name) == name and not takes_all
        is_public = not name.startswith("_") and not self._old.defines("__all__")
        return is_public and (importer.needs(name) or os.path.basename(importer.path) == "__init__.py")

    def _is_unused(self, name: str) -> bool:
        """Whether the source has no use for an import, and does not seem to offer it to others."""
        source = self._source
        if source.needs(name) or (os.path.basename(source.path) == "__init__.py" and not name.startswith("_")):
            return False
        imports = source.imports_of(name)
        return bool(imports) and not any(f"{name} as {name}" in each.text or "noqa" in each.text for each, _ in imports)

    def _drop(self, unused: set[str]) -> None:
        source = self._source
        guards = {first_word(statement.guard) for statement in source.statements if statement.guard}

        def is_unwanted(statement: Statement, item: Item) -> bool:
            return item.local in unused and not statement.is_nested and statement.form != "export"

        source.remove(is_unwanted)
        unused |= {name for name in guards & self._carried if self._is_unused(name)}
        source.remove(is_unwanted)
        if unused:
            self.notes.append(f"Unused imports were removed from {source.label}: {', '.join(sorted(unused))}.")


def _is_submodule(item: Item) -> bool:
    """Whether an item is like that of Python's `import a.b`, which binds `a`."""
    return not item.is_listed and item.name.startswith(f"{item.local}.")


def _lacks_submodule(arrival: Arrival, item: Item) -> bool:
    """Whether the moved code uses a submodule that the target does not load, though it imports the package."""
    present = {other.name for _, other in arrival.target.imports_of(item.local)}
    return _is_submodule(item) and item.name in arrival.code and item.name not in present
