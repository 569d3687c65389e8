import pytest

from tests.support.hosts.github_description import description


@pytest.fixture
def github(github):
    """Here, every request and reply is checked against GitHub's OpenAPI description."""
    faults = description().faults
    github.check = lambda *exchange: github.errors.extend(faults(*exchange))
    return github
