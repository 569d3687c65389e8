"""The turn job: bind the roots, run the answerer, and publish everything in one transaction."""

from dataclasses import replace
from typing import Any

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from quoth.access.predicate import Actor
from quoth.access.switch import require_switch_on
from quoth.answering.prompts import PROMPT_VERSION
from quoth.answering.verification import verify
from quoth.answering.workbench import Draft, Question, Workbench
from quoth.cancellation import Canceled
from quoth.conversations.activity import Activity
from quoth.conversations.history import History, load_history
from quoth.conversations.lifecycle import announce, end_attempt, interrupted
from quoth.conversations.threads import scope_of, sources_in
from quoth.conversations.turns import model_of
from quoth.errors import QuothError
from quoth.jobs.lease import Lease
from quoth.knowledge.finding import Finder
from quoth.knowledge.passages import store_passage
from quoth.knowledge.roots import Roots
from quoth.knowledge.trees import Trees
from quoth.metering import debug
from quoth.metering.chat import Chat
from quoth.metering.entries import QUOTES
from quoth.metering.gateway import Gateway
from quoth.progress import Step
from quoth.settings import Settings
from quoth.store.database import Database
from quoth.store.tables.base import new_id
from quoth.store.tables.conversations import Attempt, Citation, Conversation, Turn
from quoth.version import VERSION

_ATTEMPT = (
    select(Attempt, Turn, Conversation)
    .join_from(Attempt, Turn)
    .join(Conversation)
    .where(Attempt.id == bindparam("id"))
)
_SAVE_ACTIVITY = update(Attempt).where(Attempt.id == bindparam("attempt"))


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
        run = _Run(lease, self._settings.debug_model_output)
        try:
            with lease.fenced() as db:
                run.prepare(db, self._trees, self._finder, self._gateway)
            run.answer()
        except Canceled:
            raise
        except QuothError as error:
            run.end(error)
        except (KeyboardInterrupt, SystemExit):
            run.end(None)
            raise
        except Exception:
            run.end(QuothError("Quoth itself failed.", "Please report it.", code="internal_error"))
            raise


class _Run:
    """One attempt, from its claim to its end."""

    def __init__(self, lease: Lease, keeps_debug_output: bool) -> None:
        self._lease = lease
        self._keeps_debug_output = keeps_debug_output
        self._activity = Activity()
        self._is_prepared = False
        self._chat: Chat | None = None
        self._history = History()

    def prepare(self, db: Session, trees: Trees, finder: Finder, gateway: Gateway) -> None:
        attempt, turn, conversation = db.execute(_ATTEMPT, {"id": self._lease.subject}).one()
        if attempt.status != "queued":
            raise interrupted()
        self._attempt, self._conversation, self._question = attempt, conversation, turn.question
        actor = Actor(conversation.owner_id, conversation.workspace_id, attempt.organisation_id)
        switch_version = require_switch_on(db, actor.organisation_id)
        choice = model_of(db, actor, conversation)
        model, frozen = choice.model, choice.frozen
        scope = sources_in(db, actor, scope_of(conversation))
        self._roots = roots = Roots(
            db, trees, finder, self._lease, actor, scope, frozen.recipient if frozen else None
        )
        roots.caller = replace(roots.caller, progress=self._report, guard=self._before_call)
        if frozen is not None:
            self._chat = Chat(gateway, roots.caller, frozen)
        self._answerer = model.answerer if model else QUOTES
        self._history = load_history(db, turn, roots.restrictions)
        attempt.status = "preparing"
        attempt.snapshot = {
            "answerer": self._answerer,
            "profile": model.profile if model else None,
            "model_id": model.model_id if model else None,
            "reasoning": choice.reasoning,
            "prompt_version": PROMPT_VERSION,
            "quoth_version": VERSION,
            "switch_version": switch_version,
            "roots": {tree.source_id: tree.revision.id for tree in roots.trees},
        }
        announce(db, conversation, attempt)
        self._is_prepared = True

    def answer(self) -> None:
        bench = Workbench(self._roots)
        if self._roots.withheld:
            bench.degraded["sources_withheld"] = None
        draft = _draft(self._answerer, bench, Question(self._question, self._history.messages), self._chat)
        verified = verify(draft, bench.evidence.issued, lambda: new_id("cit"))
        self._activity.sources_read = len({evidence.source_id for evidence in bench.evidence.issued.values()})
        with self._lease.fenced() as db:
            self._roots.recheck(db)
            attempt = db.get_one(Attempt, self._lease.subject)
            attempt.text, attempt.warnings, attempt.degraded = (
                verified.text,
                verified.warnings,
                list(bench.degraded),
            )
            attempt.proposal, attempt.activity = _proposal(bench, draft), self._activity.to_json()
            drew_on = _sources_shown(bench) | self._history.sources
            attempt.drew_on = {source_id: self._roots.restrictions[source_id] for source_id in drew_on}
            passages = [store_passage(db, cited.evidence) for cited in verified.citations]
            db.flush()
            for cited, passage in zip(verified.citations, passages, strict=True):
                db.add(
                    Citation(
                        id=cited.id,
                        attempt_id=attempt.id,
                        marker=cited.marker,
                        source_id=passage.source_id,
                        passage_id=passage.id,
                    )
                )
            end_attempt(db, attempt.id, "completed" if draft.claims else "no_answer")

    def end(self, error: QuothError | None) -> None:
        with self._lease.fenced() as db:
            if self._is_prepared:
                db.get_one(Attempt, self._lease.subject).activity = self._activity.to_json()
            if error and self._chat and self._keeps_debug_output:
                debug.keep(db, self._lease.subject, self._chat.trace, error.code)
            end_attempt(db, self._lease.subject, "failed" if error else "canceled", error)

    def _report(self, step: Step) -> None:
        self._lease.report(step)
        self._activity.record(step)

    def _before_call(self, db: Session) -> None:
        """Activity is saved with each model call's reservation: tools are quick, and it costs no transaction."""
        self._roots.recheck(db)
        attempt = self._attempt
        attempt.status, attempt.activity = "generating", self._activity.to_json()
        db.connection().execute(
            _SAVE_ACTIVITY, {"attempt": attempt.id, "status": attempt.status, "activity": attempt.activity}
        )
        announce(db, self._conversation, attempt)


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


def _sources_shown(bench: Workbench) -> set[str]:
    """An answer can repeat a search preview or a file's name without citing it."""
    places = (*bench.files.issued.values(), *bench.directories.issued.values())
    read = {evidence.source_id for evidence in bench.evidence.issued.values()}
    return read | {bench.trees[place.root].source_id for place in places}


def _proposal(bench: Workbench, draft: Draft) -> dict[str, Any] | None:
    if draft.switch_to is None:
        return None
    target = bench.trees[draft.switch_to]
    current = next(tree for tree in bench.roots.trees if tree.source_id == target.source_id)
    return {
        "source_id": target.source_id,
        "source": target.name,
        "current": current.revision.ref_name,
        "target": target.revision.ref_name,
    }
