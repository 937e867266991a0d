"""What `ocbb hook` adds to a call in another client: `python -m benchmarks.hooks [GIT_TREE]`."""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import gates, measure, service, trees
from ocbb.hosts.hooks.entries import entries
from ocbb.install import invocations
from tests.support.hooks import Played

TARGET = 30  # milliseconds for one warm hook


class Timed(Played):
    """Starts the command line of a global install through a shell for each event, as Claude Code does."""

    def __init__(self, root, session, variables):
        super().__init__(root, session)
        self._environment = os.environ | variables
        self._hooks = entries("claude", invocations.COMMAND)

    def send(self, name, **fields):
        line, event = self._hooks[name][0]["hooks"][0]["command"], self.event(name, **fields)
        options = {"input": event, "cwd": self.root, "env": self._environment, "capture_output": True, "check": True}
        return measure.once(lambda: subprocess.run(["sh", "-c", line], **options))


def row(title, client):
    numbers = itertools.count()
    calls = {
        "read": lambda: client.call("Read", {"file_path": str(next(numbers))}),
        "shell": lambda: client.command(f"ls {next(numbers)}"),
        "check": lambda: client.command(f"pytest -k {next(numbers)}"),
    }

    def timer(make, wanted):
        def work():
            call = make()
            return {"before": client.before(call), "after": client.after(call)}[wanted]

        return work

    contenders = {(name, side): timer(make, side) for name, make in calls.items() for side in ("before", "after")}
    client.ask()
    for work in contenders.values():
        work()
    contenders["python"] = lambda: subprocess.run(["sh", "-c", f"{sys.executable} -c pass || exit 1"], check=True)
    return [title, *measure.race(contenders, seconds=1.5, most=15).values()]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"OCBB_CACHE_DIR": f"{scratch}/cache", "OPENCODE_CONFIG_DIR": f"{scratch}/config"}
        root = Path(sys.argv[1]).resolve() if sys.argv[1:] else gates.repository(trees.django(), scratch)
        try:
            warm = row("with the service", Timed(root, "warm", {}))
        finally:
            service.stop(root)
        cold = row("without", Timed(root, "cold", {"OCBB_SERVICE": "0"}))
    header = [f"{side} a {name}" for name in ("read", "command", "check") for side in ("before", "after")]
    measure.table("ms", [*header, "python -c pass"], [warm, cold])
    print(f"\nSlowest warm hook: {max(warm[1:-1]) / TARGET:.2f} of the target, {TARGET} ms.")


if __name__ == "__main__":
    main()
