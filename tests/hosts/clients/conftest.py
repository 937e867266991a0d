import pytest

from tests.support.clients import CLIENTS, Claude, Codex, Gemini


@pytest.fixture(params=list(CLIENTS))
def client(request, home, repo):
    return CLIENTS[request.param](home, repo.root)


@pytest.fixture
def claude(home, repo):
    return Claude(home, repo.root)


@pytest.fixture
def codex(home, repo):
    return Codex(home, repo.root)


@pytest.fixture
def gemini(home, repo):
    return Gemini(home, repo.root)
