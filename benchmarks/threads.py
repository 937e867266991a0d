"""`ocbb thread` beside OpenCode's own commands, both with the plugin and a scripted model that answers at once."""

import contextlib
import functools
import itertools
import os
import subprocess
import tempfile
from pathlib import Path

from benchmarks import measure
from ocbb.hosts.opencode.server import records
from ocbb.relay import address
from tests.support.threads import Lab

_LONG = 50


def main(lab):
    numbers = itertools.count()

    def prompt(steps):
        reads = [("read", {"path": "file.txt", "offset": 1 + step, "limit": 200}) for step in range(steps)]
        return lab.script(f"task {next(numbers)}.", *reads)

    def opencode(*arguments):
        command = [lab.bin / "opencode2", *arguments]
        subprocess.run(command, cwd=lab.project, stdin=subprocess.DEVNULL, capture_output=True, check=True)

    def turn(steps, *where):
        return {
            "ocbb": lambda: lab.run("thread", "new", prompt(steps), "--title", "t", "--json"),
            "opencode": lambda: opencode("run", prompt(steps), "--title", "t", "--format", "json", *where),
        }

    def row(label, contenders, seconds):
        times = measure.race(contenders, seconds, 7)
        ours, theirs = times["ocbb"], times.get("opencode")
        return label, ours, theirs, theirs and ours / theirs

    def rows():
        yield row("a one-step turn, no server running", turn(0, "--standalone"), 7)
        lab.up()
        server, threads = records.load(records.MANAGED), lab.client()
        os.environ["OPENCODE_PASSWORD"] = server.password
        threads.new(prompt(1))
        yield row("a one-step turn, server running", turn(0, "--server", server.url), 2)
        yield row("the same, from Python", {"ocbb": lambda: threads.new(prompt(0), title="t")}, 1)
        yield row(f"a turn of {_LONG} reads, server running", turn(_LONG, "--server", server.url), 6)
        thread = threads.list(limit=1)[0].id
        export = "session", "export", thread, "--server", server.url
        listing = "session", "list", "--server", server.url
        shared = {address.SWITCH: "1"}
        lab.run("service", "start", env=shared)
        try:
            for label, ours, theirs in (("show that turn", ("show", thread), export), ("list", ("list",), listing)):
                for suffix, variables in (("", shared), (", no shared service", {})):
                    contenders = {
                        "ocbb": functools.partial(lab.run, "thread", *ours, env=variables),
                        "opencode": functools.partial(opencode, *theirs),
                    }
                    yield row(label + suffix, contenders, 1)
        finally:
            lab.run("service", "stop", env=shared)

    measure.table("ms", ["ocbb", "opencode", "ratio"], rows())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as top, contextlib.ExitStack() as stack:
        home, project = Path(top, "home"), Path(top, "project")
        subprocess.run(["git", "init", "-q", project], check=True)
        (project / "file.txt").write_text("".join(f"line {number} of a file to read\n" for number in range(400)))
        lab = Lab(home, project, stack)
        os.environ.clear()
        os.environ.update(lab.env | {"PWD": str(project)})
        lab.run("install")
        main(lab)
