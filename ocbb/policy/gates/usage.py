"""Finds the files that use what a request changed, by the names that they mention."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence

from ocbb.policy.gates import file_kinds
from ocbb.policy.gates.repository import ComparedTree

_MOST_IMPORTERS = 40
_MOST_NAMES = 200
_FOLDER_MODULES = {"__init__", "index", "mod", "lib", "main"}
_NAME = re.compile(r"[A-Za-z_]\w+")
_DEFINITION = re.compile(
    r"""
      \b (?: def | class | function\*? | fn | interface | struct | enum | trait | type | func (?:\ \(.*?\))? ) \ (\w+)
    | ^ (?: export\ | pub\ )? (?: const | let | var | static ) \ (\w+)
    | ^ (\w+) \s* [:=]
    """,
    re.VERBOSE,
)
# A line that starts with a member's name, or that passes names on to other modules.
_MEMBER = re.compile(r"^\s*(?:(?:pub|public|readonly|async|static) |self\.)*(\w+)\??\s*[:(=]")
_PASSING_ON = re.compile(r"\s*(?:export|from|import|pub use|module\.exports)\b")
# The suffixes of the files that can import one another.
_FAMILIES = (
    (".py", ".pyi"),
    (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte"),
    (".c", ".h", ".cc", ".cpp", ".hpp"),
)


def tests_of(root: str, changed: Sequence[str]) -> list[str]:
    """Return the test files that changed, or that name a changed module. Those named after one come first."""
    present = [name for name in changed if os.path.exists(os.path.join(root, name))]
    modules = sorted({_module(name) for name in changed if not file_kinds.holds_tests(name)})[:_MOST_NAMES]
    users = ComparedTree(root).mentioning(modules, ["*test*", "*spec*", "*Test*"])
    # Go's tests are in the package that they test, and need not name it.
    for folder in {os.path.dirname(name) for name in present if name.endswith(".go")}:
        users += [posixpath.join(folder, name) for name in sorted(os.listdir(os.path.join(root, folder)))]
    users.sort(key=lambda name: not any(module in os.path.basename(name) for module in modules))
    return list(dict.fromkeys(filter(file_kinds.holds_tests, [*present, *users])))


def is_named_after(test: str, changed: Sequence[str]) -> bool:
    """Whether a test file is one of the changed files, or has the name of one, as `test_cart.py` has."""
    subject = re.sub(r"^test_|_(?:test|spec)$", "", os.path.basename(test).partition(".")[0])
    return test in changed or any(
        subject in (_module(name), os.path.basename(name).partition(".")[0]) for name in changed
    )


def importers(root: str, texts: Mapping[str, tuple[str, str | None]]) -> list[str]:
    """Return the other files that mention a definition which was changed or removed, the nearest first.

    `texts` has each changed file's earlier text and its present one, which is None if the file is gone.
    """
    names: set[str] = set()
    suffixes: set[str] = set()
    for name, (before, now) in texts.items():
        if found := {_module(name)} if now is None else _touched_names(before, now):
            suffix = os.path.splitext(name)[1]
            names |= found
            suffixes.update(next((family for family in _FAMILIES if suffix in family), (suffix,)))
    repository, patterns = ComparedTree(root), [f"*{suffix}" for suffix in suffixes]
    users = [name for name in repository.mentioning(sorted(names)[:_MOST_NAMES], patterns) if name not in texts]
    if len(users) > _MOST_IMPORTERS:
        direct = set(repository.mentioning(sorted({_module(name) for name in texts}), patterns))
        users.sort(key=lambda user: (user not in direct, -max(len(os.path.commonpath([user, own])) for own in texts)))
    return users[:_MOST_IMPORTERS]


def _module(name: str) -> str:
    """Return the word by which other files import this one."""
    folder, base = os.path.split(name)
    stem = base.partition(".")[0] or base
    is_named_by_folder = base.endswith(".go") or (stem in _FOLDER_MODULES and os.path.basename(folder) != "src")
    return os.path.basename(folder) if folder and is_named_by_folder else stem


def _touched_names(before: str, now: str) -> set[str]:
    """Return the names whose definitions start on a line that is gone, and the members that are gone altogether."""
    names: set[str] = set()
    remaining = set(_NAME.findall(now))
    for line in set(before.splitlines()) - set(now.splitlines()):
        names.update(name for groups in _DEFINITION.findall(line) for name in groups if name)
        mentioned = _NAME.findall(line) if _PASSING_ON.match(line) else _MEMBER.findall(line)
        names.update(name for name in mentioned if name not in remaining)
    return names
