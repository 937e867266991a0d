"""Warnings about moved code that no change of imports can mend."""

import os
import re
import sys
from collections.abc import Iterator

from ocbb.rewrite.imports.arrival import Arrival
from ocbb.rewrite.imports.module import Module, words
from ocbb.rewrite.occurrences import first_word

# Code whose meaning depends on its directory, and code whose meaning depends on its file.
_NAMES_DIRECTORY = re.compile(r"""\b__dirname\b|\bfrom \.[\w.]* import\b|\b(?:require|import)\(["']\.[^"']*["']\)""")
_NAMES_FILE = re.compile(r"\b__file__\b|\b__filename\b|\bimport\.meta\.url\b|\bglobals\(\)|\bexports\.[\w$]+")


def warnings(old: Module, source: Module, arrival: Arrival) -> list[str]:
    """Return the warnings for one target. `old` is the source as it was before the call."""
    found = [*_about_location(old, arrival), *_about_names(old, arrival), *_about_loading(old, source, arrival)]
    return [f"Warning: {text}." for text in found]


def _about_location(old: Module, arrival: Arrival) -> Iterator[str]:
    target = arrival.target
    found = _NAMES_FILE.findall(arrival.code)
    if os.path.dirname(old.path) != os.path.dirname(target.path):
        # An import that was respelled no longer stands there.
        found += [text for text in _NAMES_DIRECTORY.findall(arrival.code) if text in target.text]
    if found:
        listed = ", ".join(f"`{text}`" for text in dict.fromkeys(found))
        yield f"in {target.label}, {listed} in the moved code may mean something else"
    for name in arrival.names:
        if any(old.lines[old.line_of(each)].startswith((" ", "\t")) for each in old.definitions(name)):
            yield f"{name} was defined inside a block, whose condition did not move with it"


def _about_names(old: Module, arrival: Arrival) -> Iterator[str]:
    target, earlier = arrival.target, arrival.earlier
    stars = [each for each in old.statements if each.is_star and each.form == "from"]
    for statement in stars:
        if statement.text not in target.lines:
            yield f"`{statement.text.strip()}` was not copied; the moved code may need it"
    for name in sorted(words(arrival.code) & earlier.outer_words()):
        # The old file got the name from the language itself, and the target has its own.
        if not stars and earlier.binds(name) and not old.binds(name) and arrival.uses(name) and old.uses(name):
            yield f"{name} in {target.label} may not be what the moved code means by it"
        was_early = earlier.definitions(name) and earlier.early_uses(name)
        if target.definitions(name) and target.early_uses(name) and not was_early:
            yield f"{target.label} uses {name} above its definition"


def _about_loading(old: Module, source: Module, arrival: Arrival) -> Iterator[str]:
    """Yield the effects on the moved definitions that now depend on which of the two files was imported."""
    target = arrival.target
    for name in arrival.names:
        change = re.search(rf"(?m)^({re.escape(name)}(?:\.[\w$]+|\[.*?\])+) *=(?!=)", source.text)
        if change and not source.definitions(name):
            yield f"`{change[1]}` is still set in {source.label}, so only once that file is loaded. Move that too"
    if target.path not in source.loaded():
        for decorator in dict.fromkeys(re.findall(r"(?m)^@([\w$.]+)", arrival.code)):
            if _may_register(old, first_word(decorator)) and f"@{decorator}" not in arrival.earlier.text:
                yield f"if `@{decorator}` registers the moved code, something must now import {target.label}"


def _may_register(module: Module, decorator: str) -> bool:
    """Whether a decorator comes from anywhere but Python's own library, whose decorators only wrap."""
    origins = {first_word(statement.module or item.name) for statement, item in module.imports_of(decorator)}
    return module.defines(decorator) or not origins <= {*sys.stdlib_module_names, "typing_extensions"}
