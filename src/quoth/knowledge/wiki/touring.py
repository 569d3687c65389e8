"""The tour's part of a run: plan it, rewrite its outdated sections, and write the chapters that it lacks."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from sqlalchemy.orm import Session

from quoth.base.errors import InvalidInput
from quoth.base.progress import Step
from quoth.knowledge.wiki import budget, notes
from quoth.knowledge.wiki.budget import Asker, Run
from quoth.knowledge.wiki.compiling import checked
from quoth.knowledge.wiki.material import Material
from quoth.knowledge.wiki.pages import Dependency, digest
from quoth.knowledge.wiki.tour import borrowing, chapters, planning
from quoth.knowledge.wiki.tour.chapters import Chapter, Planned, Section, Tour
from quoth.knowledge.wiki.tour.steering import Steering, fault_of, steering_of
from quoth.lib.llm.sizing import Size, capacity, text_size
from quoth.platform.metering.catalogue import Frozen
from quoth.platform.store.database import Database
from quoth.platform.store.tables.wiki import WikiSource

CALLS_A_CHAPTER = 4
CALLS_A_REWRITE = 3
SECTIONS_A_REWRITE = 12
CHAPTERS_AT_ONCE = 4
# In less, the prompt and the tools leave no room for evidence.
LEAST_WINDOW = 8000
# However large the model's window is, so that the estimate holds.
LARGEST_REQUEST = Size(160_000, 70_000)

# Of a request, and of a reply: the most that the sections of one rewrite take.
REWRITE_SHARES = 0.2, 0.6

_PLAN = "plan"
# A section, by its chapter and its position there.
_Place = tuple[Chapter, int]


@dataclass(frozen=True, slots=True)
class Written:
    """What was verified of a model's reply."""

    # By their position in a chapter, or among the sections that were to be rewritten.
    sections: Mapping[int, Section]
    seen: Sequence[Dependency]
    dropped: int


class Author(Protocol):
    """Writes with the tools and the verification of answers, which stand a tier above. None is no usable reply."""

    def write(
        self, asker: Asker, material: Material, planned: Planned, titles: Sequence[str], calls: int
    ) -> Written | None: ...

    def rewrite(
        self, asker: Asker, material: Material, sections: Sequence[tuple[str, Section]], calls: int
    ) -> Written | None:
        """Each section comes with its chapter's title. One with no blocks in the result no longer applies."""


@dataclass(frozen=True, slots=True)
class Remaining:
    """The most that is left to do."""

    chapters: int = 0
    sections: int = 0
    request_sizes: Sequence[int] = ()


def remaining(db: Session, material: Material, frozen: Frozen) -> Remaining:
    if not material.paths:
        return Remaining()
    tour, steering = chapters.load(db, material.source_id), _steering(db, material)
    model = frozen.recipient.name
    is_planned = _is_planned(tour, material, steering, model)
    to_write = len(_lacking(tour, model)) if is_planned else len(steering.chapters) or planning.MAX_CHAPTERS
    rewrites = len(_in_groups(_outdated(tour.chapters), frozen))
    calls = (not is_planned) + to_write * CALLS_A_CHAPTER + rewrites * CALLS_A_REWRITE
    # No text has more than four bytes to one of the tokens that a request is measured in.
    largest = min(LARGEST_REQUEST.bytes, 4 * capacity(frozen.model).tokens)
    return Remaining(to_write, tour.outdated_sections, [largest] * calls)


