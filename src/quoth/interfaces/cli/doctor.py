"""`quoth doctor`, and the printing of checks."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

from quoth.interfaces.cli.terminal import FAILED, AsJson, local_home, print_json, say

if TYPE_CHECKING:
    from quoth.platform.metering.probing import Check

_STYLES = {"ok": "", "warning": "yellow", "failed": "red"}


def doctor(as_json: AsJson = False) -> None:
    """Check Git, the data folder, the database, each source, the models and the embedder. No source text is sent."""
    from quoth.service.doctor import examine

    report_checks(examine(local_home()), as_json=as_json)


def report_checks(checks: "Iterable[Check]", *, as_json: bool) -> None:
    """Print each as it comes, and exit with a failure if any failed."""
    seen = []
    for check in checks:
        seen.append(check)
        if not as_json:
            say(f"{check.status:8} {check.name}: {check.detail}", _STYLES[check.status])
            if check.remedy:
                say(f"{'':8} {check.remedy}", "dim")
    passed = all(check.status != "failed" for check in seen)
    if as_json:
        print_json({"ok": passed, "checks": seen})
    if not passed:
        raise typer.Exit(FAILED)
