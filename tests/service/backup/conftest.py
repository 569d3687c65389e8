import json
import tarfile
from pathlib import Path

import pytest

RELEASES = sorted((Path(__file__).parents[2] / "backup" / "releases").iterdir())


class Release:
    """What scripts/release_fixture.py stored."""

    def __init__(self, folder):
        self.folder = folder
        self.backup = folder / "backup.tar.gz"
        self.facts = json.loads((folder / "facts.json").read_text("utf-8"))

    def unpack(self, home):
        with tarfile.open(self.folder / "folder.tar.xz") as archive:
            archive.extractall(home.parent, filter="data")
        return home


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return Release(request.param)


@pytest.fixture
def latest():
    return Release(max(RELEASES, key=lambda folder: [int(n) for n in folder.name.split(".") if n.isdigit()]))
