"""How fast `code_search` is or, if OCBB_BENCH_CASES lists files of cases, how well it ranks.

The variable holds entries like `reports.json` or `click.json=/src/click`, separated by commas. A file is a JSON list
of cases, each with a `query` and one of these:

- `release` (a wheel to search, like `django==4.0`), `path` (the file that the fix changed) and `spans` (the first and
  last lines of the definitions that it changed);
- `relevant` and optionally `secondary`: the paths that answer the query, as in semble's annotations. Such a file is
  given with the tree to search.
"""

import contextlib
import functools
import json
import math
import os
import statistics
from pathlib import Path

from benchmarks import clients, measure, search, service, trees
from tests.support.tools import Box

QUERIES = {
    "Django": (trees.django, ["signed session cookies", "squash migrations", "password reset token", "Paginator"]),
    "Linux": (trees.linux, ["oom victim", "tcp retransmit timeout", "ext4 journal commit", "kmem_cache_alloc"]),
}


def ndcg(ranked, wanted):
    """Return the NDCG of the first ten files, where each wanted file counts the same."""
    gain = sum(1 / math.log2(place + 2) for place, path in enumerate(ranked[:10]) if path in wanted)
    return gain / sum(1 / math.log2(place + 2) for place in range(min(len(wanted), 10)))


def _paths(targets):
    return {target if isinstance(target, str) else target["path"] for target in targets}


def judge(case, result):
    """Return whether the right file is first, whether the answer is on the page, and the NDCG."""
    files = [file["path"] for file in result.data["files"]]
    if "spans" in case:
        wanted = {case["path"]}
        # A class that merely holds the changed method does not count.
        on_page = any(
            entry["path"] == case["path"] and first - 3 <= entry["first"] <= last
            for entry in result.data.get("ranking", ())
            for first, last in case["spans"]
        )
    else:
        wanted = _paths([*case["relevant"], *case.get("secondary", ())])
        on_page = bool(wanted.intersection(files))
    return bool(wanted.intersection(files[:1])), on_page, ndcg(files, wanted)


def summary(label, cases, tree):
    outcomes, sizes = [], []
    for case in cases:
        box = Box(Path(tree).resolve() if tree else trees.wheel(case["release"]))
        result = box.call("code_search", query=case["query"])
        box.project.close()
        outcomes.append(judge(case, result))
        sizes.append(len(result.full_text))
    first, on_page, gain = map(statistics.mean, zip(*outcomes, strict=True))
    return [label, str(len(cases)), f"{first:.0%}", f"{on_page:.0%}", f"{gain:.2f}", f"{max(sizes):,}"]


def rows(entries):
    for entry in entries:
        file, _, tree = entry.partition("=")
        cases, label = json.loads(Path(file).read_text()), Path(file).stem
        if tree:
            yield summary(label, cases, tree)
        else:
            # Weights are tuned on the first half alone.
            yield summary(f"{label}, cases 1, 3, 5...", cases[::2], tree)
            if cases[1::2]:
                yield summary(f"{label}, cases 2, 4, 6...", cases[1::2], tree)


def times(label, root, queries):
    """Return the times over MCP: the first call, which has no index, and the medians of new and repeated queries."""
    with service.fresh(root), contextlib.closing(clients.Mcp(root)) as mcp:
        first, *others = [functools.partial(mcp.call, "code_search", query=query) for query in queries]
        cold = measure.once(first)
        search.ready(mcp, ("code_search", {"query": queries[0]}), root)
        new = statistics.median(map(measure.once, others))
        repeated = statistics.median(map(measure.once, others))
        return [label, cold, new, repeated]


if __name__ == "__main__":
    if listed := os.environ.get("OCBB_BENCH_CASES"):
        header = ["queries", "right file first", "on the page", "NDCG@10", "longest reply, characters"]
        measure.table("Cases", header, rows(listed.split(",")))
    else:
        measured = (times(label, fetch(), queries) for label, (fetch, queries) in QUERIES.items())
        measure.table("code_search, ms", ["first call", "new query", "repeated query"], measured)
