import os
import shutil
import subprocess
import sys

import pytest

from tests.support.tools import ROOT, git


@pytest.fixture
def clone(tmp_path):
    """The working tree as a fresh clone would have it."""
    clone = tmp_path / "a clöne"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".git", ".venv", "node_modules", ".*cache", "__py*"))
    git(clone, "init", "-q")
    git(clone, "add", "-A")
    git(clone, "commit", "-qm", "clone")
    return clone


@pytest.fixture
def newcomer(real_environment, home, tmp_path):
    """Runs a command with an empty home and no rg or ast-grep, but with this machine's package settings."""
    programs = tmp_path / "programs"
    programs.mkdir()
    for directory in reversed(real_environment["PATH"].split(os.pathsep)):
        for name in os.listdir(directory) if os.path.isdir(directory) else ():
            (programs / name).unlink(missing_ok=True)
            if name not in ("rg", "ast-grep", "sg", "ocbb"):
                (programs / name).symlink_to(os.path.join(directory, name))
    (programs / "python3").unlink(missing_ok=True)
    (programs / "python3").symlink_to(os.path.realpath(sys.executable))
    kept = {name: value for name, value in real_environment.items() if not name.startswith(("XDG_", "MAKE", "OCBB_"))}
    real_home = real_environment["HOME"]
    environment = {
        "npm_config_userconfig": f"{real_home}/.npmrc",
        "PIP_CACHE_DIR": str(ROOT / ".cache/pip"),
        "UV_CACHE_DIR": str(ROOT / ".cache/uv"),
        "UV_PYTHON_DOWNLOADS": "never",
        **kept,
        "OCBB_BINARY_SOURCE": "npm",
        "OCBB_SERVICE": "0",
        "HOME": str(home),
        "PATH": f"{home}/.local/bin{os.pathsep}{programs}",
    }

    def run(*command, cwd, input=None, **variables):
        done = subprocess.run(
            command, cwd=cwd, env=environment | variables, input=input, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
