"""Where the built web app lies, and why it may be missing."""

from pathlib import Path

from quoth.base.errors import Unavailable

FOLDER = Path(__file__).parents[1] / "interfaces" / "api" / "static"


def problem() -> Unavailable | None:
    if (FOLDER / "index.html").exists():
        return None
    note = FOLDER / "not-built.txt"
    cause = f": {note.read_text(encoding='utf-8')}" if note.exists() else "."
    return Unavailable(
        f"The web app has not been built{cause} The API and the command line work without it.",
        "With Node.js 20.19 or later on the PATH, run `scripts/quoth serve` in a checkout, or install Quoth again.",
    )
