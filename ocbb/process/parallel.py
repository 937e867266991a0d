"""Doing several jobs at once, where each mostly waits for a program."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from ocbb import invocation

A = TypeVar("A")
T = TypeVar("T")

_MOST_AT_ONCE = 4


def side_by_side(work: Callable[[A], T], jobs: Sequence[A]) -> list[T]:
    """Return `work(job)` for each job, in order. After a failure no more are started, and the first error is raised."""
    waiting = iter(list(enumerate(jobs)))
    results: dict[int, T] = {}
    errors: dict[int, BaseException] = {}

    def take_jobs() -> None:
        for number, job in waiting:
            if errors:
                return
            try:
                results[number] = work(job)
            except BaseException as error:
                errors[number] = error

    at_once = min(len(jobs), os.cpu_count() or 1, _MOST_AT_ONCE)
    helpers = [invocation.Thread(target=take_jobs, daemon=True) for _ in range(at_once - 1)]
    for helper in helpers:
        helper.start()
    take_jobs()
    # Ctrl-C does not wait for the other threads. Their programs end with this process.
    if interruptions := [error for error in list(errors.values()) if not isinstance(error, Exception)]:
        raise interruptions[0]
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(jobs))]
