"""What the gates add to a turn: `python -m benchmarks.gates [GIT_TREE...]`. Each tree is left as it was found."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import measure, trees
from tests.support.gates import Desk
from tests.support.tools import Box, git

TARGET = 100  # milliseconds for one decision on the Linux tree


def repository(tree, scratch):
    root = shutil.copytree(tree, Path(scratch, tree.name), symlinks=True)
    git(root, "init", "-q")
    git(root, "add", "-A")
    git(root, "-c", "gc.auto=0", "commit", "--allow-empty", "-qm", "tree")
    return root


def run(root):
    """A check has failed, so each decision looks at the files and holds the turn. No server reads these files."""
    names = subprocess.check_output(["git", "ls-files", "-z", "*.c", "*.html"], cwd=root, text=True).split("\0")[:-1]
    originals = {root / name: (root / name).read_bytes() for name in names[:: len(names) // 50][:50]}
    added, numbers = root / "added_by_the_benchmark", itertools.count()
    added.mkdir()
    desk = Desk(Box(root), gates={"checks": ["false"]})

    def decide_after(paths):
        def work():
            for path in paths():
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(originals.get(path, b"") + b"%d\n" % next(numbers))
            return measure.once(lambda: desk.judge("Done.").resume.strip())

        return work

    def around(command):
        return lambda: desk.use("bash", {"command": f"{command} {next(numbers)}"})

    try:
        first = measure.once(around("ls"))
        desk.sh(f"touch {added.name}/first; false")
        decisions = {
            "none": decide_after(list),
            "one": decide_after(lambda: list(originals)[:1]),
            "fifty": decide_after(lambda: originals),
            "file": decide_after(lambda: [added / str(next(numbers))]),
            "directory": decide_after(lambda: [added / f"{next(numbers)}/file"]),
        }
        status = ["git", "--no-optional-locks", "status", "--porcelain"]
        others = {"shell": around("ls"), "status": lambda: subprocess.check_output(status, cwd=root)}
        times = measure.race(decisions | others, seconds=1.5, most=15)
    finally:
        desk.project.close()
        for path, data in originals.items():
            path.write_bytes(data)
        shutil.rmtree(added)
    row = [root.name, *map(times.get, [*decisions, "shell"]), first, times["status"]]
    return row, max(map(times.get, decisions))


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"OCBB_CACHE_DIR": f"{scratch}/cache", "OPENCODE_CONFIG_DIR": f"{scratch}/config"}
        roots = [Path(argument).resolve() for argument in sys.argv[1:]]
        roots = roots or [repository(tree(), scratch) for tree in (trees.django, trees.linux)]
        rows, slowest = zip(*map(run, roots), strict=True)
    header = ["no new change", "1 file", "50 files", "new file", "new directory"]
    measure.table("ms", [*header, "shell call", "first baseline", "git status"], rows)
    print(f"\nSlowest decision: {max(slowest) / TARGET:.2f} of the target, {TARGET} ms.")


if __name__ == "__main__":
    main()
