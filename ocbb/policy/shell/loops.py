"""Works out which values a shell loop's variable takes, and what an array holds."""

import re
import shlex
from collections.abc import Callable, Sequence

from tree_sitter import Node

Word = Callable[[Node], str]  # gives a word without its quotes, and with known variables expanded

_EXISTS = r"""\[\[? \s+ -[edf] \s+ "?\$\{?\w+\}?"? \s+ \]\]?"""
# The conditions that only skip what is not there.
_SKIPS_MISSING = re.compile(rf"\bif \s+ {_EXISTS} | {_EXISTS} \s* (?: && | \|\| \s* continue )", re.VERBOSE)
_PICKS = re.compile(r"\b(?:if|else|elif|case|continue|break)\b|&&|\|\|")
_ENTERS = re.compile(r"\bcd\s+\S+\s*&&")


def values(loop: Node, source: Node | None, redirects: Sequence[Node], word: Word) -> tuple[str, list[str]]:
    """Return a loop's variable and its values, or no values if the loop's body may pick among them.

    `source` is the command whose output is piped to the loop. What `read` gets from a command is given as `$(COMMAND)`.
    """
    body = loop.child_by_field_name("body")
    if not body or _PICKS.search(_ENTERS.sub("", _SKIPS_MISSING.sub("", source_text(body)))):
        return "", []
    if loop.type == "for_statement":
        return source_text(loop.child_by_field_name("variable")), list(map(word, loop.children_by_field_name("value")))
    reader = next((node for node in loop.children_by_field_name("condition") if node.type == "command"), None)
    if loop.type != "while_statement" or not reader or _words(reader, word)[:1] != ["read"]:
        return "", []
    for redirect in redirects:
        for target in redirect.children_by_field_name("destination"):
            if target.type == "process_substitution":
                source = next(iter(target.named_children), None)
    if not source or source.type != "command":
        return "", []
    return _words(reader, word)[-1], [f"$({shlex.join(_words(source, word))})"]


def array(node: Node, word: Word) -> dict[str, str]:
    """Return `NAME[@]` and `NAME[*]` for an assignment of an array. Several items are written as `{a,b}`."""
    value = node.child_by_field_name("value") if node.type == "variable_assignment" else None
    if not value or value.type != "array":
        return {}
    items = list(map(word, value.named_children))
    joined = "{" + ",".join(items) + "}" if len(items) > 1 else "".join(items)
    name = source_text(node.child_by_field_name("name"))
    return {f"{name}[@]": joined, f"{name}[*]": joined}


def source_text(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def _words(command: Node, word: Word) -> list[str]:
    return list(map(word, [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]))
