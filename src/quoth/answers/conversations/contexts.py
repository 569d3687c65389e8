"""Gathering what the context builder is handed, for a turn or for an outside agent."""

from dataclasses import replace

from quoth.answers.answering.roots import history_restrictions
from quoth.answers.context.builder import MAX_GUIDE_SECTIONS, MAX_MEMORIES, ContextBuilder
from quoth.answers.context.follow_ups import topic_of
from quoth.answers.context.history import History
from quoth.answers.context.snapshot import VERSION, Role, Snapshot, require_version
from quoth.answers.conversations.history import load_history
from quoth.answers.conversations.threads import access_conversation
from quoth.answers.conversations.turns import check_question
from quoth.knowledge.guide.questions import may_be_about_quoth
from quoth.knowledge.guide.sections import search_sections
from quoth.knowledge.memory.recall import Memories
from quoth.platform.access.lookups import restrictions_on, sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.metering.gateway import Caller
from quoth.platform.store.database import Database


class Contexts:
    def __init__(self, database: Database, memories: Memories) -> None:
        self._database = database
        self._memories = memories

    def builder(
        self, actor: Actor, caller: Caller, history: History, question: str, *, with_guide: bool
    ) -> ContextBuilder:
        # Without the names in the last answer: they are a source's text, which the embedder may not be allowed.
        query = replace(topic_of(question, history), names=()).query
        recollection = self._memories.recall(actor, query, caller, MAX_MEMORIES, for_answer=True)
        guide = search_sections(query, MAX_GUIDE_SECTIONS) if with_guide else []
        return ContextBuilder(history, question, recollection, guide)

    def snapshot(
        self,
        actor: Actor,
        question: str,
        *,
        conversation_id: str | None = None,
        role: Role = "responder",
        version: str = VERSION,
    ) -> Snapshot:
        """For an agent that is about to handle this question itself. No model is called, and no summary stored."""
        require_version(version)
        question, history = check_question(question), History()
        if conversation_id is not None:
            with self._database.read() as db:
                conversation = access_conversation(db, actor, conversation_id)
                readable = [source.id for source in sources_for(db, actor, "ask")]
                allowed = restrictions_on(db, actor, readable) | history_restrictions(db, actor, readable)
                history = load_history(db, conversation, allowed)
        with_guide = may_be_about_quoth(question)
        return self.builder(actor, Caller.waiting(actor), history, question, with_guide=with_guide).for_role(
            role
        )
