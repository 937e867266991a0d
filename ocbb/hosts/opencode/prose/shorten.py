"""Replaces the host's tool descriptions and stock passages with the short texts in `texts`.

A text is replaced only if its digest is known, so one from another version of the host, or one that a plugin has
changed, stays whole. The result depends on nothing but the text, which keeps the provider's prompt cache valid.
"""

import functools
import hashlib
import re
from collections.abc import Mapping

from ocbb.hosts.opencode.api import Fields
from ocbb.hosts.opencode.prose import texts

# The parts that differ between machines and configs. They are left out of the digest and put into the short text.
_CHANGING = re.compile(
    r"OS: (?P<os>\S+), Shell: (?P<shell>\S+)"
    r"|run on (?P<platform>\S+ using \S+)\."
    r"|`(?P<temporary>[^`\n]+)` for temporary"
    r"|after (?P<timeout>\d+)ms"
    r"|exceeds (?P<lines>\d+) lines or (?P<bytes>\d+) bytes"
    r"|current year is (?P<year>\d+)\."
    r"|Available subagents:(?P<agents>(?s:.*))"
)
# Where the stock passages stand in a system prompt.
_PASSAGES = re.compile(
    r"^# Code Mode\n(?s:.{,1000}?)^## Code Mode tools.*"
    r"|^- opencode \(\d+ tools\).*"
    r"|^  - tools\.opencode\.(?s:.{,4000}?)^\}> // .*"
    r"|^Skills provide (?s:.{,1000}?)(?=\n<available_skills>)"
    r"|(?<=^    <description>).*(?=</description>$)"
    r"|^When you create a worktree .*",
    re.MULTILINE,
)
_LARGEST_INTEGER = 2**53 - 1
# Schema keywords that tell a model nothing. The host still checks each call against its own schema.
_NEEDLESS = (
    ("additionalProperties", False),
    ("minimum", 0),
    ("exclusiveMinimum", 0),
    ("minItems", 1),
    ("minimum", -_LARGEST_INTEGER),
    ("maximum", _LARGEST_INTEGER),
)


def fingerprint(text: str) -> tuple[str, dict[str, str]]:
    """Return the digest of a text without its changing parts, and those parts by name."""
    parts: dict[str, str] = {}

    def take_out(found: re.Match[str]) -> str:
        named = {name: value for name, value in found.groupdict().items() if value is not None}
        if parts.keys() & named.keys():  # only the first occurrence counts as a changing part
            return found[0]
        parts.update(named)
        return " ".join(named)

    fixed_text = _CHANGING.sub(take_out, text).strip()
    digest = hashlib.sha256(fixed_text.encode(errors="replace")).hexdigest()
    return digest[:12], parts


def tool(name: str, description: str, schema: Fields | None, note: str = "") -> Fields | None:
    """Return the short `description` and `schema` of one of the host's tools, or None if its text is not known.

    `note` is what ocbb has appended to the description, and is kept.
    """
    short = _look_up(description.removesuffix(note), texts.TOOLS.get(name, {}))
    if short is None:
        return None
    return {"description": short + note, "schema": schema and _schema(schema)}


@functools.lru_cache(maxsize=32)
def system(text: str) -> str:
    """Return a part of the system prompt with the host's stock passages shortened."""
    return _PASSAGES.sub(lambda found: _look_up(found[0], texts.PASSAGES) or found[0], text)


def _look_up(text: str, table: Mapping[str, str]) -> str | None:
    """Return the short form of a text with its changing parts filled in, or None if the table does not know it."""
    digest, parts = fingerprint(text)
    return table[digest].format_map(parts) if digest in table else None


def _schema(node: Fields) -> Fields:
    """Return a JSON Schema with the same parameters and shorter descriptions."""
    short: dict[str, object] = {}
    for key, value in node.items():
        if key == "properties":
            short[key] = {name: _schema(child) if isinstance(child, dict) else child for name, child in value.items()}
        elif key == "items" and isinstance(value, dict):
            short[key] = _schema(value)
        elif key == "description":
            replacement = _look_up(value, texts.PARAMETERS)
            if replacement is None:
                short[key] = value
            elif replacement:  # an empty one drops the description
                short[key] = replacement
        elif key != "$schema" and (key, value) not in _NEEDLESS:
            short[key] = value
    return short
