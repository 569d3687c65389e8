"""Builds web/ into the package, for scripts/quoth, scripts/test and the wheel. Needs only the standard library."""

from __future__ import annotations

import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WEB = ROOT / "web"
BUILT = ROOT / "src" / "quoth" / "interfaces" / "api" / "static"
OLDEST_NODE = (20, 19)
SKIP_VARIABLE = "QUOTH_SKIP_WEB_BUILD"


class NotBuilt(Exception):
    pass


def build() -> str | None:
    """Bring the built app up to date. Returns why that failed, which is also kept for `serve` and `doctor`."""
    inputs = [*WEB.glob("*.*"), *(WEB / "src").rglob("*")]
    wanted, stamp = _digest(inputs), BUILT / "built-from"
    if stamp.exists() and stamp.read_text() == wanted:
        return None
    try:
        _check_node()
        print("Building the web app; this happens once, and after it changes.", file=sys.stderr)
        install()
        _npm("run", "build")
    except NotBuilt as error:
        # An older build may not fit today's API.
        shutil.rmtree(BUILT, ignore_errors=True)
        BUILT.mkdir(parents=True, exist_ok=True)
        (BUILT / "not-built.txt").write_text(str(error), encoding="utf-8")
        return str(error)
    shutil.rmtree(BUILT, ignore_errors=True)
    shutil.move(WEB / "dist", BUILT)
    stamp.write_text(wanted)
    return None


def install() -> None:
    wanted, stamp = _digest([WEB / "package-lock.json"]), WEB / "node_modules" / ".installed-from"
    if not stamp.exists() or stamp.read_text() != wanted:
        _npm("ci", "--include=dev")
        stamp.write_text(wanted)


def _check_node() -> None:
    node = shutil.which("node")
    if node is None or shutil.which("npm") is None:
        raise NotBuilt("Node.js and npm were not found.")
    said = subprocess.run([node, "--version"], capture_output=True, text=True).stdout.strip()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_NODE:
        raise NotBuilt(f"Node.js {said} is too old.")


def _npm(*arguments: str) -> None:
    result = subprocess.run(
        [shutil.which("npm") or "npm", *arguments],
        cwd=WEB,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    if result.returncode:
        sys.stderr.buffer.write(result.stdout)
        raise NotBuilt(f"`npm {' '.join(arguments)}` failed in web/.")


def _digest(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        digest.update(path.relative_to(WEB).as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


if __name__ == "__main__":
    sys.exit(build())
