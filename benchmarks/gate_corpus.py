"""How often the quality gate is wrong on a corpus of turns: `python -m benchmarks.gate_corpus [SEED]`."""

import itertools
import os
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import measure, trees
from tests.support import corpus

# Most turns go to the runners that start quickly.
TURNS = {
    "unittest": 76,
    "pytest": 44,
    "mocha": 24,
    "Django": 14,
    "go test": 14,
    "cargo test": 12,
    "jest": 10,
    "vitest": 10,
}
MOST_SENT_BACK = 0.02


def _is_judged_rightly(case, scratch):
    verdict = corpus.play(case, Path(tempfile.mkdtemp(dir=scratch)).resolve())
    if not corpus.is_right(case, verdict):
        print(f"{case}: {verdict.resume or verdict.notice or 'passed'}", flush=True)
    return corpus.is_right(case, verdict)


def main():
    cases = corpus.cases(TURNS, int(sys.argv[1]) if sys.argv[1:] else 1)
    django = [trees.django(), trees.wheel("asgiref==3.8.1"), trees.wheel("sqlparse==0.5.1")]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= corpus.environment(scratch) | {"PYTHONPATH": os.pathsep.join(map(str, django))}
        os.environ |= {name: f"{scratch}/{name}" for name in ("OCBB_CACHE_DIR", "OCBB_LOG_DIR", "OPENCODE_CONFIG_DIR")}
        with ProcessPoolExecutor() as pool:
            judged_rightly = pool.map(_is_judged_rightly, cases, itertools.repeat(scratch))
            wrong = [case for case, is_right in zip(cases, judged_rightly, strict=True) if not is_right]

    def row(title, runners):
        groups = [(group, is_good) for is_good in (True, False) for group in (cases, wrong)]
        counts = [
            sum(case.runner in runners and case.is_good == is_good for case in group) for group, is_good in groups
        ]
        return [title, *counts]

    total = row("all", TURNS)
    header = ["good", "sent back", "broken", "passed"]
    measure.table("turns", header, [*(row(runner, [runner]) for runner in TURNS), total])
    _, good, sent_back, _, passed = total
    if passed or sent_back > MOST_SENT_BACK * good:
        sys.exit("The gate misses its target: no broken turn passed, and at most 2% of good ones sent back.")


if __name__ == "__main__":
    main()
