"""A tour as people are told of it: its chapters, how it is steered, and its standing budget."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from quoth.knowledge.wiki.pages import page_id
from quoth.knowledge.wiki.tour import chapters, standing
from quoth.knowledge.wiki.tour.steering import MAX_CHARACTERS, steering_of
from quoth.knowledge.wiki.views import View
from quoth.platform.metering.money import to_credits
from quoth.platform.store.tables.wiki import WikiSource


@dataclass(frozen=True, slots=True)
class TourChapter:
    page_id: str
    title: str
    # The headings of the sections whose cited lines have changed. "" is the chapter's opening.
    outdated: list[str]


@dataclass(frozen=True, slots=True)
class StandingBudget:
    """For each calendar month, with what this month has used."""

    model: str
    max_calls: int
    max_credits: str | None
    calls: int
    credits: str


@dataclass(frozen=True, slots=True)
class WikiTour:
    source_id: str
    # Its table of contents. None until a chapter has been written.
    page_id: str | None
    chapters: list[TourChapter]
    # What steers it, and the source's file that this comes from unless a manager saved it.
    outline: str
    outline_file: str | None
    # For a manager.
    standing_budget: StandingBudget | None


def describe(db: Session, view: View, source_id: str, *, may_manage: bool) -> WikiTour:
    wanted, contents = db.get(WikiSource, source_id), view.contents.get(source_id)
    steering = steering_of(wanted.tour_outline if wanted else None, contents) if contents else None
    listed = [
        TourChapter(
            head.id, head.title, [chapter.sections[position].heading for position in chapter.outdated]
        )
        for chapter in chapters.load(db, source_id).chapters
        if (head := view.head(chapter.page_id))
    ]
    budget = None
    if may_manage and (kept := standing.standing_of(db, source_id)):
        most = None if kept.max_cost is None else to_credits(kept.max_cost)
        budget = StandingBudget(kept.model, kept.max_calls, most, kept.calls, to_credits(kept.cost))
    front = view.readable(page_id(source_id, "tour", ""))
    outline, file = (steering.text[: 2 * MAX_CHARACTERS], steering.path) if steering else ("", None)
    return WikiTour(source_id, front.id if front else None, listed, outline, file, budget)
