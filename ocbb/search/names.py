"""Patterns that are one bare name, which stand for that name wherever code uses it.

A grammar gives a variable, a member and a type different kinds of node, and to ast-grep a pattern is only one of them.
"""

import functools
import re
from typing import Any

from ocbb.languages import Language
from ocbb.search import syntax_trees

_NAME = re.compile(r"(?!\$[A-Z_$])(?:[^\W\d]|\$)[\w$]*")
_KINDS = (
    *("identifier", "simple_identifier", "type_identifier", "namespace_identifier", "package_identifier"),
    *("field_identifier", "property_identifier", "statement_identifier", "label_name", "shorthand_field_identifier"),
    *("shorthand_property_identifier", "shorthand_property_identifier_pattern"),
)
_OWN_KINDS = {
    "php": ("name",),
    "ruby": ("constant",),
    "elixir": ("alias",),
    "haskell": ("variable", "name", "constructor"),
}
# In these languages a bare word is as often data as a name.
_WITHOUT_NAMES = ("bash", "css", "html", "json", "yaml")


def is_name(text: str, language: Language) -> bool:
    """Whether a pattern is one name. A word that is whole code in itself, such as `None` or `break`, is not."""
    if language.name in _WITHOUT_NAMES or not _NAME.fullmatch(text):
        return False
    if language.name == "php":
        return not text.startswith("$")
    root = syntax_trees.parse(text, language)
    # A keyword that does not parse alone, such as `delete`, can still be the name of a member.
    return bool(root.find(**rule(text, language)) or root.find(kind="ERROR"))


def rule(name: str, language: Language) -> dict[str, Any]:
    """Return the ast-grep rule for every node that is this name."""
    return {"regex": f"^{re.escape(name)}$", "any": [{"kind": kind} for kind in kinds(language)]}


def word_regex(name: str) -> str:
    """Return a regex, for ripgrep and Python alike, that finds the name as a whole word in any text."""
    return rf"(?:^|\W){re.escape(name)}(?:\W|$)" if "$" in name else rf"\b{name}\b"


@functools.cache
def kinds(language: Language) -> tuple[str, ...]:
    """Return the kinds of node that are names in a grammar."""
    root, known = syntax_trees.parse("", language), []
    for kind in (*_KINDS, *_OWN_KINDS.get(language.name, ())):
        try:
            root.find(kind=kind)
        except Exception:  # The library raises plain Exception for a kind that the grammar lacks.
            continue
        known.append(kind)
    return tuple(known)
