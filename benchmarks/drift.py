"""The stale-anchor property test at length: read, change the file behind the caller's back, edit.

The arguments are the number of trials and the first seed.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks import measure, trees
from tests.support import drift
from tests.support.tools import Box

_OUTCOMES = ("right", "moved", "retyped", "refused", "wrong")


def _rows(label, seeds, trial):
    with tempfile.TemporaryDirectory() as directory:
        box = Box(Path(directory))
        seen = Counter(trial(box, seed) for seed in seeds)
    for state in ("untouched", "copied", "changed"):
        counts = [seen[outcome, state] for outcome in _OUTCOMES]
        if any(counts):
            yield [f"{label}; {state}", *counts]


def _django_modules():
    modules = (drift.functions(path.read_text(encoding="utf-8")) for path in sorted(trees.django().rglob("*.py")))
    return [(lines, functions) for lines, functions in modules if functions]


if __name__ == "__main__":
    trials = int(sys.argv[1]) if sys.argv[1:] else 100_000
    first = int(sys.argv[2]) if sys.argv[2:] else 7_000_000
    seeds, modules = range(first, first + trials), _django_modules()
    fewer = seeds[: trials // 2]
    rows = [
        *_rows("apart", seeds, drift.trial),
        *_rows("piled", fewer, lambda box, seed: drift.trial(box, seed, piled=True)),
        *_rows("pasted", fewer, lambda box, seed: drift.pasted_trial(box, seed, modules[seed % len(modules)])),
    ]
    measure.table("Changes; target", _OUTCOMES, rows)
