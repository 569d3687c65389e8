import pytest

from tests.support.repository import write_files

PLANS = {
    "old": {"plan.md": "# Apollo plan\n\nThe Apollo project budget is $100,000.\n"},
    "new": {"plan.md": "# Apollo update\n\nThe Apollo project budget is $200,000.\n"},
}


@pytest.fixture
def add(q, tmp_path):
    """Adds a folder of these files as a source, or changes it."""

    def add(name, files):
        return q.add(write_files(tmp_path / name, files))

    return add


@pytest.fixture
def plans(add):
    return [add(name, files) for name, files in PLANS.items()]


@pytest.fixture
def page(q):
    """Reads the one page of this title."""

    def read(title):
        (found,) = [each for each in q.wiki.pages() if each.title == title]
        return q.wiki.read(found.id)

    return read
