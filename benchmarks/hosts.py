"""What an agent waits for in the real hosts, with and without the plugin: from its tool call to the next request."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import measure, queries
from tests.support.opencode import PROGRAMS, Host

_ROUNDS = 7
_INDEX_SECONDS = 15


def _waits(version, root, asked, plugin):
    times = {label: [] for label in asked}

    def script():
        yield "glob", {"pattern": "*.absent"}
        time.sleep(_INDEX_SECONDS)  # as a real model's first turns would, and for the host's own start-up work too
        for _ in range(_ROUNDS):
            for label, (tool, arguments) in asked.items():
                started = time.perf_counter()
                yield tool, arguments if plugin else {"pattern": arguments["pattern"]}
                times[label].append((time.perf_counter() - started) * 1000)

    # The worker ends a moment after its host, and may be writing line tables until then.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        host = Host(version, Path(home), root)
        if plugin:
            host.ocbb("install")
        host.play(script, seconds=600, snapshot=False)
    return [statistics.median(found) for found in times.values()]


if __name__ == "__main__":
    for name in sys.argv[1:] or ("Django", "Linux"):
        fetch, asked = queries.TREES[name]
        asked = {label: query for label, query in asked.items() if query[0] != "ast_grep_search"}
        asked["an unknown tool (the host's own cost)"] = "absent", {"pattern": ""}
        runs = {
            f"{version}{' + ocbb' * plugin}": _waits(version, fetch(), asked, plugin)
            for version in PROGRAMS
            for plugin in (False, True)
        }
        measure.table(f"{name}, ms", runs, zip(asked, *runs.values(), strict=True))
