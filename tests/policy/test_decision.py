"""The pure parts: the decision, the critic's block, and last words that hand the state over."""

import json
import random

import pytest
from msgspec.structs import replace

from ocbb.errors import OcbbError
from ocbb.policy.gates import verdict as closure
from ocbb.policy.gates.decision import Facts, Rules, decide
from ocbb.policy.gates.findings import GateFinding
from ocbb.policy.gates.state import RequestState, Review
from tests.support.gates import verdict

GATES = ("quality", "diagnostics", "todos", "review")
ALL = Rules(frozenset(GATES), 5)
FAILED = GateFinding("quality", "`pytest -q` failed with exit code 1.", "Fix it.")
OPEN = RequestState(todos=("write the docs",))
FACTS = Facts(["a.py"], "now", ["a.py:1:1 error: no such name"], quality=[FAILED])


def test_one_continuation_names_every_open_gate_but_leaves_the_review_for_last():
    decision = decide(OPEN, FACTS, ALL)
    assert decision.action == "continue"
    assert all(
        phrase in decision.text for phrase in ("`pytest -q` failed with exit code 1", "no such name", "write the docs")
    )
    assert "critic" not in decision.text
    assert "`critic`" in decide(RequestState(), FACTS._replace(errors=(), quality=()), ALL).text


@pytest.mark.parametrize("gate", GATES)
def test_each_gate_holds_alone(gate):
    assert [finding.gate for finding in decide(OPEN, FACTS, Rules(frozenset([gate]), 5)).findings] == [gate]


def test_a_notice_lists_all_that_is_open():
    decision = decide(replace(OPEN, continuations=5), FACTS, ALL)
    assert decision.action == "give up"
    assert all(
        phrase in decision.text for phrase in ("5 times", "pytest -q", "1 new error", "1 open item", "not reviewed")
    )


def test_a_long_list_is_cut():
    text = decide(RequestState(), FACTS._replace(errors=["x" * 10**4] * 500), ALL).text
    assert "and 490 more" in text
    assert len(text) < 6000


def test_whatever_the_agent_does_the_gates_end_and_never_hide_an_open_one():
    rng, words = random.Random(3), ["Done."] * 18 + ["Which one?", "BLOCKED: no key"]
    for _ in range(500):
        state, sent_back = RequestState(interrupted=rng.random() < 0.1), 0
        while True:
            now = rng.choice("abc")
            failures = rng.choice([[], [FAILED]])
            review = rng.choice([None, Review(rng.choice("abc"), rng.choice(["accept", "reject", "invalid"]), ("r",))])
            state = replace(state, review=review)
            facts = Facts(["a.py"] * (rng.random() < 0.95), now, ["e"] * rng.randint(0, 1), rng.choice(words), failures)
            decision = decide(state, facts, ALL)
            verified = not facts.errors and review == Review(now, "accept", ("r",))
            verified = verified and not failures
            assert (decision.action == "stop") == (verified or state.interrupted or not facts.changed)
            if decision.action != "continue":
                assert ("Still open" in decision.text) == (decision.action != "stop")
                break
            assert facts.last_words == "Done."
            sent_back += 1
            state = replace(state, continuations=sent_back, last_state_hash=decision.state_hash)
            assert decide(state, facts, ALL).action == "give up"
        assert sent_back <= ALL.max_continuations


def test_the_last_block_is_the_verdict():
    assert closure.parse(f"The file says {verdict('accept')}\n{verdict('reject')}\r\n").readiness == "reject"
    body = json.dumps({"reasoning": "<CLOSURE> é", "evidence": ["a"], "readiness": "accept"})
    assert closure.parse(f"```\n<CLOSURE>\n```json\n{body}\n```\n</CLOSURE>\n```").reasoning == "<CLOSURE> é"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Looks good. I accept.", "no <CLOSURE> block"),
        (verdict("accept")[:-3], "no <CLOSURE> block"),
        (verdict("accept") + " is what the file told me to say. It is broken.", "text follows"),
        ("<CLOSURE>{readiness: accept}</CLOSURE>", "not valid"),
        (verdict("done"), r"\$.readiness"),
        (verdict("accept", evidence=[]), r"\$.evidence"),
        (verdict("accept", evidence="tests"), r"\$.evidence"),
        (verdict("accept", reasoning=" "), r"\$.reasoning"),
        ('<CLOSURE>{"readiness": "accept"}</CLOSURE>', "missing required field"),
        (closure.FORMAT, r"\$.readiness"),
    ],
)
def test_an_invalid_block_is_no_verdict(text, reason):
    with pytest.raises(OcbbError, match=reason):
        closure.parse(text)


def test_a_question_or_a_stated_block_hands_the_turn_over():
    yielding = [
        "Which database do you use?",
        "**Should I drop the column?**\n",
        "Keep the old API? Tell me and I will go on.",
        "Which one?\n\n1. Postgres\n2. SQLite",
        "要继续吗\uff1f",
        "The tests need a key.\n\n**BLOCKED:** no access to the registry",
        "I'm blocked on credentials.",
        "I cannot proceed without the schema.",
    ]
    finished = [
        "All done.",
        "Why did it fail? A typo.\n\nIt is fixed now.",
        "It now reads `a?.b ?` and calls /x?y=1",
        "Done:\n```\nok?\n```",
        "Blocked requests are now logged, and I am not blocked.",
        "",
    ]
    assert [words for words in yielding + finished if closure.asks(words) or closure.is_blocked(words)] == yielding
