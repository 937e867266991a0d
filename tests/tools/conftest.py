import pytest

from tests.support.indexed import IndexedBox
from tests.support.tools import Box


@pytest.fixture(params=["scan", "index"])
def tree(request, repo):
    """A git repository, searched by a full scan and through the index."""
    if request.param == "scan":
        yield Box(repo.root)
    else:
        with IndexedBox(repo.root) as indexed:
            yield indexed
