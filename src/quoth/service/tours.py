"""A source's tour: its chapters, its outline and its standing budget. A run with a model writes it."""

from contextlib import suppress
from typing import Annotated

from pydantic import Field
from sqlalchemy.orm import Session

from quoth.app import App
from quoth.base.errors import InvalidInput, QuothError
from quoth.knowledge.sources import derived
from quoth.knowledge.wiki import budget, compiling, contents, writing
from quoth.knowledge.wiki.contents import WikiContents
from quoth.knowledge.wiki.foreground import WikiJobs
from quoth.knowledge.wiki.tour import chapters, describing, standing, steering
from quoth.knowledge.wiki.tour.describing import WikiTour
from quoth.platform.access.audit import audit_member
from quoth.platform.access.lookups import access_source, sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.metering.money import to_atoms
from quoth.platform.store.tables.sources import Source
from quoth.service.shapes import Body, Name
from quoth.service.wiki import stop_run


class TourOutline(Body):
    # Markdown, with a `##` heading for each chapter if they are to be fixed. Empty gives way to the source's file.
    text: Annotated[str, Field(max_length=steering.MAX_CHARACTERS)]


class StandingBudgetRequest(Body):
    model: Name | None = None
    # For each calendar month.
    max_calls: Annotated[int, Field(ge=1, le=writing.MAX_CALLS)]
    max_credits: Annotated[str, Field(max_length=40)] | None = None


def get_tour(app: App, actor: Actor, source_id: str) -> WikiTour:
    with app.database.read() as db:
        source = access_source(db, actor, "read", source_id)
        may_manage = bool(sources_for(db, actor, "manage", [source.id]))
        return describing.describe(db, app.wikis.views.view(db, actor), source.id, may_manage=may_manage)


def get_wiki_contents(app: App, actor: Actor, page_id: str) -> WikiContents:
    """The contents tree of the page's source, opened as far as the page."""
    with app.database.read() as db:
        return contents.contents_of(db, app.wikis.views.view(db, actor), page_id)


def steer_tour(app: App, actor: Actor, source_id: str, request: TourOutline) -> None:
    """The next run with a model follows it. No model is called now."""
    asked = steering.parsed(request.text)
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        if fault := steering.fault_of(asked):
            raise InvalidInput(fault, "Shorten it.")
        compiling.request(db, source).tour_outline = asked.text or None


def set_standing_budget(app: App, actor: Actor, source_id: str, request: StandingBudgetRequest) -> None:
    """Let a model rewrite the tour's outdated sections after each sync, at this person's expense."""
    max_cost = None if request.max_credits is None else to_atoms(request.max_credits)
    with app.database.write() as db:
        source, frozen = writing.admit(db, actor, source_id, request.model, "tour")
        compiling.request(db, source)
        payer = (actor.person_id, actor.workspace_id, actor.organisation_id)
        standing.set_standing(
            db, source.id, standing.Standing(*payer, frozen.recipient.name, request.max_calls, max_cost)
        )
        # One that is under way has the earlier budget's limits, model and payer.
        _stop_standing_run(db, source)
        derived.queue_standing_run(db, source)
        limits = {"calls": request.max_calls, "credits": request.max_credits}
        audit_member(db, actor, "tour_budget_set", source=source.id, model=frozen.recipient.name, **limits)


def end_standing_budget(app: App, actor: Actor, source_id: str) -> None:
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        if standing.standing_of(db, source.id):
            standing.set_standing(db, source.id, None)
            _stop_standing_run(db, source)
            audit_member(db, actor, "tour_budget_ended", source=source.id)


def _stop_standing_run(db: Session, source: Source) -> None:
    if (run := budget.run_of(db, source.id)) and run.is_standing:
        stop_run(db, source)


def keep_tour_here(app: App, actor: Actor, source_id: str) -> None:
    """With no server, after a sync: mark the tour's outdated sections, and rewrite them if a budget stands."""
    with app.database.read() as db:
        source = access_source(db, actor, "edit", source_id)
        has_tour, may_spend = chapters.load(db, source.id).chapters, standing.standing_of(db, source.id)
    if not has_tour:
        return
    jobs = WikiJobs(app.database, app.foreground)
    try:
        if may_spend:
            jobs.start_standing_run(source)
    except BaseException:
        with suppress(QuothError), app.database.write() as db:
            stop_run(db, source)
        raise
    jobs.compile([source.id])
