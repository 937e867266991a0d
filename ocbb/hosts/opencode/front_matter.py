"""Reads a Markdown file's YAML front matter the way both hosts do."""

import re
from typing import Any

_HEAD = re.compile(r"---(?:ya?ml)?[ \t]*\n(.*?)^---[^\n]*\n?", re.DOTALL | re.MULTILINE)
_UNQUOTED_COLON = re.compile(r"""^([A-Za-z_]\w*)[ \t]*:[ \t]*([^\s"'].*:.*|:.*)$""", re.MULTILINE)


def split(text: str) -> tuple[dict[str, Any], str] | None:
    """Return the fields and the text after them.

    None if the front matter is not YAML, as the hosts skip such a file.
    """
    import yaml

    text = text.replace("\r\n", "\n")
    head = _HEAD.match(text)
    if not head:
        return {}, text.strip()
    # PyYAML refuses a tab between or after words, which YAML allows.
    first = re.sub(r"(?<=\S)[ \t]*\t", " ", head[1])
    # The hosts try a second time with each top-level value that holds a colon taken as plain text.
    for source in (first, _UNQUOTED_COLON.sub(r"\1: |-\n  \2", first)):
        try:
            fields = yaml.safe_load(source)
        except (yaml.YAMLError, ValueError):
            continue
        return fields if isinstance(fields, dict) else {}, text[head.end() :].strip()
    return None
