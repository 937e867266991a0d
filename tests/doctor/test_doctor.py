"""The checks that need no real host. tests/hosts/test_doctor.py has the rest."""

import json
import os
import subprocess
import sys

import pytest

from ocbb.doctor.findings import CHECKS
from ocbb.doctor.run import examine
from ocbb.hosts.opencode.doctor import models
from ocbb.hosts.opencode.doctor.installation import Installation
from ocbb.hosts.opencode.doctor.private_server import Loaded
from ocbb.hosts.opencode.install import plugin
from ocbb.hosts.opencode.server.programs import HostProgram
from ocbb.install import api


def found(box, *checks, below=""):
    return [finding for _, finding in examine(Installation(str(box.root / below)), set(CHECKS) - set(checks))]


def levels(box, *checks, **where):
    return [finding.level for finding in found(box, *checks, **where)]


def mend(directory, finding):
    """Run a finding's fix as a person would."""
    path = os.pathsep.join([os.path.dirname(sys.executable), os.defpath])
    script = f'ocbb() {{ "{sys.executable}" -P -m ocbb "$@"; }}; {finding.fix}'
    subprocess.run(["/bin/sh", "-c", script], cwd=directory, env=os.environ | {"PATH": path}, check=True)


def test_the_exit_code_gates_and_each_failure_has_a_fix(box):
    done = box.cli("doctor", "--json")
    report = json.loads(done.stdout)
    failures = [finding for finding in report["checks"] if finding["level"] == "fail"]
    assert (done.returncode, report["ok"], [finding["check"] for finding in failures]) == (1, False, ["plugin", "host"])
    assert all(finding["fix"] for finding in failures)
    api.install()
    done = box.cli("doctor", "--skip", "host")
    assert (done.returncode, "0 failures" in done.stdout, "ran a search" in done.stdout) == (0, True, True)


@pytest.mark.parametrize("fault", ["outdated", "edited", "deleted", "unowned", "ledger"])
def test_the_fix_for_a_plugin_fault_mends_it(box, monkeypatch, fault):
    box.write(".git/HEAD")
    (box.root / "sub dir").mkdir()
    with monkeypatch.context() as patch:
        if fault == "outdated":
            patch.setattr(plugin, "COMMAND", ["/gone/python"])
        [write] = api.install(project=box.root).writes
    ledger = box.root / ".opencode/ocbb-ledger.json"
    if fault == "edited":
        box.write(write.path, "// mine")
    elif fault == "ledger":
        ledger.write_text("{")
    elif fault != "outdated":
        os.unlink(write.path if fault == "deleted" else ledger)
    finding = found(box, "plugin", below="sub dir")[0]
    assert finding.level == "fail"
    mend(box.root / "sub dir", finding)
    assert levels(box, "plugin", below="sub dir") == ["ok"]


def test_a_plugin_that_names_a_missing_python_fails_the_round_trip(box, monkeypatch):
    monkeypatch.setattr(plugin, "COMMAND", ["/gone/python"])
    api.install()
    [finding] = found(box, "worker")
    assert (finding.level, "/gone/python" in finding.message) == ("fail", True)
    mend(box.root, finding)
    assert levels(box, "worker") == ["ok"]


def test_binaries(box, monkeypatch):
    assert levels(box, "binaries") == ["ok", "ok"]
    monkeypatch.setenv("OCBB_RG", "/bin/true")
    monkeypatch.delenv("OCBB_AST_GREP")
    fixes = [finding.fix for finding in found(box, "binaries") if finding.level == "fail"]
    assert fixes == ["unset OCBB_RG; ocbb bin install rg", "ocbb bin install ast-grep"]


def test_a_program_that_its_first_use_will_download_is_no_failure(box, monkeypatch):
    for name in ("OCBB_AST_GREP", "OCBB_OFFLINE"):
        monkeypatch.delenv(name)
    assert levels(box, "binaries") == ["ok", "info"]


