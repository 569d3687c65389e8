"""Fetching the published descriptions that mocks are checked against, once, into the tests' cache folder."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.embedder import CACHE


def cached(name, fetch):
    """The path of that file. If it is missing, `fetch` is given an empty folder and returns its bytes."""
    path = CACHE / name
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{path}.lock"), tempfile.TemporaryDirectory(dir=CACHE) as folder:
        if not path.exists():
            whole = Path(folder, "whole")
            whole.write_bytes(fetch(Path(folder)))
            whole.replace(path)
    return path


def npm(folder, *arguments):
    if not (program := shutil.which("npm")):
        pytest.skip("The service's description is fetched with npm.")
    subprocess.run([program, "--silent", *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def npm_install(folder, *packages):
    npm(folder, "install", "--ignore-scripts", "--no-audit", "--prefix", folder, *packages)
