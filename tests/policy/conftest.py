import pytest

from tests.support.gates import Desk, furnish


@pytest.fixture
def open_desk(repo):
    """Starts a request in a repository whose one check passes."""
    furnish(repo)
    desks = []

    def open_desk(**settings):
        desks.append(Desk(repo, **settings))
        return desks[-1]

    yield open_desk
    for desk in desks:
        desk.project.close()


@pytest.fixture
def desk(open_desk):
    return open_desk()
