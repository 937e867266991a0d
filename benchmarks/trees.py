"""Real source trees, fetched once through pip and apt into the user's cache."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs

HOME = platformdirs.user_cache_path("ocbb-benchmarks")


def wheel(requirement):
    def fetch(scratch):
        subprocess.run(
            [sys.executable, "-m", "pip", "-q", "download", "--no-deps", requirement], cwd=scratch, check=True
        )
        shutil.unpack_archive(next(scratch.glob("*.whl")), scratch / "tree", "zip")
        return scratch / "tree"

    return _cached(requirement.replace("==", "-"), fetch)


def django():
    return wheel("django==5.2.20")


def django_ten_times():
    def fetch(scratch):
        for number in range(10):
            shutil.copytree(django(), scratch / f"tree/{number}")
        return scratch / "tree"

    return _cached("django-ten-times", fetch)


def linux():
    def fetch(scratch):
        subprocess.run(["tar", "xf", _debian("linux-source-6.1", scratch) / "src/linux-source-6.1.tar.xz"], cwd=scratch)
        rules = scratch / "linux-source-6.1/.gitignore"
        rules.write_text(re.sub(r"(?m)^/\*$", "", rules.read_text()))  # Debian's rule hides every file
        return rules.parent

    return _cached("linux", fetch)


def go():
    return _cached("go", lambda scratch: _debian("golang-1.19-src", scratch) / "share/go-1.19")


def rust():
    return _cached("rust", lambda scratch: next((_debian("rust-src", scratch) / "src").glob("rustc-*")))


def _debian(package, scratch):
    subprocess.run(["apt-get", "-qq", "download", package], cwd=scratch, check=True, capture_output=True)
    subprocess.run(["dpkg-deb", "-x", next(scratch.glob("*.deb")), scratch], check=True)
    return scratch / "usr"


def _cached(name, fetch):
    if not (HOME / name).exists():
        HOME.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=HOME) as scratch:
            fetch(Path(scratch)).rename(HOME / name)
    return (HOME / name).resolve()
