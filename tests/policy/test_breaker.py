import itertools
import random

import pytest

from ocbb.config.types import CircuitBreaker
from ocbb.core.events import ToolOutcome
from ocbb.policy.breaker import Tally, faults


def loop(desk, calls, caller=None):
    """The number of the call that was warned and of the one that was stopped; None for what did not happen."""
    warned = None
    for number, (name, result) in enumerate(calls, 1):
        said = desk.use("read", {"filePath": name}, ToolOutcome(result), caller)
        if desk.aborted:
            assert said == desk.aborted[0][1]
            return warned, number
        warned = warned or (number if said else None)
    return warned, None


def test_a_call_that_gives_a_new_result_each_time_is_progress(desk):
    assert loop(desk, (("a", f"migrated batch {number}") for number in range(99))) == (None, None)
    assert loop(desk, (("a", f"{number // 8}% done") for number in range(99))) == (None, None)
    assert loop(desk, [("a", "nothing left")] * 30) == (10, 20)


def test_a_call_that_swings_between_two_results_is_stopped(desk):
    assert loop(desk, (("a", str(number % 2)) for number in range(99)))[1] == 21


def test_identical_calls_are_stopped_if_only_noise_differs(desk):
    results = (f"<A at 0x{number:x}> in {number}ms; full output saved to /out/{number}" for number in range(99))
    assert loop(desk, (("a", result) for result in results)) == (10, 20)
    assert "the same call 20 times in a row" in desk.aborted[0][1]


@pytest.mark.parametrize("cycle", ["ab", "abc", "aab", "aaaab", "abcde"])
def test_a_cycle_with_the_same_results_is_stopped(desk, cycle):
    calls = ((name, f"1 failed in 0.{at}s") for at, name in enumerate(cycle * 30))
    assert loop(desk, calls) == (5 * len(cycle), 10 * len(cycle) + 1)
    assert f"the same {len(cycle)} calls 10 times" in desk.aborted[0][1]


def test_work_that_moves_is_left_alone(desk):
    rng = random.Random(1)
    assert loop(desk, ((name, f"{at // 4} failed") for at, name in enumerate("ab" * 60))) == (None, None)
    assert loop(desk, ((rng.choice("abcd"), "same") for _ in range(500))) == (None, None)


def test_the_total_counts_across_a_restart_and_starts_anew_with_a_request(open_desk):
    desk = open_desk(circuit_breaker={"total_calls": 100})
    calls = ((str(number), "") for number in itertools.count())
    assert loop(desk, itertools.islice(calls, 99)) == (95, None)
    desk.ask()
    loop(desk, itertools.islice(calls, 50))
    desk.restart()
    assert loop(desk, calls) == (45, 50)


def test_the_default_total_is_4000():
    reached = [
        [fault.reached for fault in faults(Tally(total), CircuitBreaker())] for total in (3799, 3800, 3999, 4000)
    ]
    assert reached == [[], [False], [False], [True]]


def test_no_session_is_stopped_before_the_model_has_seen_a_warning(desk):
    for _ in range(25):
        with desk.calling("read", {"filePath": "a"}, step="one") as (_, said):
            pass
    assert "At 20 times the session is stopped" in said[0]
    assert not desk.aborted
    assert loop(desk, [("a", "")]) == (None, 1)


def test_a_subagent_is_stopped_alone_and_its_parent_learns_why(desk):
    child = desk.child("explore")
    loop(desk, [("a", "")] * 20, child)
    assert [session for session, _ in desk.aborted] == [child.session]
    said = desk.use("task", {"subagent_type": "explore"}, ToolOutcome("", child=child.session))
    assert "stopped the `explore` subagent" in said


def test_it_is_switched_off_by_name(open_desk):
    assert loop(open_desk(disabled_hooks=["circuit-breaker"]), [("a", "")] * 30) == (None, None)
