"""The installer through its API and its commands, on small and large configs; then the doctor with each host."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import measure
from ocbb.install import api
from tests.support.opencode import PROGRAMS, Host


def _fill(root, count):
    servers = (
        f'  // server {n}\n  "s{n}": {json.dumps({"type": "local", "command": ["run", f"s{n}"]})},\n'
        for n in range(count)
    )
    (root / "opencode.jsonc").write_text(f'{{"mcp": {{\n{"".join(servers)}}}}}\n')
    (root / "AGENTS.md").write_text("- A rule that the agent should follow, in one line of prose.\n" * count * 10)


def _ocbb(*words, **options):
    subprocess.run([sys.executable, "-m", "ocbb", *words], stdout=subprocess.DEVNULL, **options)


def _operations(root):
    def there_and_back(kind, add):
        took = measure.once(add)
        api.remove(kind, "x", project=root)
        return took

    def command(*words):
        return lambda: _ocbb(*words, cwd=root, check=True)

    adders = {
        "API, add a server": ("mcp", lambda: api.add_mcp("x", command=["a"], project=root)),
        "API, add instructions": ("instructions", lambda: api.add_instructions("x", "a", project=root)),
        "`ocbb add mcp`": ("mcp", command("add", "mcp", "x", "--project", "a")),
    }
    return {label: functools.partial(there_and_back, *adder) for label, adder in adders.items()} | {
        "`ocbb list`": command("list", "--project"),
        "`ocbb status`": command("status"),
        "`ocbb --version`, for scale": command("--version"),
    }


def _doctor(version, folder):
    (project := folder / version / "project").mkdir(parents=True)
    host = Host(version, folder / version, project)
    host.env["PATH"] += f"{os.pathsep}{PROGRAMS[version].parent}"
    host.ocbb("install")
    run = functools.partial(_ocbb, "doctor", cwd=project, env=host.env, check=True)
    run()  # v1's first start builds its database
    return measure.race({version: run}, seconds=30, most=3)[version]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder, columns = Path(name), []
        os.environ |= {"OPENCODE_CONFIG_DIR": str(folder / "config"), "OCBB_DATA_DIR": str(folder / "data")}
        for count in (10, 1000):
            (root := folder / str(count)).mkdir()
            _fill(root, count)
            columns.append(measure.race(_operations(root), most=9))
        rows = [(label, *(column[label] for column in columns)) for label in columns[0]]
        measure.table("ms", ["10 servers, 100 lines", "1,000 servers, 10,000 lines"], rows)
        measure.table("ms", list(PROGRAMS), [("`ocbb doctor`", *(_doctor(program, folder) for program in PROGRAMS))])
