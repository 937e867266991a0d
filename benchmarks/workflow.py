"""What the plugin adds to a host's start and to a model request, timed inside the real hosts; and the git tool."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import measure
from tests.support.opencode import PROGRAMS, Host
from tests.support.tools import Box, git

_STARTS = 3
_STEPS = 15
_START = {"v1": ("server", "config"), "v2": ("setup",)}
_REQUEST = {
    "v1": ("experimental.chat.messages.transform", "experimental.chat.system.transform", "chat.params", "chat.headers"),
    "v2": ("context",),
}
# Loads the real plugin, and notes how long the host waits for each of its functions.
_STOPWATCH = """
import plugin from "../plugin.ts"
const timed = (name, work) => async (...given) => {
  const started = performance.now()
  const result = await work(...given)
  const line = JSON.stringify([name, performance.now() - started]) + "\\n"
  process.getBuiltinModule("node:fs").appendFileSync(process.env.HOME + "/times", line)
  return result
}
const wrap = ([name, hook]) => [name, /^config|chat/.test(name) ? timed(name, hook) : hook]
export default {
  id: plugin.id,
  server: async (input) => Object.fromEntries(Object.entries(await timed("server", plugin.server)(input)).map(wrap)),
  setup: (ctx) => ctx.tool && timed("setup", plugin.setup)({
    ...ctx, session: { ...ctx.session, hook: (name, hook, only) => ctx.session.hook(name, timed(name, hook), only) },
  }),
}
"""


def _in_host(version, team):
    """Median milliseconds: the start, a session's first request, and each later one."""
    starts, firsts, later = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        home, root = Path(folder, "home"), Path(folder, "project")
        root.mkdir()
        git(root, "init", "-q")
        host = Host(version, home, root)
        host.ocbb("install")
        host.settings(team=team, disabled_mcps=["sequential-thinking"])
        (host.config_dir / "plugins/ocbb.ts").rename(host.config_dir / "plugin.ts")
        (host.config_dir / "plugins/ocbb.ts").write_text(_STOPWATCH)
        for _ in range(_STARTS):
            host.play(lambda: (("glob", {"pattern": f"*.{step}"}) for step in range(_STEPS)))
            times = {}
            for name, taken in map(json.loads, (home / "times").read_text().splitlines()):
                times.setdefault(name, []).append(taken)
            (home / "times").unlink()
            starts.append(sum(times[name][0] for name in _START[version]))
            first, *rest = map(sum, zip(*(times[name][-_STEPS - 1 :] for name in _REQUEST[version]), strict=True))
            firsts.append(first)
            later += rest
    return list(map(statistics.median, (starts, firsts, later)))


def _git_rows():
    for label, files in (("1 changed file", 1), ("2,000 changed files", 2000)):
        with tempfile.TemporaryDirectory() as folder:
            box = Box(Path(folder))
            git(folder, "init", "-q")
            box.fill({f"{n % 50}/{n}.txt": "old\n" * 50 for n in range(files)})
            git(folder, "add", ".")
            git(folder, "commit", "-qm", "Start")
            box.fill({f"{n % 50}/{n}.txt": "new\n" * 50 for n in range(files)})
            for action in ("status", "diff"):
                contenders = {
                    "git": lambda subcommand=action, at=folder: subprocess.run(
                        ["git", subcommand], cwd=at, capture_output=True
                    ),
                    "tool": lambda subcommand=action, at=box: at.call("git", action=subcommand),
                }
                yield [f"{action}, {label}", *measure.race(contenders).values()]


if __name__ == "__main__":
    for team in sys.argv[1:] or ("core", "full"):
        rows = ([version, *_in_host(version, team)] for version in PROGRAMS)
        measure.table(f"Added by the {team} team, ms", ["start", "first request", "later request"], rows)
    measure.table("ms", ["git", "the git tool"], _git_rows())
