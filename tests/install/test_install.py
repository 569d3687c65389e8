"""Outside the checkout, Quoth answers and has its web app, however it was installed."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support.repository import write_files

# A plain installation has no driver for PostgreSQL.
pytestmark = [pytest.mark.long, pytest.mark.only_sqlite]

ROOT = Path(__file__).parents[2]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def test_a_wheel_holds_the_web_app(web_app, run, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", ROOT)

    [wheel] = tmp_path.glob("dist/*.whl")
    assert zipfile.Path(wheel, "quoth/interfaces/api/static/index.html").is_file()


def test_an_installation_answers_and_holds_the_web_app(web_app, run, tmp_path):
    # This holds HEAD, and no built web app: pip's clone has to build its own, and then a wheel.
    package = f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    programs = tmp_path / "venv" / ("Scripts" if sys.platform == "win32" else "bin")
    install = (sys.executable, "-m", "pip", "--python", "venv", "install", "--no-compile")
    # With its declared dependencies only, so that one which the checkout merely happens to have is missed.
    run(*install, "--constraint", ROOT / "requirements/run.txt", package)
    notes = write_files(tmp_path / "notes", {"hours.md": "The boathouse opens at seven on Sundays.\n"})

    answer = run(programs / "quoth", "ask", "When does the boathouse open?", "--in", notes)

    assert "opens at seven" in answer
    assert list(tmp_path.glob("venv/**/quoth/interfaces/api/static/index.html"))
