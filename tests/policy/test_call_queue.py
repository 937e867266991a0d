"""The order of a step's calls. A queue that waits for no time at all shows whether a call would be held back."""

import random
from concurrent.futures import ThreadPoolExecutor

from ocbb.policy import call_queue
from ocbb.process import Cancel


def queue_of(*kinds, longest_wait=0):
    queue = call_queue.CallQueue(longest_wait)
    for index, kind in enumerate(kinds):
        queue.add(index, kind)
    return queue


def test_a_call_waits_exactly_for_the_earlier_calls_that_it_could_race():
    rng, writers = random.Random(1), ("command", "edit", "write_file", "other")
    for _ in range(200):
        kinds = rng.choices([*writers, "read_file", "read_only", "delegate"], k=6)
        queue, left = queue_of(*kinds), list(range(6))
        while left:
            free = [i for i in left if not any(j < i and (kinds[i] in writers or kinds[j] in writers) for j in left)]
            assert [i for i in left if queue.wait(i, Cancel()) is None] == free
            queue.end(ended := rng.choice(free), failed=False)
            left.remove(ended)


def test_only_commands_are_skipped_and_only_after_a_failed_edit():
    queue = queue_of("command", "command", "edit", "edit", "read_file", "command")
    answers = []
    for index in range(6):
        answers.append(queue.wait(index, Cancel()))
        queue.end(index, failed=index in (0, 2))
    assert answers == [None] * 5 + [call_queue.EDIT_FAILED]


def test_a_rejection_skips_the_later_writes_though_the_call_never_reports_its_end():
    queue = queue_of("command", "read_file", "edit")
    assert queue.wait(0, Cancel()) is None
    queue.reject()
    assert queue.wait(1, Cancel()) is None
    queue.end(1, failed=False)
    assert queue.wait(2, Cancel()) == call_queue.REJECTED


def test_every_wait_comes_to_an_end():
    assert queue_of("command", "command").wait(1, Cancel()) == call_queue.TIMED_OUT
    queue, cancel = queue_of("command", "command", "command", longest_wait=60), Cancel()
    with ThreadPoolExecutor() as pool:
        cancelled, closed = pool.submit(queue.wait, 1, cancel), pool.submit(queue.wait, 2, Cancel())
        cancel.set()
        assert cancelled.result() == call_queue.INTERRUPTED
        queue.close()
        assert closed.result() == call_queue.INTERRUPTED
