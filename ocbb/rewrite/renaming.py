"""Deciding which occurrences of a name a rename changes, from syntax alone.

The definitions say what is being renamed: a top-level name, a method, a field, or else local variables. An occurrence
that cannot be that thing is left alone, with the reason. What syntax cannot settle becomes a doubt for the caller.
"""

import io
import pathlib
import re
import sys
from collections.abc import Iterable, Mapping, Sequence

from ast_grep_py import SgNode

from ocbb.languages import Language
from ocbb.rewrite import javascript_names, other_names, python_names
from ocbb.rewrite.occurrences import SELF, Occurrence, first_word
from ocbb.rewrite.source import JAVASCRIPT
from ocbb.search import names

UNRELATED = "Unrelated variables, parameters and members"
FOREIGN = "Names from other packages, and module names"
UNKNOWN_CALLEE = "Keyword arguments of functions that are not known to have the parameter"
UNKNOWN_RECEIVER = "Members that may belong to a built-in type"
TYPINGS = (".d.ts", ".d.mts", ".d.cts")

_PYTHON_MEMBERS = {
    name
    for kind in (dict, list, set, str, bytes, io.StringIO, pathlib.Path, re.Match, re.Pattern)
    for name in dir(kind)
}
_JAVASCRIPT_MEMBERS = """add apply at bind call catch clear concat delete emit entries error every exec fill filter
    finally find flat forEach get has includes indexOf join keys length log map match message name next off on once
    parse pop push reduce reject replace resolve reverse search set shift size slice some sort splice split stack
    stringify test then toString trim unshift value values warn write"""
_JAVASCRIPT_GLOBALS = r"Array|console|Date|document|JSON|Math|Number|Object|process|Promise|Reflect|String|Symbol"
_LITERAL_RECEIVER = re.compile(rf"""[rbfu]{{0,2}}["'`].*["'`]|\[.*\]|{_JAVASCRIPT_GLOBALS}""", re.DOTALL)
_OTHER_MEMBERS = """add append clear clone close contains equals error fmt from get insert into is_empty iter len
    length lock map name new next pop push put read remove set size string tostring to_string unwrap value write"""


def occurrences(root: SgNode, name: str, language: Language) -> list[Occurrence]:
    """Find and describe every occurrence of a name in one syntax tree."""
    nodes = root.find_all(**names.rule(name, language))
    if language.name == "python":
        return python_names.classify(root, [*nodes, *python_names.quoted_names(root, name)])
    if language.name in JAVASCRIPT:
        return javascript_names.classify(root, nodes)
    return other_names.classify(root, nodes)


