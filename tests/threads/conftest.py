import contextlib
import os

import pytest

from tests.support.threads import Lab


def enter(lab, repo, monkeypatch):
    """The Python client runs in this process, so the process gets the environment that the commands get."""
    repo.fill({"a.txt": "one\n"})
    for name in os.environ.keys() - lab.env.keys() - {"PYTEST_CURRENT_TEST"}:
        monkeypatch.delenv(name)
    for name, value in lab.env.items():
        monkeypatch.setenv(name, value)
    return lab


@pytest.fixture
def lab(home, repo, monkeypatch):
    """A home of the test's own, with no server running."""
    with contextlib.ExitStack() as stack:
        yield enter(Lab(home, repo.root, stack), repo, monkeypatch)


@pytest.fixture(scope="session")
def running(binaries, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        lab = Lab(home := tmp_path_factory.mktemp("served"), home, stack)
        lab.configure({"trusted_projects": [str(tmp_path_factory.getbasetemp())]})
        lab.up()
        yield lab


@pytest.fixture
def served(running, repo, monkeypatch):
    """A project of the test's own, on an `ocbb up` server that the tests share. Its global config must stay."""
    with contextlib.ExitStack() as stack:
        yield enter(running.visit(repo.root, stack), repo, monkeypatch)