def test_mistakes_in_either_config_name_their_file(box, configure):
    ours, theirs = configure("ocbb.jsonc", {"disabled_agent": []}), box.write("opencode.jsonc", '{\n"a" 1}')
    first, second = found(box, "config")
    assert (first.level, "disabled_agents" in first.message, str(ours) in first.fix) == ("fail", True, True)
    assert (second.level, "line 2" in second.message, str(theirs) in second.fix) == ("fail", True, True)
    assert levels(box, "load") == ["warn"]


def test_clashing_plugins(box, configure):
    configure("opencode.json", {"plugin": ["harmless", "-oc-blackbytes"]})
    assert levels(box, "clashes") == ["ok"]
    configure("plugins/hashline.ts", "")
    [finding] = found(box, "clashes")
    mend(box.root, finding)
    assert levels(box, "clashes") == ["ok"]
    plugins = {"plugin": ["oc-blackbytes@0.8.4", ["@a/hiai-opencode", {}]], "plugins": [{"package": "oh-my-openagent"}]}
    box.write("opencode.json", json.dumps(plugins))
    assert levels(box, "clashes") == ["fail"] * 3


@pytest.mark.parametrize(
    ("version", "level"), [("1.19.5", "ok"), ("1.2.0", "warn"), ("2.1.9", "warn"), ("0.9.1", "fail")]
)
def test_the_hosts_version(box, tmp_path, version, level):
    box.write(tmp_path / "bin/opencode", f"#!/bin/sh\necho {version}\n").chmod(0o755)
    assert levels(box, "host") == [level]


def test_a_host_that_does_not_start(box, tmp_path):
    script = '#!/bin/sh\n[ "$1" = --version ] && echo 1.19.5 && exit\necho "no such library" >&2; exit 1\n'
    box.write(tmp_path / "bin/opencode", script).chmod(0o755)
    [finding] = found(box, "load", "models")
    assert (finding.level, "no such library" in finding.message) == ("fail", True)


def test_a_missing_part_warns_only_if_it_is_wanted(box, configure):
    assert not {"warn", "fail"} & set(levels(box, "lsp", "optional"))
    configure("ocbb.json", {"tools": {"browser": True}, "lsp": {"zls": {"command": ["zls"], "extensions": [".zig"]}}})
    warnings = [finding for finding in found(box, "lsp", "optional") if finding.level == "warn"]
    assert "zls" in warnings[0].message and "browser" in warnings[1].message
    assert all(finding.fix for finding in warnings)


def test_status_shows_each_scope_and_survives_a_malformed_file(box):
    api.install()
    api.add_instructions("x", "text", project=box.root)
    box.write("opencode.json", "{")
    done = box.cli("status", "--json")
    home, project = json.loads(done.stdout)["scopes"]
    assert [(entry["name"], entry["state"]) for entry in home["entries"] + project["entries"]] == [
        ("ocbb", "installed"),
        ("x", "installed"),
    ]
    assert (done.returncode, "line 1" in project["problems"][0]) == (2, True)
    shown = box.cli("status", "--project").stdout
    assert "AGENTS.md" in shown and "stopped" in shown and "ocbb.ts" not in shown


def test_models_and_their_fallbacks(box, configure):
    def verdicts(**settings):
        configure("ocbb.json", {"agents": {"oracle": {"model": "a/big"}}} | settings)
        loaded = Loaded([], [], {}, ["a/big-20260101", "a/small"], {})
        return list(models.check(Installation(str(box.root)), HostProgram("opencode", "2.2.5"), loaded))

    [missing] = verdicts()
    assert (missing.level, "ocbb.json" in missing.fix) == ("fail", True)
    assert [finding.level for finding in verdicts(model_fallback=True)] == ["ok"]
    assert [finding.level for finding in verdicts(disabled_agents=["oracle"])] == ["ok"]
    agents = {"oracle": {"model": "b/big", "fallback_models": ["a/gone", "a/small"]}}
    replaced, dead = verdicts(model_fallback=True, agents=agents)
    assert (replaced.level, replaced.fix, "a/small stands in" in replaced.message) == (
        "warn",
        "opencode auth login",
        True,
    )
    assert (dead.level, "a/gone" in dead.message) == ("warn", True)