class Touring:
    """One turn of the job. What is finished is saved at once, so the next turn or run carries on from it."""

    def __init__(
        self, database: Database, author: Author, asker: Asker, material: Material, pause: Callable[[], None]
    ) -> None:
        self._database = database
        self._author = author
        self._asker = asker
        self._material = material
        self._pause_if_due = pause
        self._checked = partial(checked, asker.lease, [material])
        self._model = asker.run.model

    def run(self) -> None:
        if self._material.paths:
            self._plan()
            tour = self._tour()
            replaced = {planned.key for planned in _lacking(tour, self._model)}
            self._rewrite([c for c in tour.chapters if c.key in {p.key for p in tour.planned} - replaced])
            self._write(tour)
            # What could not be planned or written anew is at least brought up to date.
            self.refresh()

    def refresh(self) -> None:
        self._rewrite(self._tour().chapters)

    def _tour(self) -> Tour:
        with self._database.read() as db:
            return chapters.load(db, self._material.source_id)

    def _progress(self) -> Run:
        with self._database.read() as db:
            return budget.run_of(db, self._material.source_id) or self._asker.run

    def _calls_left(self) -> int:
        self._pause_if_due()
        run = self._progress()
        if run.calls >= run.max_calls:
            raise budget.spent()
        return run.max_calls - run.calls

    def _record(self, db: Session, failed: Sequence[str], *, is_usable: bool) -> None:
        """What failed is tried again, but not in the same run."""
        source_id = self._material.source_id
        budget.count_reply(db, source_id, is_usable=is_usable)
        run = budget.run_of(db, source_id) or self._asker.run
        budget.change_run(db, source_id, given_up=[*run.given_up, *failed])

    def _plan(self) -> None:
        material, tour = self._material, self._tour()
        with self._database.read() as db:
            steering = _steering(db, material)
        if _is_planned(tour, material, steering, self._model) or _PLAN in self._progress().given_up:
            return
        self._asker.lease.report(Step("planning", material.name))
        characters = planning.MAP_CHARACTERS
        while True:
            source_map = planning.map_of(material, characters)
            request = planning.request(source_map, steering, [chapter.title for chapter in tour.chapters])
            if (fits := self._asker.fits(request)) or characters < 1000:
                break
            characters = characters * 2 // 3
        reply = self._asker.ask(request, [material]) if fits else None
        plan = planning.accepted(reply, material, source_map, steering, self._model, tour.chapters)
        with self._checked() as db:
            # A plan alone gives readers nothing, so it does not count as a usable reply.
            if plan:
                notes.save(db, "outline", material.source_id, [plan.note(material.source_id)])
            else:
                self._record(db, [_PLAN], is_usable=False)

    def _write(self, tour: Tour) -> None:
        given_up = self._progress().given_up
        lacking = [each for each in _lacking(tour, self._model) if digest(each.key) not in given_up]
        # A local server answers one request at a time, and the others would only wait there.
        at_once = 1 if self._asker.frozen.recipient.local else CHAPTERS_AT_ONCE
        with ThreadPoolExecutor(at_once) as pool:
            try:
                while lacking:
                    # No more are begun than the budget can finish.
                    left, total = self._calls_left(), len(tour.planned)
                    count = max(1, min(at_once, left // CALLS_A_CHAPTER))
                    self._asker.lease.report(
                        Step("touring", self._material.name, total - len(lacking), total)
                    )
                    write = partial(self._write_one, tour, min(left, CALLS_A_CHAPTER))
                    list(pool.map(write, lacking[:count]))
                    lacking = lacking[count:]
            except KeyboardInterrupt:
                self._asker.lease.cancellation.cancel()
                raise
        # An earlier plan's chapters stay until the new one's are all there.
        if (tour := self._tour()).plan and not tour.unwritten:
            planned = {each.key for each in tour.planned}
            with self._checked() as db:
                notes.discard(
                    db, [chapter.note_id for chapter in tour.chapters if chapter.key not in planned]
                )

    def _write_one(self, tour: Tour, calls: int, planned: Planned) -> None:
        material, titles = self._material, [each.title for each in tour.planned]
        written = self._author.write(self._asker, material, planned, titles, calls)
        chapter = self._chapter(tour, planned, written) if written else None
        with self._checked() as db:
            self._record(db, [] if chapter else [digest(planned.key)], is_usable=chapter is not None)
            if chapter:
                chapters.save(db, chapter)

    def _chapter(self, tour: Tour, planned: Planned, written: Written) -> Chapter:
        """Its title and brief come from what it was to read, the manager's file, the map and its earlier self."""
        material = self._material
        with self._database.read() as db:
            steering = _steering(db, material)
        places = filter(None, (planning.place_of(read, material) for read in planned.reads))
        paths = [*(path for path, _ in places), *filter(None, [steering.path])]
        inherited = (lines for each in tour.chapters if each.key == planned.key for lines in each.seen)
        chapter = Chapter(
            source_id=material.source_id,
            title=planned.title,
            position=tour.planned.index(planned),
            made_for=digest(self._model, planned.wish),
            sections=list(written.sections.values()),
            seen=[*written.seen, *map(material.seen, paths)],
            dropped=written.dropped,
        )
        assert tour.plan is not None
        return replace(
            chapter, seen=[*chapter.seen, *inherited, *borrowing.lenders(chapter, tour.plan, material)]
        )

    def _rewrite(self, among: Sequence[Chapter]) -> None:
        given_up = self._progress().given_up
        places = [place for place in _outdated(among) if _name(*place) not in given_up]
        groups, latest = _in_groups(places, self._asker.frozen), {chapter.key: chapter for chapter in among}
        for number, group in enumerate(groups):
            calls = min(self._calls_left(), CALLS_A_REWRITE)
            self._asker.lease.report(Step("rewriting", self._material.name, number, len(groups)))
            asked = [(chapter.title, chapter.sections[position]) for chapter, position in group]
            written = self._author.rewrite(self._asker, self._material, asked, calls) or Written({}, (), 0)
            dropped, failed = written.dropped, []
            with self._checked() as db:
                for turn, (before, position) in enumerate(group):
                    if (section := written.sections.get(turn)) is None:
                        failed.append(_name(before, position))
                        continue
                    chapter = latest[before.key]
                    latest[before.key] = replace(
                        chapter,
                        sections=[*chapter.sections[:position], section, *chapter.sections[position + 1 :]],
                        seen=[*chapter.seen, *written.seen],
                        dropped=chapter.dropped + dropped,
                    )
                    chapters.save(db, latest[before.key])
                    # One reply's losses are counted once.
                    dropped = 0
                self._record(db, failed, is_usable=bool(written.sections))


def _outdated(among: Sequence[Chapter]) -> list[_Place]:
    return [(chapter, position) for chapter in among for position in chapter.outdated]


def _in_groups(places: Sequence[_Place], frozen: Frozen) -> list[list[_Place]]:
    """As many sections together as the model can be shown, and write again in one reply."""
    of_request, of_reply = REWRITE_SHARES
    window = capacity(frozen.model).capped(LARGEST_REQUEST).tokens
    most = min(window * of_request, frozen.model.output_tokens * of_reply)
    groups: list[list[_Place]] = []
    taken = 0
    for chapter, position in places:
        size = sum(text_size(block.text).tokens for block in chapter.sections[position].blocks)
        if not groups or taken + size > most or len(groups[-1]) == SECTIONS_A_REWRITE:
            groups.append([])
            taken = 0
        groups[-1].append((chapter, position))
        taken += size
    return groups


def _steering(db: Session, material: Material) -> Steering:
    steering = steering_of(db.get_one(WikiSource, material.source_id).tour_outline, material.contents)
    if fault := fault_of(steering):
        raise InvalidInput(fault, "Shorten it.")
    return steering


def _is_planned(tour: Tour, material: Material, steering: Steering, model: str) -> bool:
    return tour.plan is not None and tour.plan.made_for == planning.made_for(material, steering, model)


def _lacking(tour: Tour, model: str) -> list[Planned]:
    """The planned chapters that this model has not written as they are now wished for."""
    made = {chapter.key: chapter.made_for for chapter in tour.chapters}
    return [each for each in tour.planned if made.get(each.key) != digest(model, each.wish)]


def _name(chapter: Chapter, position: int) -> str:
    return digest(chapter.key, position)
