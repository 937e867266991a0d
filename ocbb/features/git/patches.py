"""Keeping the lines of protected files out of a patch."""

import os
import re
from collections.abc import Callable

# Inside a patch each line has a prefix, and a commit's message is indented, so only git itself starts a line so.
_SECTION = re.compile(rb"(?m)^(?=diff --(?:git|cc|combined) )")
_NAME = re.compile(rb'(?m)^(?:---|\+\+\+) ("?)[ab]/(.*?)\1\t?$')


def censor(patch: bytes, withholds: Callable[[str], bool]) -> bytes:
    """Replace the diffs of protected files with a note. `withholds` gets names from the repository's root."""
    sections = _SECTION.split(patch)
    for index, section in enumerate(sections[1:], 1):
        head = section.partition(b"\n@@")[0]
        names = (_unquoted(name) if quote else name for quote, name in _NAME.findall(head))
        if any(withholds(os.fsdecode(name)) for name in names):
            sections[index] = head.partition(b"\n")[0] + b"\n[protected file: name it in paths to ask for it]\n"
    return b"".join(sections)


def _unquoted(name: bytes) -> bytes:
    return name.decode("unicode_escape").encode("latin-1")
