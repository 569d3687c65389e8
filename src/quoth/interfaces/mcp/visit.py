"""For whom a tool runs, and what differs between a server and one's own machine."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from sqlalchemy.orm import Session

from quoth.answers.conversations import turns
from quoth.answers.conversations.addresses import AnswerLinks
from quoth.answers.conversations.threads import Scope
from quoth.answers.conversations.waiting import Recheck
from quoth.app import App
from quoth.base.settings import Settings
from quoth.platform.access.predicate import Actor


@dataclass(frozen=True)
class Visit(ABC):
    app: App
    actor: Actor
    recheck: Recheck
    # None where no web app is known to be running.
    links: AnswerLinks | None

    def catch_up(self, *, wiki: bool = False) -> None:  # noqa: B027
        """Called before sources are looked at."""

    def looking(self) -> AbstractContextManager[None]:
        """Held while a read-only tool runs."""
        return nullcontext()

    @abstractmethod
    def submit(self, question: str, scope: Scope | None, model: str | None, conversation: str | None) -> str:
        """See that the question is answered, and return its turn's id."""

    def _queue(
        self,
        db: Session,
        question: str,
        scope: Scope | None,
        model: str | None,
        conversation: str | None,
        limits: Settings | None,
    ) -> turns.Submission:
        if conversation is not None:
            return turns.follow_up(db, self.actor, conversation, question, limits=limits)
        return turns.start_conversation(
            db, self.actor, question, scope=scope, model=model, limits=limits, notify=False
        )
