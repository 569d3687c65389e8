"""The turn job: bind the roots, run the answerer, and publish everything in one transaction."""

from dataclasses import asdict, dataclass, replace

from sqlalchemy import bindparam, select, update
from sqlalchemy.orm import Session

from quoth.answers.answering.prompts import PROMPT_VERSION
from quoth.answers.answering.research import Draft, Question, Research
from quoth.answers.answering.roots import Roots
from quoth.answers.answering.verification import verify
from quoth.answers.answering.wiki import with_disputes
from quoth.answers.context.builder import ContextBuilder
from quoth.answers.context.follow_ups import topic_of
from quoth.answers.conversations import publishing, remembering
from quoth.answers.conversations.activity import Activity
from quoth.answers.conversations.contexts import Contexts
from quoth.answers.conversations.history import load_history, store_summary
from quoth.answers.conversations.lifecycle import announce, end_attempt, interrupted
from quoth.answers.conversations.threads import scope_of, sources_in
from quoth.answers.conversations.turns import may_need_guide, model_of
from quoth.base.cancellation import Canceled
from quoth.base.errors import Conflict, QuothError, explained
from quoth.base.progress import Step
from quoth.base.settings import Settings
from quoth.base.version import VERSION
from quoth.knowledge.memory.facts import current_among
from quoth.knowledge.memory.recall import Memories
from quoth.knowledge.memory.wording import asked_to_remember
from quoth.knowledge.retrieval.finding import Finder
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.wiki.wikis import Wikis
from quoth.platform.access.predicate import Actor
from quoth.platform.access.switch import require_switch_on
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering import debug
from quoth.platform.metering.chat import Chat
from quoth.platform.metering.entries import QUOTES
from quoth.platform.metering.gateway import Gateway
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import new_id
from quoth.platform.store.tables.conversations import Attempt, Conversation, Turn

_ATTEMPT = (
    select(Attempt, Turn, Conversation)
    .join_from(Attempt, Turn)
    .join(Conversation)
    .where(Attempt.id == bindparam("id"))
)
_SAVE_ACTIVITY = update(Attempt).where(Attempt.id == bindparam("attempt"))


@dataclass(frozen=True)
class Attempts:
    database: Database
    settings: Settings
    trees: Trees
    finder: Finder
    gateway: Gateway
    memories: Memories
    contexts: Contexts
    wikis: Wikis

    def run(self, lease: Lease) -> None:
        lease.cancellation.limit_to(self.settings.turn_deadline_seconds)
        run = _Run(self, lease)
        try:
            with lease.fenced() as db:
                is_question = run.prepare(db)
            if is_question:
                run.answer()
        except Canceled:
            raise
        except QuothError as error:
            run.end(error)
        except (KeyboardInterrupt, SystemExit):
            run.end(None)
            raise
        except Exception as error:
            run.end(explained(error))
            raise


