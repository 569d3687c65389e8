"""The turn job: bind the roots, run the answerer, and publish everything in one transaction."""

from typing import Any

from quoth.access.predicate import Actor
from quoth.access.switch import require_switch_on
from quoth.answering.prompts import PROMPT_VERSION
from quoth.answering.verification import verify
from quoth.answering.workbench import Draft, Question, Workbench
from quoth.cancellation import Canceled
from quoth.conversations.turns import end_attempt
from quoth.errors import QuothError, Unavailable
from quoth.jobs.lease import Lease
from quoth.knowledge.finding import Finder
from quoth.knowledge.passages import store_passage
from quoth.knowledge.roots import Roots
from quoth.knowledge.trees import Trees
from quoth.metering import catalogue
from quoth.metering.chat import Chat
from quoth.metering.gateway import Gateway
from quoth.settings import Settings
from quoth.store.database import Database
from quoth.store.tables.base import new_id
from quoth.store.tables.conversations import Attempt, Citation, Conversation, Turn
from quoth.store.tables.tenancy import Workspace


class Attempts:
    def __init__(
        self, database: Database, settings: Settings, trees: Trees, finder: Finder, gateway: Gateway
    ) -> None:
        self._database = database
        self._settings = settings
        self._trees = trees
        self._finder = finder
        self._gateway = gateway

    def run(self, lease: Lease) -> None:
        lease.cancellation.limit_to(self._settings.turn_deadline_seconds)
        try:
            self._answer(lease)
        except Canceled:
            raise
        except QuothError as error:
            self._end(lease, "failed", error)
        except (KeyboardInterrupt, SystemExit):
            self._end(lease, "canceled")
            raise
        except Exception:
            self._end(
                lease,
                "failed",
                QuothError("Quoth itself failed.", "Please report it.", code="internal_error"),
            )
            raise

    def _answer(self, lease: Lease) -> None:
        with lease.fenced() as db:
            attempt = db.get_one(Attempt, lease.subject)
            if attempt.status != "queued":
                # Its first worker died. The model may have been paid already, so it is not asked again.
                raise Unavailable(
                    "The process that was answering this stopped.", "Ask again.", code="interrupted"
                )
            turn = db.get_one(Turn, attempt.turn_id)
            conversation = db.get_one(Conversation, turn.conversation_id)
            workspace = db.get_one(Workspace, conversation.workspace_id)
            actor = Actor(conversation.owner_id, workspace.id, workspace.organisation_id)
            switch_version = require_switch_on(db, actor.organisation_id)
            model = catalogue.find_model(db, conversation.model) if conversation.model else None
            scope = conversation.scope["sources"] if conversation.scope else None
            roots = Roots(db, self._trees, self._finder, lease, actor, scope)
            chat = None
            if model is not None:
                chat = Chat(
                    self._gateway, roots.caller, model.name, catalogue.freeze(model, conversation.reasoning)
                )
            answerer = model.answerer if model else catalogue.QUOTES
            attempt.status = "generating"
            attempt.snapshot = {
                "answerer": answerer,
                "prompt_version": PROMPT_VERSION,
                "switch_version": switch_version,
                "roots": {tree.source_id: tree.revision.id for tree in roots.trees},
            }
        bench = Workbench(roots)
        draft = _draft(answerer, bench, Question(turn.question), chat)
        verified = verify(draft, bench.evidence.issued, lambda: new_id("cit"))
        with lease.fenced() as db:
            roots.recheck(db)
            attempt = db.get_one(Attempt, lease.subject)
            attempt.text, attempt.warnings, attempt.degraded = (
                verified.text,
                verified.warnings,
                list(bench.degraded),
            )
            attempt.proposal = _proposal(bench, draft)
            for cited in verified.citations:
                passage = store_passage(db, cited.evidence)
                db.flush()
                db.add(
                    Citation(id=cited.id, attempt_id=attempt.id, marker=cited.marker, passage_id=passage.id)
                )
            end_attempt(db, attempt.id, "completed" if draft.claims else "no_answer")

    def _end(self, lease: Lease, status: str, error: QuothError | None = None) -> None:
        with lease.fenced() as db:
            end_attempt(db, lease.subject, status, error)


def _draft(answerer: str, bench: Workbench, question: Question, chat: Chat | None) -> Draft:
    # Imported here so that an answer pays only for its own answerer.
    if chat is None:
        from quoth.answering.quotes import quotes

        return quotes(bench, question)
    if answerer == "quick":
        from quoth.answering.quick import quick

        return quick(bench, question, chat)
    from quoth.answering.explore import explore

    return explore(bench, question, chat)


def _proposal(bench: Workbench, draft: Draft) -> dict[str, Any] | None:
    if draft.switch_to is None:
        return None
    target = bench.trees[draft.switch_to]
    current = next(tree for tree in bench.roots.trees if tree.source_id == target.source_id)
    return {
        "source_id": target.source_id,
        "current": current.revision.ref_name,
        "target": target.revision.ref_name,
    }
