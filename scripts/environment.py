"""Sets up .venv from a lock file, for scripts/quoth and scripts/test. Needs only the standard library."""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from web_app import SKIP_VARIABLE

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def prepare(lock_name: str) -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Quoth needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    lock = ROOT / "requirements" / f"{lock_name}.txt"
    wanted = hashlib.sha256(
        os.fsencode(ROOT) + lock.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    ).hexdigest()
    stamp = VENV / f"installed-{lock_name}"
    if PYTHON.exists() and stamp.exists() and stamp.read_text() == wanted:
        return
    print("Setting up Quoth in .venv; this happens once.", file=sys.stderr)
    if not PYTHON.exists() or subprocess.run([PYTHON, "-m", "pip", "-V"], capture_output=True).returncode:
        _run([sys.executable, "-m", "venv", "--clear", VENV], "On Debian and Ubuntu, install python3-venv.")
    install = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-deps"]
    _run([*install, "--requirement", lock], "Check your network and pip's settings.")
    _run([*install, "--editable", ROOT], "Check your network and pip's settings.")
    _run([PYTHON, "-m", "compileall", "-q", ROOT / "src"], "Check that the checkout is writable.")
    stamp.write_text(wanted)


def become(*arguments: str) -> None:
    command = [str(PYTHON), *arguments]
    if os.name != "nt":
        os.execv(PYTHON, command)
    # Windows has no exec. Ctrl-C reaches the child too, which decides how to end.
    child = subprocess.Popen(command)
    while True:
        try:
            sys.exit(child.wait())
        except KeyboardInterrupt:
            continue


def _run(command: list[str | Path], remedy: str) -> None:
    # The web app is built only by what needs it, so that a first question does not wait for npm.
    environment = os.environ | {SKIP_VARIABLE: "1"}
    result = subprocess.run(
        command, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if result.returncode:
        sys.stderr.buffer.write(result.stdout)
        print(f"Setting up failed. {remedy}", file=sys.stderr)
        sys.exit(2)
