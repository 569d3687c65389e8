"""What a running turn has to show: its latest steps by name, and the claims that are verified so far.

It is kept in the attempt's `live` column, where other processes find it, until the attempt ends. Its reader's access
is checked at each reading.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from sqlalchemy.orm import Session

from quoth.answers.context.dependencies import Dependencies
from quoth.answers.conversations.activity import STAGES, Stage
from quoth.answers.conversations.answers import Citation, citations_of
from quoth.answers.conversations.binding import readable_versions
from quoth.answers.conversations.lifecycle import Status
from quoth.answers.conversations.threads import access_turn
from quoth.answers.conversations.transcripts import dependencies_from_json, versions_to_json
from quoth.base.progress import Step
from quoth.knowledge.memory.facts import current_among
from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.base import new_id
from quoth.platform.store.tables.conversations import Attempt

MAX_STEPS = 30
MAX_SUBJECT_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class LiveStep:
    # Counts from 1 in each attempt.
    number: int
    stage: Stage
    # A query or a path. Empty for someone who may not read its sources directly.
    subject: str


@dataclass(frozen=True, slots=True)
class LiveClaim:
    id: str
    # Joined as they are, the claims are the beginning of the answer's text.
    text: str
    # Those that no earlier claim has.
    citations: list[Citation]


@dataclass(frozen=True, slots=True)
class Live:
    status: Status
    # Rises with each change within an attempt.
    version: int = 0
    steps: list[LiveStep] = field(default_factory=list)
    claims: list[LiveClaim] = field(default_factory=list)


# Given all the claims that stand, each time that they may have changed.
OnClaims = Callable[[Sequence[LiveClaim]], None]


class LiveRecord:
    """The running turn's own copy."""

    def __init__(self) -> None:
        self._version = 0
        self._steps: list[dict[str, Any]] = []
        self._claims: list[dict[str, Any]] = []
        self._depends_on = Dependencies()

    def add_step(self, step: Step) -> None:
        if step.stage in STAGES:
            number = self._steps[-1]["number"] + 1 if self._steps else 1
            words = step.subject[:MAX_SUBJECT_CHARACTERS].replace("\0", "").encode(errors="replace").decode()
            added = {"number": number, "stage": step.stage, "subject": words, "source_id": step.source_id}
            self._steps = [*self._steps, added][-MAX_STEPS:]

    def add_claim(self, text: str, citation_ids: Sequence[str], depends_on: Dependencies) -> str:
        """Gives the claim's id."""
        self._claims.append({"id": (claim_id := new_id("clm")), "text": text, "cites": list(citation_ids)})
        self._depends_on = depends_on
        return claim_id

    @property
    def citation_ids(self) -> set[str]:
        return {each for claim in self._claims for each in claim["cites"]}

    def withdraw_claims(self) -> None:
        self._claims = []

    def next_version(self) -> dict[str, Any]:
        """As the column holds it."""
        self._version += 1
        return {
            "version": self._version,
            "steps": self._steps,
            "claims": self._claims,
            "drew_on": versions_to_json(self._depends_on.sources),
            "remembered": sorted(self._depends_on.memories),
        }


def load_live(db: Session, actor: Actor, turn_id: str) -> Live:
    """What the actor may be shown of their turn now. One that has ended has only its status."""
    _, _, attempt = access_turn(db, actor, turn_id)
    status = cast(Status, attempt.status)
    if (stored := attempt.live) is None:
        return Live(status)
    return Live(
        status, stored["version"], _steps(db, actor, attempt, stored), _claims(db, actor, attempt, stored)
    )


def _steps(db: Session, actor: Actor, attempt: Attempt, stored: dict[str, Any]) -> list[LiveStep]:
    """A path takes direct access to its source. A query takes it to all, as a model may copy it from any."""
    bound = set((attempt.snapshot or {}).get("roots", ()))
    readable = {source.id for source in sources_for(db, actor, "read", list(bound))}
    reads_all = bound <= readable
    return [
        LiveStep(
            step["number"],
            step["stage"],
            step["subject"] if reads_all or step["source_id"] in readable else "",
        )
        for step in stored["steps"]
    ]


def _claims(db: Session, actor: Actor, attempt: Attempt, stored: dict[str, Any]) -> list[LiveClaim]:
    """None at all, once anything that they may repeat has been withdrawn from the actor."""
    if not stored["claims"]:
        return []
    needed = dependencies_from_json(stored["drew_on"], stored["remembered"])
    available = Dependencies(
        readable_versions(db, actor, {version.source_id for version in needed.sources}),
        frozenset(current_among(db, actor.person_id, needed.memories)),
    )
    if not needed.are_among(available):
        return []
    cited = {citation.id: citation for citation in citations_of(db, actor, attempt.id)}
    return [
        LiveClaim(claim["id"], claim["text"], [cited[each] for each in claim["cites"] if each in cited])
        for claim in stored["claims"]
    ]
