"""Structural rewrites on real code: the identity changes nothing, and a rewrite and its inverse restore every byte."""

import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

from benchmarks import measure, trees
from tests.support import round_trip
from tests.support.tools import ROOT, Box

_IF = ("if ($C) { $$$B }", "if (marked($C)) { $$$B }")
# For each tree: its language, its root, the files taken from it, and each pattern with its rewrite.
_TREES = {
    "Django": (
        "python",
        trees.django,
        ["django/**/*.py"],
        [("def __init__($$$A): $$$B", "def renamed($$$A): $$$B"), ("isinstance($A, $B)", "renamed($A, $B)")],
    ),
    "CPython's tests": (
        "python",
        lambda: Path(sysconfig.get_path("stdlib")),
        ["test/test_*.py"],
        [("self.assertEqual($$$A)", "self.renamed($$$A)")],
    ),
    "Linux": (
        "c",
        trees.linux,
        ["ipc/*.c", "fs/ext2/*.c", "fs/ext4/*.c", "mm/*.c"],
        [_IF, ("unlikely($A)", "renamed($A)")],
    ),
    "Go": (
        "go",
        trees.go,
        ["src/net/**/*.go"],
        [("if $C { $$$B }", "if marked($C) { $$$B }"), ("t.Errorf($$$A)", "t.Renamed($$$A)")],
    ),
    "ESLint": (
        "javascript",
        lambda: ROOT / "tests/hosts/node_modules/eslint",
        ["lib/**/*.js"],
        [_IF, ("context.report($A)", "context.renamed($A)"), ("const $A = $B", "const $A = marked($B)")],
    ),
    "Rust": (
        "rust",
        trees.rust,
        ["library/std/**/*.rs", "library/alloc/**/*.rs"],
        [("$A.unwrap()", "$A.renamed()"), ("fn new($$$A) { $$$B }", "fn renamed($$$A) { $$$B }")],
    ),
}


def _rows(name):
    lang, locate, globs, rewrites = _TREES[name]
    root = locate()
    with tempfile.TemporaryDirectory() as directory:
        files = [path for glob in globs for path in root.glob(glob) if path.is_file()]
        for path in files:
            copy = Path(directory) / path.relative_to(root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
        box = Box(Path(directory).resolve())
        for pattern, rewrite in rewrites:
            *counts, constants = round_trip.trial(box, lang, pattern, rewrite)
            label = f"{name}, {len(files):,} files"
            yield [label, f"`{pattern}` to `{rewrite}`", *counts, constants if lang == "python" else None]


if __name__ == "__main__":
    header = ["Rewrite", "Matches", "Left alone", "Changed by identity", "Not restored", "Constants changed"]
    measure.table("Tree", header, (row for name in sys.argv[1:] or _TREES for row in _rows(name)))
