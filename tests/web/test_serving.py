import gzip
import os
import re
import shutil
import subprocess
import sys
import zipfile

import httpx2
import pytest

from quoth import doctor, web_build
from tests.support.browser import ROOT

INITIAL_SCRIPT_BUDGET = 250_000


@pytest.fixture
def http(server):
    with httpx2.Client(base_url=server.url, trust_env=False, timeout=120) as client:
        yield client


def test_pages_have_a_strict_policy_and_a_small_cached_start(web_app, http):
    page = http.get("/w/any/c/thing")
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert not re.search(r"unsafe|http|\*", policy)
    assert policy != http.get("/").headers["Content-Security-Policy"]
    assert "no-store" in page.headers["Cache-Control"]

    scripts = [http.get(path) for path in re.findall(r'"\.(/assets/[^"]+\.js)"', page.text)]
    assert {script.headers["Cache-Control"] for script in scripts} == {"public, max-age=31536000, immutable"}
    assert 50_000 < sum(len(gzip.compress(script.content, 6)) for script in scripts) < INITIAL_SCRIPT_BUDGET


def test_what_is_no_page_is_an_error_for_programs(web_app, http):
    for method, path in [
        ("GET", "/api/v1/nothing"),
        ("GET", "/assets/gone.js"),
        ("GET", "/assets/%2e%2e/index.html"),
        ("POST", "/w/any"),
    ]:
        response = http.request(method, path)
        assert (response.status_code, response.json()["error"]["code"]) == (404, "not_found"), path


def test_without_node_the_wheel_still_builds_and_quoth_says_why(tmp_path, home, http, monkeypatch):
    checkout = tmp_path / "checkout"
    for name in ("src", "scripts", "web"):
        unbuilt = shutil.ignore_patterns("node_modules", "static", "__pycache__")
        shutil.copytree(ROOT / name, checkout / name, ignore=unbuilt)
    for path in filter(os.path.isfile, ROOT.iterdir()):
        shutil.copy(path, checkout)
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel"]
    subprocess.run(command, cwd=checkout, env=os.environ | {"PATH": ""}, check=True, capture_output=True)
    [wheel] = checkout.glob("dist/*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path)
    monkeypatch.setattr(web_build, "FOLDER", tmp_path / "quoth/api/static")

    page = http.get("/")
    [check] = [check for check in doctor.examine(home) if check.name == "web app"]

    assert (page.status_code, check.status) == (503, "warning")
    assert "Node.js and npm were not found." in page.text
    assert "Node.js and npm were not found." in check.detail
    assert http.get("/healthz").is_success
