"""Builds ocbb's virtual environments, with the standard library alone. Run it through bin/setup.

checkout    .venv, for bin/ocbb
dev         the same, with the test and lint tools
install     a copy for this user, with `ocbb` in BINDIR, the binaries and the plugin
uninstall   the reverse
"""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "ocbb/venv"
LINK = Path(os.environ.get("BINDIR") or Path.home() / ".local/bin").expanduser().absolute() / "ocbb"
PROGRAM = HOME / "bin/ocbb"


class SetupError(Exception):
    pass


def run(*argv: str | Path, failure: str) -> None:
    if subprocess.run(argv, stdin=subprocess.DEVNULL, cwd=ROOT).returncode:
        raise SetupError(failure)


def build(venv: Path, *requirement: str) -> None:
    python = venv / "bin/python"
    if not python.exists() or subprocess.run([python, "-I", "-m", "pip", "-V"], capture_output=True).returncode:
        advice = "Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv."
        run(sys.executable, "-m", "venv", "--clear", venv, failure=advice)
    pip = (python, "-I", "-m", "pip", "--disable-pip-version-check", "-qq")
    run(
        *pip,
        "install",
        *requirement,
        failure="pip could not install ocbb. Check the network and pip's settings.",
    )


def checkout(*, dev: bool = False) -> None:
    venv = ROOT / ".venv"
    stamps = [venv / "ocbb-ready", *[venv / "ocbb-dev-ready"] * dev]
    owner = venv / "ocbb-checkout"  # shows whether the checkout was moved or copied since
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if owner.is_symlink() and owner.resolve() != ROOT:
            shutil.rmtree(venv)
        changed = (ROOT / "pyproject.toml").stat().st_mtime
        if (venv / "bin/python").exists() and all(it.exists() and it.stat().st_mtime >= changed for it in stamps):
            return
        print(f"Setting up ocbb in {venv} (once) ...", file=sys.stderr)
        build(venv, "--editable", ".[dev]" if dev else ".")
        if not owner.is_symlink():
            owner.symlink_to(ROOT)
        for stamp in stamps:
            stamp.touch()


def linked() -> bool:
    return LINK.is_symlink() and LINK.readlink() == PROGRAM


def install() -> None:
    if os.path.lexists(LINK) and not linked():
        raise SetupError(f"{LINK} exists and was not put there by `make install`. Remove it, or set BINDIR.")
    print(f"Installing ocbb in {HOME} ...", flush=True)
    build(HOME, ".")
    if not linked():
        LINK.parent.mkdir(parents=True, exist_ok=True)
        LINK.symlink_to(PROGRAM)
    run(PROGRAM, "bin", "install", failure="ripgrep or ast-grep is missing; see above. Then run this again.")
    run(PROGRAM, "install", failure="the plugin was not installed; see above.")
    print(f"Installed {LINK}.")
    if str(LINK.parent) not in os.get_exec_path():
        print(f'To run it by name, add this to your shell profile: export PATH="{LINK.parent}:$PATH"')


def uninstall() -> None:
    if PROGRAM.exists() and (HOME / "bin/python").exists():
        run(PROGRAM, "uninstall", "--everywhere", failure="the plugin was not removed, so ocbb stays; see above.")
    if linked():
        LINK.unlink()
    if HOME.exists():
        shutil.rmtree(HOME)
        if not any(HOME.parent.iterdir()):
            HOME.parent.rmdir()
    print("ocbb is uninstalled.")


if __name__ == "__main__":
    actions = {
        "checkout": checkout,
        "dev": lambda: checkout(dev=True),
        "install": install,
        "uninstall": uninstall,
    }
    if len(sys.argv) != 2 or sys.argv[1] not in actions:
        sys.exit(__doc__)
    try:
        actions[sys.argv[1]]()
    except (SetupError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
