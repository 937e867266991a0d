"""10,000 mixed calls to one worker, 32 in flight, some cancelled. Checks every answer, the files and the memory."""

import random
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks import clients, measure, trees

_CALLS, _IN_FLIGHT, _SHARED_FILES = 10_000, 32, 4
_READS = [
    ("grep", {"pattern": "salted_hmac", "output_mode": "content"}),
    ("grep", {"pattern": r"def \w+_queryset\("}),
    ("glob", {"pattern": "**/models.py"}),
    ("ast_grep_search", {"pattern": "salted_hmac($$$)", "lang": "python"}),
]


def _request(rng, number):
    if rng.random() < 0.6:
        return rng.choice(_READS)
    edit = {"op": "append", "lines": f"entry {number}"}
    return "hashline_edit", {"filePath": f"journal é{number % _SHARED_FILES}.txt", "edits": [edit]}


def run(root):
    worker, rng = clients.Worker(root), random.Random(1)
    expected = {str(read): worker.call(read[0], **read[1]) for read in _READS}
    process = psutil.Process(worker.process.pid)
    pending, cancelled, outcomes, written, memory = {}, set(), Counter(), [], []
    numbers, started = iter(range(1, _CALLS + 1)), time.perf_counter()
    while True:
        while len(pending) < _IN_FLIGHT and (number := next(numbers, None)):
            tool, arguments = pending[number] = _request(rng, number)
            worker.send(
                {"id": number, "method": "call", "params": {"tool": tool, "args": arguments, "formatter": None}}
            )
            if rng.random() < 0.05:
                cancelled.add(number)
                worker.send({"cancel": number})
            if number % 2000 == 0:
                memory.append(round(process.memory_info().rss / 1e6))
        if not pending:
            break
        message = worker.receive()
        number = message["id"]
        if "ask" in message:
            worker.send({"answer": number, "result": worker.rules if message["ask"] == "rules" else None})
            continue
        request = pending.pop(number)
        if "error" in message:
            assert number in cancelled, message
        elif request[0] == "hashline_edit":
            written.append(f"entry {number}")
        else:
            assert message["result"]["output"] == expected[str(request)], message
        outcomes["cancelled" if "error" in message else request[0]] += 1
    seconds, children = time.perf_counter() - started, process.children()
    worker.close()
    assert not any(child.is_running() for child in children)
    assert sorted(written) == sorted(
        line for journal in root.glob("journal*") for line in journal.read_text().splitlines()
    )
    return [*outcomes.most_common(), ("seconds", seconds), ("MB after each 2,000 calls", " ".join(map(str, memory)))]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        measure.table("Stress", [""], run(Path(shutil.copytree(trees.django(), f"{directory}/a projéct"))))
