"""Rewriting a workspace there and back, and counting what did not return to how it was."""

import ast
import re
import warnings
from typing import NamedTuple


class Counts(NamedTuple):
    matches: int
    left_alone: int  # on the way there or back
    identity_changed: int  # files that rewriting the pattern to itself would change
    not_restored: int  # files
    constants_changed: int  # Python files whose constants differ after the first rewrite


def constants(source):
    """The values in a Python file, or None if it does not parse."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return None
    return sorted(repr(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant))


def trial(box, lang, pattern, rewrite):
    """Leaves the workspace as it found it."""

    def replace(old, new, dry_run=False):
        return box.call("ast_grep_replace", pattern=old, rewrite=new, lang=lang, dryRun=dry_run)

    def count(expression, result):
        found = re.search(expression, result.text.partition("\n")[0])
        return int(found[1]) if found else 0

    before = box.snapshot()
    identity = replace(pattern, pattern, dry_run=True)
    there = replace(pattern, rewrite)
    changed = {path: data for path, data in box.snapshot().items() if data != before[path]}
    revalued = [
        path for path, data in changed.items() if lang == "python" and constants(data) != constants(before[path])
    ]
    back = replace(rewrite, pattern)
    different = [path for path, data in box.snapshot().items() if data != before[path]]
    for path in different:
        path.write_bytes(before[path])
    alone = r"(\d+) match(?:es)? left alone"
    return Counts(
        count(r"(\d+) replacement", there) + count(alone, there),
        count(alone, there) + count(alone, back),
        count(r"in (\d+) file", identity),
        len(different),
        len(revalued),
    )
