"""A run with a model: its estimate, and the budget that every one of its calls passes."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from sqlalchemy.orm import Session

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Forbidden, LimitExceeded
from quoth.knowledge.wiki import semantic
from quoth.knowledge.wiki.compiling import require_unchanged
from quoth.knowledge.wiki.material import Material, SourceChunk
from quoth.knowledge.wiki.notes import Note
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Request
from quoth.lib.llm.sizing import capacity, request_size
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering.catalogue import Frozen
from quoth.platform.metering.chat import Chat
from quoth.platform.metering.funds import PREAMBLE_TOKENS
from quoth.platform.metering.gateway import TRANSIENT_RETRIES, Caller, Gateway
from quoth.platform.metering.ledger import Payer
from quoth.platform.store.tables.wiki import WikiSource

RunState = Literal["running", "finished", "budget_spent", "stopped", "failed"]

BUDGET_SPENT = "wiki_budget_spent"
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
    calls: int = 0
    cost: int = 0
    debates: int = 0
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
    """What is left, in batches. Those that are done keep their bounds, so a change shifts nothing."""
    sent = {lines for batch in done for lines in batch.lines}
    limit, batch, size = room(frozen), list[SourceChunk](), 0
    for chunk in material.chunks():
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

    def ask(
        self,
        request: Request,
        materials: Sequence[Material],
        *,
        cancellation: Cancellation | None = None,
        retries: int = TRANSIENT_RETRIES,
    ) -> dict[str, Any] | None:
        """The reply, if it is a JSON object. `materials` are the sources whose text the request holds."""
        source_ids = {material.source_id for material in materials}
        cost = most_cost(self.frozen, request_size(request).bytes)

        def guard(db: Session) -> None:
            self.lease.check(db)
            require_unchanged(db, materials)
            actor = self.run.actor
            readable = sources_for(db, actor, "read", list(source_ids))
            if len(readable) < len(source_ids) or not sources_for(db, actor, "manage", [self.source_id]):
                raise Forbidden("Whoever started this run has lost access.", "A manager can start another.")
            run = run_of(db, self.source_id)
            assert run is not None
            if run.calls >= run.max_calls or (run.max_cost is not None and run.cost + cost > run.max_cost):
                raise LimitExceeded("The budget is spent.", "Build again to carry on.", code=BUDGET_SPENT)
            change_run(db, self.source_id, calls=run.calls + 1, cost=run.cost + cost)

        payer = Payer(self.run.organisation_id, self.run.person_id)
        caller = Caller(payer, cancellation or self.lease.cancellation, guard=guard).carrying(source_ids)
        try:
            reply = Chat(self.gateway, caller, self.frozen, purpose="wiki", retries=retries).complete(request)
        except ModelFailure as failure:
            # These are about one text, and say nothing of how the next will fare.
            if failure.code in ("model_cut_off", "model_declined"):
                return None
            raise
        try:
            parsed = json.loads(reply.text) if reply else None
        except (ValueError, RecursionError):
            return None
        return parsed if isinstance(parsed, dict) else None
