import re

from ocbb import registry
from ocbb.cli.commands import COMMAND_GROUPS, SHORT_NAMES


def test_help_lists_each_command_once_under_its_group(box):
    sections = dict(re.findall(r"^(\S.*):\n((?:  .*\n)+)", box.cli("--help").stdout, re.MULTILINE))
    for heading, group in COMMAND_GROUPS.items():
        shown = [name for name, load in group.items() if not load().hidden]
        assert re.findall(r"^  (\S+)", sections[heading], re.MULTILINE) == shown
    names = [name for group in COMMAND_GROUPS.values() for name in group]
    assert len(names) == len(set(names))


def test_every_core_tool_runs_without_the_word_tool(box):
    assert sorted(SHORT_NAMES.values()) == sorted(registry.CORE)
    box.write("a.py", "f(1)\n")
    for name in ("ast-grep", "ast_grep", "ast_grep_search", "ast-grep-search"):
        assert box.cli(name, "f($A)", "-l", "py").stdout.endswith("|f(1)\n")
    assert box.cli("edit", "a.py", "--pos", box.read("a.py")[1], "--lines", "g()").returncode == 0
    assert box.cli("read", "a.py").stdout.endswith("|g()\n")
    assert "ocbb edit " in box.cli("hashline_edit", "--help").stdout
