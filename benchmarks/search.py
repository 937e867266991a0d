"""Search through the worker, MCP and the CLI, beside the bare programs and fff. Arguments choose trees.

Every query is asked once of each contender, so no cache of answers, hashes or outlines has seen it. ocbb's replies
have anchors, and those of the worker and MCP also have labels; fff and ripgrep give neither.
Each run deletes the line tables in ocbb's cache, to time how long they take to make and how searches do without them.
"""

import contextlib
import functools
import os
import shutil
import statistics
import sys
import time
from unittest import mock

import psutil

from benchmarks import clients, measure, queries, service
from ocbb.relay import address
from ocbb.symbols.tables.store import Store

NAMES = 100
_NAMES_WITHOUT_TABLES = 30
_SLOW = ("bare", "CLI")  # they read the whole tree for each query, and get only the first few of each kind
_SLOW_QUERIES = 3
_PAUSE = 0.03  # seconds before each call, so that nobody pays for the work that another does after its reply
# For each kind of query: the rival, and how many times as fast as it the worker should be.
_TARGETS = {
    "name": ("fff", 2),
    "common word": ("fff", 1),
    "regex with a literal": ("fff", 1),
    "no literal": ("bare", 1),
}


def ready(client, query, root=None):
    """Milliseconds from a query until the server and its service fall idle, as they do once the index is built."""
    processes, started = [psutil.Process(client.process.pid)], time.perf_counter()
    client.call(query[0], **query[1])
    processes += service.processes(root) if root else []
    used, busy_until = None, time.perf_counter()
    while time.perf_counter() - busy_until < 0.4:
        now = [process.cpu_times()[:2] for process in processes]
        if now != used or any(child not in processes for process in processes for child in process.children()):
            used, busy_until = now, time.perf_counter()
        time.sleep(0.02)
    return (busy_until - started) * 1000


class _UnindexedCli(clients.Cli):
    def call(self, tool, **arguments):
        with mock.patch.dict(os.environ, {address.SWITCH: "0"}):
            return super().call(tool, **arguments)


def _ask(contenders, asked):
    """Each contender's times for some queries, in their order."""
    times = {}
    for number, (tool, arguments) in enumerate(asked):
        for name, contender in contenders.items():
            if (name in _SLOW and number >= _SLOW_QUERIES) or (name, tool) == ("fff", "ast_grep_search"):
                continue
            time.sleep(_PAUSE)
            times.setdefault(name, []).append(measure.once(functools.partial(contender.call, tool, **arguments)))
    return times


def _ratio(times, slower, faster):
    """The ratio of two contenders' medians, over the queries that both were asked."""
    shared = min(len(times[slower]), len(times[faster]))
    return statistics.median(times[slower][:shared]) / statistics.median(times[faster][:shared])


def _row(kind, times, contenders):
    medians = {key: statistics.median(own) for key, own in times.items()}
    ratios = [f"{_ratio(times, rival, 'worker'):.2f}x" if rival in times else None for rival in ("fff", "bare")]
    verdict = None
    if kind in _TARGETS:
        rival, least = _TARGETS[kind]
        verdict = f"{least}x {rival}: {'met' if _ratio(times, rival, 'worker') >= least else 'missed'}"
    return [f"{kind} ({len(times['worker'])})", *map(medians.get, contenders), *ratios, verdict]


def _megabytes(*processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def run(name):
    root = queries.TREES[name][0]()
    warm_up, kinds = queries.once_each(name, root, NAMES)
    shutil.rmtree(Store().folder)
    with contextlib.ExitStack() as stack:
        service.stop(root)
        stack.callback(service.stop, root)
        contenders = {"bare": clients.Bare(root)}
        contenders["bare"].call(warm_up[0][0], **warm_up[0][1])  # warms the page cache
        peers = contenders["fff"] = stack.enter_context(contextlib.closing(clients.Peers()))
        peer_ready = peers.ask("index", str(root))
        worker = contenders["worker"] = stack.enter_context(contextlib.closing(clients.Worker(root)))
        worker.request("hello")
        ready_after = ready(worker, warm_up[0], root)
        # With an index of its own, or the service would have seen each of its queries from the worker.
        with mock.patch.dict(os.environ, {address.SWITCH: "0"}):
            mcp = contenders["MCP"] = stack.enter_context(contextlib.closing(clients.Mcp(root)))
        ready(mcp, warm_up[0])
        indexed = {key: contenders[key] for key in ("fff", "worker", "MCP")}
        with Store().lock():  # this holds up the making of tables
            _ask(indexed, warm_up)  # loads their code
            without_tables = _ask(indexed, queries.drawn(root, _NAMES_WITHOUT_TABLES, seed=1))
        tables_after = ready(worker, warm_up[0], root)
        ready(mcp, warm_up[0])
        contenders["CLI"] = _UnindexedCli(root)

        times = {kind: _ask(contenders, asked) for kind, asked in kinds.items()}
        times["name, before the line tables"] = without_tables
        rows = [_row(kind, own, contenders) for kind, own in times.items()]
        blank = [None] * 4
        rows.append(["index ready", None, float(peer_ready), ready_after, None, *blank])
        rows.append(["line tables ready", None, None, tables_after, None, *blank])
        peer, own, served = (psutil.Process(client.process.pid) for client in (peers, worker, mcp))
        memory = _megabytes(peer), _megabytes(own, *service.processes(root)), _megabytes(served)
        rows.append(["memory, MB", None, *memory, *blank])
    measure.table(f"{name}, ms (queries)", [*contenders, "fff / worker", "bare / worker", "target"], rows)


if __name__ == "__main__":
    for name in sys.argv[1:] or queries.TREES:
        run(name)
