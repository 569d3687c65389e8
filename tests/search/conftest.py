import pytest

from quoth.search.searcher import Searcher
from tests.search.support import Builder


@pytest.fixture
def searcher():
    searcher = Searcher()
    yield searcher
    searcher.close()


@pytest.fixture
def build(tmp_path):
    return Builder(tmp_path)
