import os
import subprocess
import sys

from ocbb import registry
from ocbb.cli.commands import COMMANDS, SHORT_NAMES
from ocbb.config import Config
from tests.support.tools import ROOT


def modules_after(code, directory):
    script = f"{code}\nimport sys; print(*sys.modules)"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True, check=True)
    return set(done.stdout.split())


def test_each_feature_folder_is_in_the_table_and_has_a_switch():
    folders = {path.parent.name for path in (ROOT / "ocbb/features").glob("*/__init__.py")}
    assert folders == registry.FEATURES.keys()
    assert folders <= set(Config().tools.__struct_fields__)


def test_each_command_module_is_in_the_table_under_its_own_name():
    modules = {path.stem.replace("_", "-") for path in (ROOT / "ocbb/cli/commands").glob("[a-z]*.py")}
    own = {name: load().name for name, load in COMMANDS.items() if name not in SHORT_NAMES or name in modules}
    assert own == {name: name for name in modules}


def test_each_tool_is_listed_once_under_its_own_name():
    names = [load().name for load in registry.CORE.values()]
    names += [tool.name for load in registry.FEATURES.values() for tool in load().tools]
    assert names == list(registry.everything())


def test_listing_the_tools_loads_none_of_their_engines(tmp_path):
    loaded = modules_after("from ocbb import registry; registry.everything()", tmp_path)
    assert not loaded & {"ocbb.search", "ocbb.hashline", "ocbb.rewrite"}
    features = {name for name in loaded if name.startswith("ocbb.features.")}
    assert features == {f"ocbb.features.{name}" for name in registry.FEATURES}


def test_an_edit_loads_no_feature(tmp_path):
    code = """
from ocbb.cli.main import cli
try:
    cli(["tool", "hashline_edit", "a.txt", "--op", "create", "--lines", "x"])
except SystemExit:
    pass
"""
    assert "ocbb.features" not in modules_after(code, tmp_path)
    assert (tmp_path / "a.txt").read_text() == "x\n"
