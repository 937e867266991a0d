"""Search through the worker, MCP and the CLI, beside the bare programs and fff. Arguments choose trees."""

import contextlib
import functools
import statistics
import sys
import time

import psutil

from benchmarks import chart, clients, measure, queries


def ready(client, query):
    """Milliseconds until the server's index is built, which shows as its falling idle."""
    process, started = psutil.Process(client.process.pid), time.perf_counter()
    client.call(query[0], **query[1])
    used, busy_until = None, time.perf_counter()
    while time.perf_counter() - busy_until < 0.4:
        now = process.cpu_times()[:2]
        if now != used or process.children():
            used, busy_until = now, time.perf_counter()
        time.sleep(0.02)
    return (busy_until - started) * 1000


def _race(contenders, query, **limits):
    tool, arguments = query
    racing = {name: contender for name, contender in contenders.items() if name != "fff" or tool != "ast_grep_search"}
    return measure.race(
        {name: functools.partial(contender.call, tool, **arguments) for name, contender in racing.items()}, **limits
    )


def run(name):
    fetch, asked = queries.TREES[name]
    root = fetch()
    first = asked["grep, rare literal"]
    with contextlib.ExitStack() as stack:
        contenders = {"bare": clients.Bare(root)}
        contenders["bare"].call(first[0], **first[1])  # warms the page cache
        peers = contenders["fff"] = stack.enter_context(contextlib.closing(clients.Peers()))
        peer_ready = peers.ask("index", str(root))
        worker = contenders["worker"] = stack.enter_context(contextlib.closing(clients.Worker(root)))
        worker.request("hello")
        ready_after = ready(worker, first)
        contenders["MCP"] = stack.enter_context(contextlib.closing(clients.Mcp(root)))
        ready(contenders["MCP"], first)
        contenders["CLI"] = clients.Cli(root)

        times = {label: _race(contenders, query, seconds=1.5) for label, query in asked.items()}
        warm = {key: contenders[key] for key in ("bare", "fff", "worker")}
        # Each is asked once, so the files that it shows are not in the worker's cache.
        drawn = [_race(warm, query, most=1) for query in queries.drawn(root, 20)]
        times["grep, 20 random names (median)"] = {
            key: statistics.median(sample[key] for sample in drawn) for key in warm
        }
        # fff has no structural search, so its user runs ast-grep.
        mix = [*drawn[:10], *[times["glob"]] * 3, times["AST search"]]
        times["10 greps, 3 globs, 1 AST search"] = {
            key: sum(sample.get(key, sample["bare"]) for sample in mix) for key in warm
        }
        rows = [
            [label, *map(found.get, contenders), f"{found['bare'] / found['worker']:.1f}x"]
            for label, found in times.items()
        ]
        rows.append(["index ready", None, float(peer_ready), ready_after, None, None, None])
        memory = [
            psutil.Process(contender.process.pid).memory_info().rss / 1e6
            for contender in (peers, worker, contenders["MCP"])
        ]
        rows.append(["memory, MB", None, *memory, None, None])
    measure.table(f"{name}, ms", [*contenders, "bare / worker"], rows)
    return {label: times[label] for label in asked}


if __name__ == "__main__":
    results = {name: run(name) for name in sys.argv[1:] or queries.TREES}
    if "Linux" in results:
        print(f"\nChart: {chart.save('Linux 6.1, 78,000 files', results['Linux'])}")
