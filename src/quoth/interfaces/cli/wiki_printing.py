"""How `quoth wiki` shows estimates, builds, tours and pages."""

from typing import TYPE_CHECKING

from rich.text import Text

from quoth.interfaces.cli.terminal import (
    one_line,
    out,
    safe,
    say,
)

if TYPE_CHECKING:
    from quoth.knowledge.wiki.budget import Part
    from quoth.knowledge.wiki.reading import WikiCitation, WikiPageInfo, WikiPageText
    from quoth.knowledge.wiki.status import WikiStatus
    from quoth.knowledge.wiki.tour.describing import WikiTour
    from quoth.knowledge.wiki.writing import WikiEstimate

_AUTHORS = {"compiler": "the compiler", "model": "a model: check its citations", "person": "a person"}
_ENDINGS = {
    "budget_spent": "The budget was spent before the end. Build again to carry on.",
    "stopped": "The run was stopped.",
}


def estimate_in_words(name: str, estimate: "WikiEstimate", budget: int, only: "Part | None") -> str:
    cost = f", at most {estimate.credits} credits" if estimate.credits is not None else ""
    short = ""
    if estimate.calls > budget:
        short = f" The budget stops it after {budget:,}; raise --max-calls for more."
    tour = "No tour, as this model calls no tools or has too small a window. "
    if estimate.writes_tour:
        tour = f"Tour: up to {estimate.chapters:,} chapters to write, {estimate.outdated_sections:,} sections to update. "
    topics = (
        f"Batches: {estimate.batches:,} new, {estimate.kept_batches:,} kept. "
        f"Differences to label: {estimate.differences:,}."
    )
    parts = tour * (only != "topics") + topics * (only != "tour")
    return (
        f"{name}: up to {estimate.calls:,} calls to {estimate.model}, sending {estimate.input_bytes / 1000:,.0f} kB"
        f"{cost}. {parts.rstrip()}{short}"
    )


def print_built(info: "WikiStatus", *, with_model: bool) -> None:
    start = f" Read it with `quoth wiki show {info.source}`." if info.overview_id else ""
    say(f"{info.source}: {info.pages:,} pages.{start}")
    if info.disagreements:
        say(f"  Disagreements: {info.disagreements:,}. See them with `quoth wiki disagreements`.")
    if info.tour_id:
        say(f"  Its tour: `quoth wiki tour {info.source}`.")
    if with_model and info.run:
        ending = info.run.error or _ENDINGS.get(info.run.state, "")
        unusable = f" Unusable replies: {info.run.unusable:,}." if info.run.unusable else ""
        covered = f"What they cover: `quoth wiki show {info.coverage_id}`."
        say(f"  Calls: {info.run.calls:,}.{unusable} {covered} {ending}".rstrip())


def print_tour(tour: "WikiTour", info: "WikiStatus") -> None:
    for chapter in tour.chapters:
        headings = ", ".join(heading or "its opening" for heading in chapter.outdated)
        outdated = one_line(f"  out of date: {headings}") if headings else ""
        out.print(
            Text.assemble((f"{chapter.page_id}  ", "dim"), one_line(chapter.title), (outdated, "yellow")),
            soft_wrap=True,
        )
    if not tour.chapters:
        say(f"There is no tour yet. Run `quoth wiki build {info.source} --model NAME`.")
    if tour.outline:
        say(f"Runs are steered by {tour.outline_file or 'a saved outline'}.", "dim")
    if kept := tour.standing_budget:
        credits = f", and {kept.credits} of {kept.max_credits} credits" if kept.max_credits else ""
        say(
            f"{kept.model} keeps it up to date. This month: {kept.calls:,} of {kept.max_calls:,} calls{credits}.",
            "dim",
        )
    if info.run and info.run.error:
        say(f"The last run failed. {info.run.error}", "yellow")


def page_row(page: "WikiPageInfo") -> Text:
    flags = {"disputed": page.disagreements > 0, "edited": page.is_held, "stale": page.is_stale}
    marks = [page.kind, *page.sources, *(flag for flag, holds in flags.items() if holds)]
    return Text.assemble(
        (f"{page.id}  ", "dim"), one_line(page.title), (one_line(f"  {', '.join(marks)}"), "cyan")
    )


def print_page(page: "WikiPageText") -> None:
    from rich.markdown import Markdown

    from quoth.knowledge.wiki.markup import relinked

    if page.info.is_stale:
        say("Stale: a file that this version rests on has changed since.", "yellow")
    out.print(Markdown(safe(relinked(page.text, lambda scheme, target: None)), hyperlinks=False))
    for title, places in (("Citations", page.citations), ("Used in", page.uses)):
        if places:
            out.print(Text(f"\n{title}", "bold"))
        for each in places:
            say(f"[{each.marker}] {_place(each)}" if places is page.citations else _place(each))
    if page.backlinks:
        out.print(Text("\nLinked from", "bold"))
    for linking in page.backlinks:
        out.print(page_row(linking), soft_wrap=True)
    woven = " With people's edits." if page.own_lines and page.info.written_by != "person" else ""
    out.print(Text(f"\nVersion {page.info.number}, by {_AUTHORS[page.info.written_by]}.{woven}", "dim"))


def _place(cited: "WikiCitation") -> str:
    lines = f"{cited.start_line}-{cited.end_line}" if cited.end_line > cited.start_line else cited.start_line
    where = f" ({cited.locator})" if cited.locator else ""
    changed = " (changed since)" if cited.passage_id is None else ""
    return f"{cited.source}: {cited.path}:{lines}{where}{changed}"
