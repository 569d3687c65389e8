"""`quoth search`."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from quoth.base.errors import InvalidInput
from quoth.interfaces.cli.terminal import (
    AsJson,
    Places,
    err,
    one_line,
    open_client,
    out,
    print_json,
    say,
    say_gaps,
)

if TYPE_CHECKING:
    from quoth.knowledge.retrieval.finding import Hits, Mode


def search(
    query: str,
    places: Places = None,
    exact: Annotated[bool, typer.Option("--exact", help="Match this text literally.")] = False,
    regex: Annotated[bool, typer.Option("--regex", help="Match a regular expression (RE2).")] = False,
    files: Annotated[bool, typer.Option("--files", help="Match file names.")] = False,
    ignore_case: Annotated[
        bool, typer.Option("--ignore-case", "-i", help="With --exact or --regex.")
    ] = False,
    glob: Annotated[
        list[str] | None, typer.Option(help="Only these paths; start with ! to leave out.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TAG|BRANCH|COMMIT", help="Search the files as they were there.")
    ] = None,
    limit: Annotated[int, typer.Option(help="The most hits to show.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Search by relevance, or for exact text, a pattern or a file name."""
    flags: dict[Mode, bool] = {"exact": exact, "regex": regex, "files": files}
    mode, *others = [mode for mode, chosen in flags.items() if chosen] or ["ranked"]
    if others:
        raise InvalidInput("--exact, --regex and --files do not go together.", "Choose one.")
    with open_client() as q:
        sources = q.scope(places) if places else None
        hits = q.search(
            query,
            sources,
            mode,
            limit,
            globs=glob or (),
            ignore_case=ignore_case,
            count_all=True,
            revision=at,
        )
    if as_json:
        print_json({"hits": list(hits), **vars(hits)})
    else:
        _print_hits(hits, query, mode)


def _print_hits(hits: "Hits", query: str, mode: "Mode") -> None:
    from quoth.knowledge.retrieval.previews import preview

    several_sources = len({hit.source_id for hit in hits}) > 1
    for hit in hits:
        line = Text(one_line(f"{hit.source}: {hit.path}" if several_sources else hit.path), "magenta")
        if hit.start_line:
            last = f"-{hit.end_line}" if hit.end_line > hit.start_line else ""
            line.append(f":{hit.start_line}{last}", "green")
            within = str(hit.locator) if hit.locator else hit.scope and hit.scope.name
            line.append(one_line(f" ({within})") if within else "", "cyan")
            line.append(one_line(f": {preview(hit.text, query)[1]}"), "default")
        if hit.locator and hit.locator.url:
            line.append(one_line(f" {hit.locator.url}"), "dim")
        out.print(line, soft_wrap=True)
    if not hits:
        say("No matches.", "dim", err)
    elif hits.truncated and mode != "ranked":
        total = f"{'' if hits.total_is_exact else 'at least '}{hits.total:,}"
        say(f"Showing {len(hits):,} of {total} matches; --limit shows more.", "dim", err)
    say_gaps(hits.degraded, hits.left_out)
