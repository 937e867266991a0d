"""A seeded sample of the corpus that `benchmarks/gate_corpus.py` plays in full: each story once, on every runner."""

import os

import pytest

from tests.support import corpus
from tests.support.corpus import stories

SAMPLE = {"unittest": 22, "pytest": 6, "mocha": 2, "go test": 2, "cargo test": 2, "jest": 2, "vitest": 2}
CASES = corpus.cases(SAMPLE, seed=7)
# The story that needs each runner's output to be read, both when it is good and when it is not.
CASES += [
    corpus.Case(story, runner, 1)
    for runner in SAMPLE
    for story in ("changes_code_beside_an_old_failure", "adds_a_failure_to_an_old_one")
]
CASES.append(corpus.Case("skips_the_failing_test", "go test", 909555))  # Go's output does not show a skip


@pytest.fixture(autouse=True)
def runners(monkeypatch, tmp_path_factory, real_environment):
    for name, value in corpus.environment(tmp_path_factory.getbasetemp()).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv(
        "RUSTUP_HOME", real_environment.get("RUSTUP_HOME", os.path.join(real_environment["HOME"], ".rustup"))
    )


def test_the_sample_has_every_story():
    assert {case.story for case in CASES} == {*stories.GOOD, *stories.BROKEN}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.runner}-{case.story}")
def test_a_good_turn_passes_and_a_broken_one_is_sent_back(case, tmp_path):
    verdict = corpus.play(case, tmp_path)
    assert corpus.is_right(case, verdict), verdict
