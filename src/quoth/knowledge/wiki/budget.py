"""A run with a model: its estimate, and the budget that every one of its calls passes."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from sqlalchemy.orm import Session

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Forbidden, LimitExceeded
from quoth.knowledge.wiki import semantic
from quoth.knowledge.wiki.compiling import require_unchanged
from quoth.knowledge.wiki.importance import by_importance
from quoth.knowledge.wiki.material import Material, SourceChunk
from quoth.knowledge.wiki.notes import Note
from quoth.knowledge.wiki.tour import chapters, standing
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Assistant, Partial, Request
from quoth.lib.llm.sizing import capacity, request_size
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering.catalogue import Frozen
from quoth.platform.metering.chat import Chat
from quoth.platform.metering.funds import PREAMBLE_TOKENS
from quoth.platform.metering.gateway import TRANSIENT_RETRIES, Caller, Gateway
from quoth.platform.metering.ledger import Payer
from quoth.platform.store.tables.base import new_id
from quoth.platform.store.tables.wiki import WikiSource

RunState = Literal["running", "finished", "budget_spent", "stopped", "failed"]
# "topics" is the pages from batches, with the labelling of differences.
Part = Literal["tour", "topics"]

BUDGET_SPENT = "wiki_budget_spent"
# Failures that say nothing of how the next request will fare.
ABOUT_ONE_TEXT = ("model_cut_off", "model_declined")
# A chunk's id and the JSON around it, in the request and in its schema.
_FRAME_BYTES = 50


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    person_id: str
    workspace_id: str
    organisation_id: str
    model: str
    debate: bool
    max_calls: int
    # In atoms. Each call counts as the most that it could cost, so the real bill is never higher.
    max_cost: int | None
    only: Part | None = None
    # Whether a sync started it, to rewrite outdated sections within the standing budget.
    is_standing: bool = False
    calls: int = 0
    cost: int = 0
    debates: int = 0
    # How many of the things that the model was asked for could be used, and how many could not.
    usable: int = 0
    unusable: int = 0
    # Names the parts of the tour that this run got no usable reply for.
    given_up: Sequence[str] = ()
    state: RunState = "running"
    error: str | None = None

    @property
    def actor(self) -> Actor:
        return Actor(self.person_id, self.workspace_id, self.organisation_id)


def run_of(db: Session, source_id: str) -> Run | None:
    wanted = db.get(WikiSource, source_id)
    return Run(**wanted.run) if wanted and wanted.run else None


def change_run(db: Session, source_id: str, **changes: Any) -> None:
    wanted = db.get_one(WikiSource, source_id)
    wanted.run = asdict(replace(Run(**wanted.run or {}), **changes))


def start_standing_run(db: Session, source_id: str) -> Run | None:
    """A run with what is left of the month's standing budget, if there is one and a section is out of date."""
    kept = standing.standing_of(db, source_id)
    if kept is None or not chapters.load(db, source_id).outdated_sections:
        return None
    run = Run(
        id=new_id("run"),
        person_id=kept.person_id,
        workspace_id=kept.workspace_id,
        organisation_id=kept.organisation_id,
        model=kept.model,
        debate=False,
        max_calls=max(0, kept.max_calls - kept.calls),
        max_cost=None if kept.max_cost is None else kept.max_cost - kept.cost,
        only="tour",
        is_standing=True,
    )
    db.get_one(WikiSource, source_id).run = asdict(run)
    return run


def count_reply(db: Session, source_id: str, *, is_usable: bool) -> None:
    run = run_of(db, source_id)
    assert run is not None
    change_run(db, source_id, usable=run.usable + is_usable, unusable=run.unusable + (not is_usable))


def most_cost(frozen: Frozen, request_bytes: int) -> int:
    prices = frozen.recipient.prices
    return prices.most(request_bytes + PREAMBLE_TOKENS, frozen.model.output_tokens) if prices else 0


