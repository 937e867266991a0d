import pytest

from tests.support.servers import servers

__all__ = ["servers"]


@pytest.fixture(autouse=True)
def _with_servers(servers):
    return servers