class Renaming:
    """The decisions of one rename, given the occurrences of the old name in each file."""

    def __init__(
        self, old: str, new: str, language: Language, files: Mapping[str, Sequence[Occurrence]], packages: set[str]
    ) -> None:
        """`packages` has the names of the folders and modules that hold the name, to tell own imports by."""
        self._old, self._new, self._language, self._packages = old, new, language, packages
        self._follows_scopes = language.name == "python" or language.name in JAVASCRIPT
        everything = [(file, each) for file, found in files.items() for each in found]
        defining = [(file, each) for file, each in everything if each.defines]
        outer = [(file, each) for file, each in defining if each.role != "local"]
        self.definitions = outer if outer and self._follows_scopes else defining
        self._has_global = any(each.role == "global" for _, each in outer)
        has_keys = not outer and any(each.is_key and not each.is_export for _, each in everything)
        self._has_member = has_keys or any(each.role == "member" for _, each in outer)
        # A field usually gets its value from parameters of the same name, so they go with it.
        is_field = not self._has_global and all(each.is_data for _, each in outer)
        self._has_local = is_field or not self._follows_scopes
        self._owners = {each.owner for _, each in outer if each.owner}
        self._callees = self._owners | {each.owner for _, each in defining} | {"__init__", "cls", "replace", "_replace"}

    def replacement(self, each: Occurrence) -> tuple[str, str | None]:
        """Return the text for an occurrence, and the reason if the old name stays in it."""
        if not self.definitions:
            return self._new, None  # The name is defined elsewhere, so only its uses are being changed.
        reason = self._reason_to_keep(each)
        variable = self._old if reason else self._new
        if not each.is_shorthand:
            return variable, reason
        renames_key = self._has_member or (each.is_export and self._has_global)
        key = self._new if renames_key and reason != FOREIGN else self._old
        return (variable, reason) if key == variable else (f"{key}: {variable}", UNRELATED)

    def separate_definitions(self) -> list[tuple[str, Occurrence]]:
        """Return one definition for each thing that has the name. A method and its overrides are one thing."""
        families: list[tuple[tuple[str, Occurrence], set[str], set[str]]] = []  # a definition, classes, their bases
        seen = set()
        has_code = any(each.role == "global" and not file.endswith(TYPINGS) for file, each in self.definitions)
        for file, each in self.definitions:
            if has_code and each.role == "global" and file.endswith(TYPINGS):
                continue  # One file of typings often describes a whole package.
            # A header or a stub has the stem of the file that it describes.
            key = (re.sub(r"(\.d)?\.\w+$", "", file), each.role, each.owner, each.scope)
            if key in seen:
                continue
            seen.add(key)
            first, classes, bases = (file, each), set(), set()
            if each.role == "member":
                classes, bases = {each.owner}, set(each.bases) - {each.owner}
                if file.endswith((*TYPINGS, ".pyi", ".h", ".hpp")):
                    bases.add(each.owner)
            for family in [family for family in families if family[1] & bases or family[2] & classes]:
                families.remove(family)
                first, classes, bases = family[0], classes | family[1], bases | family[2]
            families.append((first, classes, bases))
        return [family[0] for family in families]

    def _reason_to_keep(self, each: Occurrence) -> str | None:
        if each.role == "module" or each.is_unbound or (each.source and self._is_foreign(each.source)):
            return FOREIGN
        if each.role == "local":
            return None if self._has_local else UNRELATED
        if each.role == "keyword":
            if not self._has_local:
                return UNRELATED
            return None if each.receiver.rpartition(".")[2] in self._callees else UNKNOWN_CALLEE
        if each.role == "global":
            return None if self._has_global or not self._follows_scopes else UNRELATED
        if self._has_global and (each.source or each.is_export or not self._follows_scopes):
            return None
        if not self._has_member:
            return UNRELATED
        if _LITERAL_RECEIVER.fullmatch(each.receiver):
            return FOREIGN
        return UNKNOWN_RECEIVER if self._may_be_built_in(each) else None

    def _may_be_built_in(self, member: Occurrence) -> bool:
        """Whether a member has a name that built-in types have too, and nothing shows whose it is."""
        if member.defines or not member.receiver or SELF.fullmatch(member.receiver):
            return False
        if first_word(member.receiver.rpartition(".")[2]).lower() in {owner.lower() for owner in self._owners}:
            return False
        if self._language.name == "python":
            return self._old in _PYTHON_MEMBERS
        if self._language.name in JAVASCRIPT:
            return self._old in _JAVASCRIPT_MEMBERS.split()
        return self._old.lower() in _OTHER_MEMBERS.split()

    def _is_foreign(self, module: str) -> bool:
        """Whether an import names a module from outside the project."""
        if module.startswith((".", "/", "@/", "~", "#")):
            return False
        if self._language.name == "python":
            top = first_word(module)
            return f"{top}.py" not in self._packages if top in sys.stdlib_module_names else top not in self._packages
        if self._language.name == "go":
            return module.rpartition("/")[2] not in self._packages
        return not self._packages.intersection(module.lstrip("@").split("/")[:2])


def clashes(renamed: Sequence[Occurrence], existing: Iterable[Occurrence]) -> list[Occurrence]:
    """Return the occurrences of the new name, in one file, that the renamed ones could be confused with."""
    plain = [each for each in renamed if each.role in ("global", "local")]
    defines_member = any(each.role == "member" and (each.defines or each.is_key) for each in renamed)

    def is_clash(other: Occurrence) -> bool:
        if other.role == "member":
            return defines_member and (other.defines or other.is_key or bool(SELF.fullmatch(other.receiver)))
        return other.role != "keyword" and any(_collide(each, other) for each in plain)

    return [other for other in existing if is_clash(other)]


def _collide(one: Occurrence, other: Occurrence) -> bool:
    """Whether two variables are both top-level, or one is used where the other is a local."""
    pairs = ((one.scope, other.span[0]), (other.scope, one.span[0]))
    return not (one.scope or other.scope) or any(scope and scope[0] <= place < scope[1] for scope, place in pairs)
