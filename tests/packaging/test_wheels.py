"""An install compiles nothing: the versions that it picks have wheels for each supported system and Python."""

import subprocess
import sys

import pytest

from tests.support.tools import ROOT

SYSTEMS = {
    "macOS on Apple silicon": "aarch64-apple-darwin",
    "macOS on Intel": "x86_64-apple-darwin",
    "Windows": "x86_64-pc-windows-msvc",
    "Linux on x64": "x86_64-manylinux_2_34",
    "Linux on arm64": "aarch64-manylinux_2_34",
}


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)
def test_every_dependency_has_a_wheel(real_environment, system, python):
    def resolved(*options):
        command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "pyproject.toml", *options]
        command += ["--python", sys.executable, "--python-platform", system, "--python-version", python]
        return subprocess.check_output(command, cwd=ROOT, env=real_environment, text=True)

    assert resolved() == resolved("--only-binary", ":all:")
