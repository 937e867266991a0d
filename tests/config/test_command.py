"""`ocbb config`."""

import json
import re
import subprocess

import jsonschema
import pytest

from ocbb.config import reference
from tests.support.tools import OCBB, ROOT


@pytest.fixture
def run(repo):
    return lambda *words: subprocess.run([*OCBB, "config", *words], cwd=repo.root, capture_output=True, text=True)


def test_init_writes_examples_that_are_valid_and_overwrites_nothing(run, home):
    path = home / ".config/opencode/ocbb.jsonc"
    assert run("path").stdout == f"{path}\n"
    assert run("init").returncode == 0
    path.write_text(text := re.sub(r'(?m)^  // (")', r"  \1", path.read_text()))
    assert run("check").stdout == "No mistakes in 1 file.\n"
    assert json.loads(run("show").stdout)["team"] == "full"
    assert "exists already" in run("init").stderr
    assert path.read_text() == text


def test_check_fails_on_a_mistake(run, repo):
    path = repo.write(".opencode/oc-blackbytes.json", '{"teem": "full"}')
    done = run("check")
    assert (done.returncode, done.stdout) == (1, f"{path}: `teem` is not a setting. Did you mean `team`?\n")
    assert run("path", "--project").stdout == run("path", "--all").stdout == f"{path}\n"


def test_show_prints_no_secret(run, home, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    server = {"command": ["x", "--token", "hunter2abc"], "env": {"A": "hunter2", "B": "{env:KEY}"}}
    values = {
        "endpoints": {"context7": "https://me:hunter2@example.invalid/hunter2?k=hunter2"},
        "lsp": {"x": server | {"settings": {"apiKey": "hunter2abc"}}},
    }
    (home / ".config/opencode").mkdir(parents=True)
    (home / ".config/opencode/ocbb.json").write_text(json.dumps(values))
    shown = run("show").stdout
    assert "hunter2" not in shown
    assert "{env:KEY}" in shown
    assert "https://example.invalid/" in shown


def test_the_schema_accepts_the_defaults_and_refuses_a_mistake(run):
    validator = jsonschema.Draft202012Validator(json.loads(run("schema").stdout))
    validator.validate(json.loads(run("show").stdout) | {"$schema": "x", "agents": {"a": {"reasoningEffort": "low"}}})
    assert not validator.is_valid({"websearch": {"provider": "other"}})
    assert not validator.is_valid({"teem": "full"})


def test_the_reference_page_is_current():
    assert f"\n{reference.table()}\n\n" in (ROOT / "docs/reference/configuration.md").read_text(), (
        "ocbb config schema --markdown"
    )
