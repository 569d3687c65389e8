from datetime import UTC, datetime

import pytest


@pytest.fixture
def acme(github):
    """GitHub, with one repository. What is written there is dated long ago, until `clock` is set again."""
    github.clock = lambda: datetime(2024, 3, 1, tzinfo=UTC)
    github.add_organisation("acme")
    github.add_repository("acme/web", {"redirect.py": "def redirect(url):\n    return respond(url, 302)\n"})
    return github
