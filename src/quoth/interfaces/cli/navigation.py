"""`quoth definition`, `quoth references` and `quoth outline`."""

from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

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
from quoth.lib.index.results import ReferenceKind

if TYPE_CHECKING:
    from quoth.interfaces.client.navigation import CodeHits

MAX_SHOWN_CHARACTERS = 200

Name = Annotated[str, typer.Argument(help="Such as run, Flask.run or app.py:run.")]
Limit = Annotated[int, typer.Option(help="The most to show.")]
Offset = Annotated[int, typer.Option(help="How many to pass over first.")]


def definition(
    name: Name, places: Places = None, limit: Limit = 100, offset: Offset = 0, as_json: AsJson = False
) -> None:
    """Show where a name is defined."""
    with open_client() as q:
        hits = q.definitions(name, q.scope(places) if places else None, limit, offset=offset)
    _print(hits, "definitions", offset, as_json)


def references(
    name: Name,
    places: Places = None,
    kind: Annotated[
        ReferenceKind | None,
        typer.Option(help="Only these. subclass also gives implementations and overrides."),
    ] = None,
    depth: Annotated[int, typer.Option(help="Follow callers, or subclasses, for up to 3 levels.")] = 1,
    glob: Annotated[
        list[str] | None, typer.Option(help="Only these paths; start with ! to leave out.")
    ] = None,
    limit: Limit = 100,
    offset: Offset = 0,
    as_json: AsJson = False,
) -> None:
    """Show the lines of code that use a name."""
    with open_client() as q:
        sources = q.scope(places) if places else None
        hits = q.references(
            name, sources, limit, kind=kind, depth=depth, globs=glob or (), offset=offset, count_all=True
        )
    _print(hits, "references", offset, as_json)


def outline(
    path: str, places: Places = None, limit: Limit = 2000, offset: Offset = 0, as_json: AsJson = False
) -> None:
    """List a file's definitions or headings."""
    with open_client() as q:
        hits = q.outline(path, q.scope(places) if places else None, limit, offset=offset)
    _print(hits, "definitions or headings", offset, as_json)


def _print(hits: "CodeHits", noun: str, offset: int, as_json: bool) -> None:
    if as_json:
        print_json({"hits": list(hits), **vars(hits)})
        return
    several_sources = len({hit.source_id for hit in hits}) > 1
    for hit in hits:
        line = Text("  " * (hit.level - 1))
        line.append(one_line(f"{hit.source}: {hit.path}" if several_sources else hit.path), "magenta")
        line.append(f":{hit.start_line}" + f"-{hit.end_line}" * (hit.end_line > hit.start_line), "green")
        via = hit.via and f"of {hit.via}"
        label = [hit.kind, hit.qualified_name, via]
        if noun == "references" and hit.kind not in ("subclass", "implementation"):
            label = [hit.kind, via, hit.qualified_name and f"in {hit.qualified_name}"]
        line.append(one_line(f" ({' '.join(filter(None, label))}{', by name' * hit.by_name})"), "cyan")
        # A definition's text may start with its annotations.
        named_at = hit.scope.name_line - hit.start_line if hit.scope and noun == "definitions" else 0
        text = hit.text.split("\n")[: named_at + 1][-1].strip()
        line.append(one_line(f": {text[:MAX_SHOWN_CHARACTERS]}"))
        out.print(line, soft_wrap=True)
    total = f"{'' if hits.total_is_exact else 'at least '}{hits.total:,}"
    if hits.truncated:
        say(f"Showing {len(hits):,} of {total} {noun}; --offset {offset + len(hits)} goes on.", "dim", err)
    elif not hits:
        say(f"No more {noun}: there are {total}." if hits.total else f"No {noun}.", "dim", err)
    say_gaps(hits.degraded, hits.left_out)
