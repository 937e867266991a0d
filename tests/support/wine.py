"""Runs tests on Windows Python under Wine. `make test-windows` calls this.

The first run sets up Python, the dependencies, ripgrep, ast-grep and Wine's own files in `.cache/windows`. Arguments go
to pytest, and `core_tests` picks the tests.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from ocbb.binaries import catalog
from tests.support.tools import ROOT

DIRECTORY = ROOT / ".cache/windows"
PYTHON_VERSION = "3.11"  # the oldest that ocbb supports, whose Windows support has the most gaps
_PYTHON, _PREFIX, _PROGRAMS = DIRECTORY / "python", DIRECTORY / "prefix", DIRECTORY / "programs"
_PACKAGES = DIRECTORY / "packages"
_NEEDED = {
    "wine": "sudo apt-get install wine wine64",
    "ld": "sudo apt-get install binutils",
    "npm": "sudo apt-get install npm",
    "micromamba": "install micromamba, which fetches Windows Python from conda-forge",
}
# Programs built with a recent Rust import this function, and Wine 8 lacks it. An older one does the same job.
_RANDOM_NUMBERS = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
# Wine prints this whenever a program lists the drives.
_LABEL_WARNING = re.compile(rb"wine: Read access denied for device .*\n")


def _run(*command, **options):
    subprocess.run(list(map(str, command)), check=True, stdin=subprocess.DEVNULL, **options)


def _windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


def _wine_environment():
    """Return all that Wine sees of the environment. It gets a home of its own, and none of the user's keys."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(DIRECTORY),
        "LANG": "C.UTF-8",
        "WINEPREFIX": str(_PREFIX),
        "WINEDEBUG": "-all",
        # No downloads, dialogs or menus. NumPy needs the C runtime that comes with Python, in place of Wine's.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winedbg.exe,winemenubuilder.exe=;ucrtbase=n,b",
        "OCBB_OFFLINE": "1",
        **{program.variable: _windows_path(_PROGRAMS / f"{name}.exe") for name, program in catalog.PROGRAMS.items()},
    }


def _install_python(target):
    options = ["--quiet", "--yes", "--platform", "win-64", "--override-channels", "--channel", "conda-forge"]
    _run("micromamba", "create", *options, "--prefix", target, f"python={PYTHON_VERSION}")
    search_path = f"import site; site.addsitedir({_windows_path(_PACKAGES)!r})\n{_windows_path(ROOT)}\n"
    (target / "Lib/site-packages/ocbb.pth").write_text(search_path)


def _install_packages(target):
    """Install the dependencies with uv, which unlike pip reads their environment markers for another system."""
    platform = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON_VERSION]
    wanted = ["--only-binary", ":all:", "--requirement", ROOT / "pyproject.toml", "--extra", "dev"]
    uv = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--python", sys.executable, "--link-mode", "copy"]
    _run(*uv, *platform, *wanted, "--target", target)


def _install_programs(target):
    target.mkdir()
    for program in catalog.PROGRAMS.values():
        with tempfile.TemporaryDirectory() as scratch:
            package = f"{program.builds['win32-x64'].package}@{program.package_version}"
            _run("npm", "pack", "--silent", package, cwd=scratch, stdout=subprocess.DEVNULL)
            with tarfile.open(next(Path(scratch).iterdir())) as archive:
                executable = archive.extractfile(f"{program.package_member}.exe").read()
        (target / f"{program.name}.exe").write_bytes(executable)


def _create_prefix(target):
    quiet = {"env": _wine_environment(), "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    _run("wine", "wineboot", "--init", **quiet)
    _run("wine", "reg", "add", r"HKCU\Software\Wine", "/v", "Version", "/d", "win10", "/f", **quiet)
    library = target / "drive_c/windows/system32/bcryptprimitives.dll"
    if not library.exists():
        library.with_suffix(".def").write_text(_RANDOM_NUMBERS)
        _run("ld", "-m", "i386pep", "--shared", "--entry", "0", "-o", library, library.with_suffix(".def"))


def _set_up(target, install, inputs):
    """Make one directory, unless an earlier run finished making it from the same inputs."""
    receipt, digest = target.with_suffix(".ready"), hashlib.sha256(inputs.encode()).hexdigest()
    if not receipt.exists() or receipt.read_text() != digest:
        print(f"Setting up {target.relative_to(ROOT)}", flush=True)
        receipt.unlink(missing_ok=True)
        shutil.rmtree(target, ignore_errors=True)
        install(target)
        receipt.write_text(digest)


def python(*arguments):
    """Run Windows Python, and return its exit code. Its output takes a pipe, since Wine's console garbles it."""
    command = ["wine", _PYTHON / "python.exe", "-u", *arguments]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=ROOT, env=_wine_environment(), **pipes) as child:
        while chunk := child.stdout.read1():
            sys.stdout.buffer.write(_LABEL_WARNING.sub(b"", chunk))
            sys.stdout.flush()
    return child.returncode


def main(arguments):
    for program, remedy in _NEEDED.items():
        if not shutil.which(program):
            return f"Error: the Windows tests need {program}. To get it: {remedy}"
    DIRECTORY.mkdir(parents=True, exist_ok=True)
    _set_up(_PYTHON, _install_python, f"{PYTHON_VERSION} {ROOT}")
    _set_up(_PACKAGES, _install_packages, (ROOT / "pyproject.toml").read_text())
    _set_up(_PROGRAMS, _install_programs, repr(catalog.PROGRAMS))
    _set_up(_PREFIX, _create_prefix, _RANDOM_NUMBERS)
    return python("-m", "pytest", "-p", "no:cacheprovider", "-p", "tests.support.core_tests", *arguments)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