def room(frozen: Frozen) -> int:
    """Bytes of chunks in a request. No text counts as more than a token for each byte."""
    return min(
        semantic.BATCH_BYTES, capacity(frozen.model).tokens - request_size(semantic.request([])).tokens
    )


def size_of(chunks: Sequence[SourceChunk]) -> int:
    return sum(chunk.size + len(chunk.lines.path.encode()) + _FRAME_BYTES for chunk in chunks)


def unsent(material: Material, done: Collection[Note], frozen: Frozen) -> Iterator[list[SourceChunk]]:
    """What is left, in batches, the most important files first. Those that are done keep their bounds."""
    sent = {lines for batch in done for lines in batch.lines}
    limit, batch, size = room(frozen), list[SourceChunk](), 0
    for chunk in material.chunks(by_importance(material)):
        if chunk.lines not in sent:
            if batch and size + size_of([chunk]) > limit:
                yield batch
                batch, size = [], 0
            batch.append(chunk)
            size += size_of([chunk])
    if batch:
        yield batch


@dataclass(frozen=True, slots=True)
class Asker:
    gateway: Gateway
    lease: Lease
    source_id: str
    run: Run
    frozen: Frozen

    def fits(self, request: Request) -> bool:
        return request_size(request).fits(capacity(self.frozen.model))

    def chat(
        self,
        materials: Sequence[Material],
        *,
        cancellation: Cancellation | None = None,
        retries: int = TRANSIENT_RETRIES,
    ) -> Chat:
        """The model, for one thread. `materials` are the sources whose text its requests hold."""
        return _BudgetedChat(self, materials, cancellation or self.lease.cancellation, retries)

    @property
    def payer(self) -> Payer:
        return Payer(self.run.organisation_id, self.run.person_id)

    def ask(
        self,
        request: Request,
        materials: Sequence[Material],
        *,
        cancellation: Cancellation | None = None,
        retries: int = TRANSIENT_RETRIES,
    ) -> dict[str, Any] | None:
        """The reply, if it is a JSON object."""
        try:
            reply = self.chat(materials, cancellation=cancellation, retries=retries).complete(request)
        except ModelFailure as failure:
            if failure.code in ABOUT_ONE_TEXT:
                return None
            raise
        try:
            parsed = json.loads(reply.text) if reply else None
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) else None


class _BudgetedChat(Chat):
    """Before each physical call, checks access and the sources, and takes the call out of the run's budget."""

    def __init__(
        self, asker: Asker, materials: Sequence[Material], cancellation: Cancellation, retries: int
    ) -> None:
        self._asker, self._materials, self._cost = asker, materials, 0
        self._source_ids = {material.source_id for material in materials}
        caller = Caller(asker.payer, cancellation, guard=self._guard).carrying(self._source_ids)
        super().__init__(asker.gateway, caller, asker.frozen, purpose="wiki", retries=retries)

    def complete(
        self, request: Request, on_reply: Callable[[Partial], None] | None = None
    ) -> Assistant | None:
        self._cost = most_cost(self._asker.frozen, request_size(request).bytes)
        return super().complete(request, on_reply)

    def _guard(self, db: Session) -> None:
        source_id, actor = self._asker.source_id, self._asker.run.actor
        self._asker.lease.check(db)
        require_unchanged(db, self._materials)
        readable = sources_for(db, actor, "read", list(self._source_ids))
        if len(readable) < len(self._source_ids) or not sources_for(db, actor, "manage", [source_id]):
            raise Forbidden("Whoever started this run has lost access.", "A manager can start another.")
        run = run_of(db, source_id)
        assert run is not None
        if run.calls >= run.max_calls or (run.max_cost is not None and run.cost + self._cost > run.max_cost):
            raise spent()
        change_run(db, source_id, calls=run.calls + 1, cost=run.cost + self._cost)
        if run.is_standing:
            standing.spend(db, source_id, self._cost)


def spent() -> LimitExceeded:
    return LimitExceeded("The budget is spent.", "Build again to carry on.", code=BUDGET_SPENT)
