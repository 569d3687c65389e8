"""`quoth knowledge` and `quoth guide`."""

import shlex
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from quoth.interfaces.cli.terminal import (
    NOTHING_FOUND,
    AsJson,
    err,
    open_client,
    out,
    print_json,
    safe,
    say,
    say_gaps,
)

if TYPE_CHECKING:
    from quoth.service.unified_results import KnowledgeHit, KnowledgeItem

app = typer.Typer(
    help="One search over code, documents, the wiki, memory and the guide.", no_args_is_help=True
)

ReferenceArgument = Annotated[str, typer.Argument(metavar="REFERENCE", help="The id printed under a hit.")]
_FAULTS = {
    "unavailable": "It is gone, or you may not read it.",
    "revision_changed": "It has changed since it was found.",
    "hash_mismatch": "Its text does not have the reference's hash.",
    "quotation_not_found": "The quotation is not in its text.",
}


@app.command()
def search(
    query: str,
    scope: Annotated[str, typer.Option(help="all, personal or team.")] = "all",
    kind: Annotated[
        list[str] | None, typer.Option(help="code, document, wiki, memory or guide; repeatable.")
    ] = None,
    document: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE[/PATH]", help="Only here; repeatable.")
    ] = None,
    limit: Annotated[int, typer.Option(help="The most hits to show.")] = 8,
    as_json: AsJson = False,
) -> None:
    """Search everything that you may read."""
    with open_client() as q:
        results = q.knowledge.search(
            query, scope=cast(Any, scope), kinds=cast(Any, kind), documents=document or None, limit=limit
        )
    if as_json:
        print_json(results)
        return
    for hit in results.hits:
        _print_hit(hit, query)
    if not results.hits:
        say("No matches.", "dim", err)
    say_gaps(results.manifest.degraded, results.manifest.left_out)


@app.command()
def read(
    reference: ReferenceArgument,
    offset: Annotated[int | None, typer.Option(help="In characters. Default: where the hit starts.")] = None,
    as_json: AsJson = False,
) -> None:
    """Read on from a hit, a page at a time."""
    with open_client() as q:
        page = q.knowledge.read(reference, offset)
    if as_json:
        print_json(page)
        return
    say(_heading(page), "bold", err)
    out.print(safe(page.text), soft_wrap=True)
    if page.next_offset is not None:
        say(f"There is more: add --offset {page.next_offset}.", "dim", err)


@app.command()
def validate(
    reference: ReferenceArgument,
    quotation: Annotated[str | None, typer.Argument()] = None,
    as_json: AsJson = False,
) -> None:
    """Check that a hit is still as it was found, and holds a quotation. Exits with 1 if not."""
    with open_client() as q:
        result = q.knowledge.validate(reference, quotation)
    print_json(result) if as_json else say(_FAULTS[result.fault] if result.fault else "Valid.")
    if result.valid and reference.strip().startswith("wiki:"):
        say("This is generated text, and no original. `quoth knowledge trace` shows those.", "yellow", err)
    raise typer.Exit(0 if result.valid else NOTHING_FOUND)


@app.command()
def trace(reference: ReferenceArgument, as_json: AsJson = False) -> None:
    """Show the original lines behind a hit."""
    with open_client() as q:
        traced = q.knowledge.trace(reference)
    if as_json:
        print_json(traced)
        return
    for original in traced.originals:
        _print_hit(original, "")
    if traced.omitted or not traced.originals:
        say(f"And {traced.omitted} more." if traced.omitted else "It rests on no original.", "dim", err)


@app.command()
def feedback(
    reference: ReferenceArgument,
    category: Annotated[
        str, typer.Argument(help="helpful, incorrect, outdated, missing, unsupported or wrong_visibility.")
    ],
    comment: Annotated[str, typer.Argument()] = "",
    as_json: AsJson = False,
) -> None:
    """Send feedback on a hit to the operators' review queue."""
    with open_client() as q:
        item = q.knowledge.feedback(reference, cast(Any, category), comment)
    print_json({"id": item.id}) if as_json else say("Sent for review.")


@app.command()
def reviews(as_json: AsJson = False) -> None:
    """List what reviews concluded about your feedback, and about others' on sources that you edit."""
    with open_client() as q:
        conclusions = q.knowledge.reviews()
    if as_json:
        print_json({"reviews": conclusions})
        return
    for each in conclusions:
        whose = "yours" if each.is_own else "a reader's"
        say(f"{each.reviewed_at:%Y-%m-%d}  {each.title or each.kind}: {each.category} ({whose})", "bold")
        say(f"  {each.conclusion}")
    if not conclusions:
        say("No review has been concluded.", "dim", err)


def guide(
    page: Annotated[str | None, typer.Argument(help="A page's name. Without one, they are listed.")] = None,
) -> None:
    """Read Quoth's own guide. `quoth ask` answers questions from it too."""
    from quoth.service.guide import read_guide, read_guide_page

    if page is None:
        for each in read_guide().pages:
            say(f"{each.path.removesuffix('.md'):<14}{each.title}")
        return
    from quoth.interfaces.cli.rendering import print_markdown

    print_markdown(read_guide_page(page).text)


def _heading(item: "KnowledgeItem") -> str:
    kind = item.reference.kind
    lines = f":{item.start_line}-{item.end_line}" if kind in ("code", "document") else ""
    where = f" ({item.reference.locator})" if item.reference.locator else ""
    title = "" if kind == "memory" else f": {item.title}{lines}{where}"
    flags = {"generated": kind == "wiki", "disputed": item.assessment == "disputed"}
    marks = [kind, *(flag for flag, holds in flags.items() if holds)]
    return f"[{', '.join(marks)}] {item.source}{title}"


def _print_hit(hit: "KnowledgeHit", query: str) -> None:
    from quoth.knowledge.retrieval.previews import preview

    say(_heading(hit), "bold")
    say(f"    {hit.preview if hit.reference.kind == 'memory' else preview(hit.preview, query)[1]}")
    say(f"    {shlex.quote(hit.reference.id)}", "dim")
