"""On a machine that lacks a program, `make test` stops at once with the line that installs it."""

import os
import shutil
import subprocess

import pytest

from tests.support.tools import ROOT


@pytest.fixture
def machine(tmp_path):
    """Runs a command where the only programs are the shell's basics and these scripts."""

    def run(*command, **scripts):
        for name in ("id", "make"):
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, text in scripts.items():
            script = tmp_path / name.replace("_", "-")
            script.write_text(f"#!/bin/sh\n{text}\n")
            script.chmod(0o755)
        return subprocess.run(command, cwd=ROOT, env={"PATH": str(tmp_path)}, capture_output=True, text=True)

    return run


def test_make_test_names_all_that_is_missing_before_it_sets_anything_up(machine):
    present = ("python3", "node", "npm", "git", "bash", "dash", "cc", "cargo", "patch", "openssl", "setpriv", "chrome")
    done = machine("make", "test", apt_get="", **dict.fromkeys(present, ""))
    sudo = "" if os.geteuid() == 0 else "sudo "
    assert (done.returncode, done.stdout) == (2, "")
    assert f"\n    {sudo}apt-get update && {sudo}apt-get install -y gh golang-go tmux zsh\n" in done.stderr


@pytest.mark.parametrize(
    ("manager", "words"),
    [("brew", "brew install rust go\n"), ("dnf", "dnf install -y cargo golang\n"), ("other", "programs: cargo go.")],
)
def test_the_line_fits_the_package_manager(machine, manager, words):
    assert words in machine("bin/require", "cargo", "go", **{manager: ""}).stderr


def test_an_old_node_is_named(machine):
    done = machine("bin/require", "node", node='[ "$1" = --version ] && echo v18.19.0')
    assert done.returncode == 2 and "20.19 or newer, not v18.19.0" in done.stderr
