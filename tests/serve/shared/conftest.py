import pytest


@pytest.fixture(autouse=True)
def _with_services(shared_service):
    """Every test here may start services."""