class _Run:
    """One attempt, from its claim to its end."""

    def __init__(self, parts: Attempts, lease: Lease) -> None:
        self._parts = parts
        self._lease = lease
        self._activity = Activity()
        self._is_prepared = False
        self._chat: Chat | None = None
        self._context: ContextBuilder | None = None

    def prepare(self, db: Session) -> bool:
        """False for a request to remember something, which ends here."""
        parts = self._parts
        attempt, turn, conversation = db.execute(_ATTEMPT, {"id": self._lease.subject}).one()
        if attempt.status != "queued":
            raise interrupted()
        self._attempt, self._conversation, self._question = attempt, conversation, turn.question
        self._actor = actor = Actor(conversation.owner_id, conversation.workspace_id, attempt.organisation_id)
        switch_version = require_switch_on(db, actor.organisation_id)
        if fact := asked_to_remember(turn.question):
            remembering.remember(db, parts.memories, actor, conversation, attempt, fact)
            return False
        self._choice = choice = model_of(db, actor, conversation)
        model, frozen = choice.model, choice.frozen
        scope = sources_in(db, actor, scope_of(conversation))
        self._may_need_guide = may_need_guide(conversation, turn.question)
        reader = frozen.recipient if frozen else None
        self._roots = roots = Roots(
            db,
            parts.trees,
            parts.finder,
            parts.wikis,
            self._lease,
            actor,
            scope,
            reader,
            may_be_empty=self._may_need_guide,
        )
        roots.caller = replace(roots.caller, progress=self._report, guard=self._before_call)
        if frozen is not None:
            self._chat = Chat(parts.gateway, roots.caller, frozen)
        self._answerer = model.answerer if model else QUOTES
        self._history = load_history(db, conversation, roots.restrictions, turn.position)
        attempt.status, attempt.memory = "preparing", remembering.saved_earlier(db, attempt)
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
        return True

    def answer(self) -> None:
        research = Research(self._roots)
        if self._roots.withheld:
            research.degraded["sources_withheld"] = None
        question = self._pose(research)
        draft = with_disputes(
            research, _draft(self._answerer, research, question, self._chat), self._question
        )
        verified = verify(draft, research.evidence.issued, lambda: new_id("cit"))
        backings = publishing.backings_of(research, verified.citations)
        self._activity.sources_read = len(publishing.sources_read(research))
        with self._lease.fenced() as db:
            self._recheck(db)
            attempt = db.get_one(Attempt, self._lease.subject)
            attempt.text, attempt.warnings = verified.text, verified.warnings
            attempt.degraded = list(research.degraded)
            attempt.proposal = publishing.branch_proposal(research, draft)
            attempt.memory = attempt.memory or remembering.proposal(draft.remember, self._question)
            given = question.context.depends_on
            drew_on = publishing.sources_shown(research) | given.sources.keys()
            attempt.drew_on = {source_id: self._roots.restrictions[source_id] for source_id in drew_on}
            attempt.remembered = sorted(given.memories.union(attempt.remembered or ())) or None
            publishing.store_citations(db, attempt.id, verified.citations, backings)
            self._record(db, attempt)
            end_attempt(db, attempt.id, "completed" if draft.claims else "no_answer")

    def end(self, error: QuothError | None) -> None:
        with self._lease.fenced() as db:
            if self._is_prepared:
                self._record(db, db.get_one(Attempt, self._lease.subject))
            if error and self._chat and self._parts.settings.debug_model_output:
                debug.keep(db, self._lease.subject, self._chat.trace, error.code)
            end_attempt(db, self._lease.subject, "failed" if error else "canceled", error)

    def _pose(self, research: Research) -> Question:
        topic, is_about_quoth = topic_of(self._question, self._history), False
        if self._may_need_guide:
            from quoth.answers.answering.routing import prefer_guide

            is_about_quoth = prefer_guide(research, topic)
        explores, choice = self._answerer == "explore", self._choice
        if self._chat is None:
            # With no model to give them to, memories are not recalled.
            context = ContextBuilder(self._history, self._question)
        else:
            # `quick` gets the guide as passages already.
            with_guide = is_about_quoth and explores
            context = self._parts.contexts.builder(
                self._actor, self._roots.caller, self._history, self._question, with_guide=with_guide
            )
        if explores:
            context.summariser = Chat(
                self._parts.gateway, self._roots.caller, choice.for_summary(), purpose="summary"
            )
        context.report = self._report
        self._context = context
        return Question(self._question, topic, context)

    def _record(self, db: Session, attempt: Attempt) -> None:
        attempt.activity = self._activity.to_json()
        if (context := self._context) is None:
            return
        attempt.context = asdict(context.snapshot.manifest) if context.snapshot else None
        if context.new_summary is not None:
            store_summary(db, self._history, context.new_summary)

    def _report(self, step: Step) -> None:
        self._lease.report(step)
        self._activity.record(step)

    def _recheck(self, db: Session) -> None:
        self._roots.recheck(db)
        given = self._context.depends_on.memories if self._context else frozenset()
        if current_among(db, self._actor.person_id, given) != given:
            raise Conflict(
                "A memory was corrected or forgotten while this was being answered.",
                "Ask again.",
                code="memory_changed",
            )

    def _before_call(self, db: Session) -> None:
        """Activity is saved with each model call's reservation: tools are quick, and it costs no transaction."""
        self._recheck(db)
        attempt = self._attempt
        attempt.status, attempt.activity = "generating", self._activity.to_json()
        db.connection().execute(
            _SAVE_ACTIVITY, {"attempt": attempt.id, "status": attempt.status, "activity": attempt.activity}
        )
        announce(db, self._conversation, attempt)


def _draft(answerer: str, research: Research, question: Question, chat: Chat | None) -> Draft:
    # Imported here so that an answer pays only for its own answerer.
    if chat is None:
        from quoth.answers.answering.quotes import quotes

        return quotes(research, question)
    if answerer == "quick":
        from quoth.answers.answering.quick import quick

        return quick(research, question, chat)
    from quoth.answers.answering.explore import explore

    return explore(research, question, chat)
