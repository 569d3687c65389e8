import sys
from importlib.util import find_spec

import pytest


@pytest.fixture
def with_ocr():
    if find_spec("rapidocr") is None:
        pytest.skip("the ocr extra is not installed")


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidocr", None)
