import pytest

from tests.support.browser import agent_browser, chromium, site
from tests.support.history import History

__all__ = ["agent_browser", "chromium", "site"]


@pytest.fixture
def past(repo):
    return History(repo)
