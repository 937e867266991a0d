"""The gates and formatters run a project's own programs only for an agent that may run commands unasked."""

import os

import pytest

from tests.support import differential
from tests.support.servers import path_with

MARKING = '#!/bin/sh\n: > "{mark}"\nexit 1\n'


@pytest.mark.parametrize(("bash", "runs"), [("allow", True), ("ask", False), ("deny", False)])
def test_the_projects_python_and_formatter_follow_the_shell_rule(host, repo, tmp_path, bash, runs):
    host.env["PATH"] += os.pathsep + path_with(tmp_path / "servers")
    repo.fill({"a.py": "a = 1\n", "b.md": "b\n", "package.json": '{"devDependencies": {"prettier": "3"}}'})
    for name in (".venv/bin/python", "node_modules/.bin/prettier"):
        repo.write(name, MARKING.format(mark=tmp_path / os.path.basename(name))).chmod(0o755)
    host.settings(disabled_hooks=["quality"], gates={"max_continuations": 1})

    def script():
        yield "edit", {"filePath": "b.md", "oldString": "b", "newString": "c"}
        yield "edit", {"filePath": "a.py", "oldString": "1", "newString": "missing"}
        assert '"missing" is not defined' in (yield "Done.")

    host.play(script, permission={"bash": bash}, lsp=False, formatter=True)
    assert ((tmp_path / "python").exists(), (tmp_path / "prettier").exists()) == (runs, runs)


def test_a_rule_on_edit_binds_the_tool_that_replaces_it(bare_host):
    attempts = [
        differential.write_file(differential.ASKED),
        differential.write_file(differential.REFUSED, "locked/a.py"),
    ]
    config = {"permission": {"edit": {"*": "ask", "locked/*": "deny"}, "hashline_edit": "allow"}}
    differential.compare(bare_host, differential.Case(attempts, config, {"locked/a.py": differential.SOURCE}))
