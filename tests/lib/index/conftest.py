import pytest

from quoth.lib.index.searcher import Searcher
from tests.lib.index.support import Builder


@pytest.fixture
def searcher():
    searcher = Searcher()
    yield searcher
    searcher.close()


@pytest.fixture
def build(tmp_path):
    return Builder(tmp_path)
