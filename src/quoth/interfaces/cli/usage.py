"""`quoth usage`."""

import sys
from dataclasses import asdict
from datetime import date, datetime
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text

from quoth.base.errors import InvalidInput
from quoth.interfaces.cli.terminal import AsJson, one_line, open_client, out, print_json, say

if TYPE_CHECKING:
    from quoth.platform.metering.reports import Report, Usage

WIDTH = 200


def usage(
    since: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The first day, in UTC.")] = None,
    until: Annotated[str | None, typer.Option(metavar="YYYY-MM-DD", help="The last day, in UTC.")] = None,
    organisation: Annotated[str | None, typer.Option(help="Its name or id. Default: your own.")] = None,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="A row for each day, model, purpose and person.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show calls, tokens and cost: in total, and by day, model and person."""
    if as_csv and as_json:
        raise InvalidInput("--csv and --json exclude each other.", "Choose one.")
    first, last = _day(since), _day(until)
    with open_client() as q:
        if as_csv:
            sys.stdout.buffer.write(q.usage_csv(first, last, organisation))
            return
        report, left = q.usage_report(first, last, organisation), q.credits(organisation)
    if as_json:
        print_json(asdict(report) | {"credits": left})
        return
    _print_report(report)
    if left:
        say(f"Credits: {left.balance} left of {left.granted}; {left.reserved} held for calls under way.")


def _day(text: str | None) -> date | None:
    if text is None:
        return None
    try:
        return datetime.strptime(text.strip().replace("/", "-").replace(".", "-"), "%Y-%m-%d").date()
    except ValueError:
        raise InvalidInput(
            f"{text!r} is not a date with the year first.", "Write it like 2027-01-31."
        ) from None


def _print_report(report: "Report") -> None:
    from quoth.platform.metering.reports import DELETED_ACCOUNTS

    if not report.total.calls:
        say("No model has been called.")
        return
    table = Table("", box=None, pad_edge=False)
    for heading in ("Calls", "No reply", "Tokens in", "Cached", "Tokens out", "Credits"):
        table.add_column(heading, justify="right")

    def add(label: str, used: "Usage") -> None:
        mark = "~" if used.estimated_calls else ""
        cells = [f"{count:,}" for count in (used.calls, used.unknown_calls)]
        cells += [f"{mark}{count:,}" for count in (used.input_tokens, used.cached_tokens, used.output_tokens)]
        table.add_row(Text(one_line(label)), *cells, f"{mark}{used.cost}" if used.cost else "-")

    add("Total", report.total)
    people = [
        (DELETED_ACCOUNTS if person.deleted else person.name or "(background work)", person.usage)
        for person in report.people
    ]
    for title, rows in (("day", report.days.items()), ("model", report.models.items()), ("person", people)):
        table.add_row(Text(f"By {title}", "bold"))
        for label, used in rows:
            add(f"  {label}", used)
    # Rendered wide, because a figure that is cut short is worse than a line that wraps.
    for segments in out.render_lines(table, out.options.update_width(WIDTH), pad=False):
        say("".join(segment.text for segment in segments).rstrip())
    total = report.total
    if total.estimated_calls:
        cost = f", for {total.estimated_cost} credits" if total.estimated_cost else ""
        say(f"~ includes estimates: no token counts came for {total.estimated_calls:,} of the calls{cost}.")
    if total.cost:
        say(f"A credit is 1 {report.currency}.")
