"""memory_search on 1,000 and 100,000 passages of Linux's documentation and source, against scoring every match."""

import contextlib
import itertools
import os
import random
import statistics
import time

from benchmarks import clients, measure, trees
from ocbb.features.memory import entries, store, words
from tests.support.tools import Box

HOME = trees.HOME / f"memory-{store.VERSION}"
TARGET = 20  # milliseconds in the worker
COMMON = ["the", "device", "struct int return", "kernel device driver support"]


def project(size):
    """Each file stands for a session. Prose is stored as messages, and code as tool output."""
    root, linux = HOME / str(size), trees.linux()
    (root / ".git").mkdir(parents=True, exist_ok=True)
    with store.opened(str(root)) as memory:
        count = memory.db.execute("SELECT count(*) FROM entries").fetchone()[0]
        if count < size:
            paths = sorted(itertools.chain(linux.glob("Documentation/**/*.rst"), linux.glob("fs/**/*.c")))
            for path in random.Random(1).sample(paths, len(paths)):
                kind = entries.KINDS[path.suffix == ".rst"]
                pieces = list(entries.passages(path.read_text(errors="replace")))[: size - count]
                found = [entries.MemoryEntry(kind, text, time.time()) for _, text in pieces]
                memory.update(f"ses_{count}", "v2", "", {("msg_1", 0): found})
                if (count := count + len(found)) == size:
                    break
    assert count == size
    return root


def queries(memory, count, seed):
    """One to eight neighbouring words from random passages."""
    chance, found = random.Random(seed), []
    numbers = [number for (number,) in memory.db.execute("SELECT id FROM entries")]
    while len(found) < count:
        text = memory.db.execute("SELECT text FROM entries WHERE id = ?", [chance.choice(numbers)]).fetchone()[0]
        if pieces := [word for word in text.split() if any(map(str.isalpha, word))]:
            found.append(" ".join(pieces[chance.randrange(len(pieces)) :][: chance.randint(1, 8)])[:100])
    return found


def exhaustive(memory, query):
    sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY bm25(words) LIMIT 1"
    best = memory.db.execute(sql, [" OR ".join(f'"{word}"' for word in words.asked(query))]).fetchone()
    return best and memory.db.execute("SELECT text FROM entries WHERE id = ?", best).fetchone()[0]


def spread(call, texts):
    times = sorted(measure.once(lambda text=text: call(text)) for text in texts)
    return [statistics.median(times), times[len(times) * 95 // 100], times[-1]]


def rows(size):
    root = project(size)
    with store.opened(str(root)) as memory:
        texts = queries(memory, 200, seed=2) + COMMON
        yield [f"{size:,}: FTS5 scoring every match", *spread(lambda text: exhaustive(memory, text), texts)]
        hits = [Box(root).call("memory_search", query=text).data["hits"] for text in texts]
        kept = sum(
            exhaustive(memory, text) in [hit["text"] for hit in found] for text, found in zip(texts, hits, strict=True)
        )
    with contextlib.closing(clients.Worker(root)) as worker, contextlib.closing(clients.Mcp(root)) as mcp:
        for name, client, some in (
            ("worker", worker, texts),
            ("MCP", mcp, texts),
            ("CLI", clients.Cli(root), texts[:20]),
        ):
            client.call("memory_search", query="warm")
            yield [f"{size:,}: {name}", *spread(lambda text, hit=client: hit.call("memory_search", query=text), some)]
    megabytes = os.path.getsize(store.location(str(root))) / 1e6
    print(f"{size:,} passages, {megabytes:.0f} MB: the exhaustive best is on the first page for {kept} of {len(texts)}")


if __name__ == "__main__":
    os.environ |= {"OCBB_DATA_DIR": str(HOME / "data"), "OPENCODE_CONFIG_DIR": str(HOME)}
    HOME.mkdir(parents=True, exist_ok=True)
    (HOME / "ocbb.json").write_text('{"tools": {"memory": true}, "index": false}')
    table = [row for size in (1000, 100_000) for row in rows(size)]
    measure.table("Passages, ms", ["median", "95th percentile", "worst"], table)
    print(f"\nWorker's 95th percentile at 100,000: {table[-3][2] / TARGET:.2f} of the {TARGET} ms target")
