"""Tools that ask Quoth, and open what it cited."""

from typing import Annotated

from anyio.to_thread import run_sync
from pydantic import Field

from quoth.answers.answering.markers import without_citation_routes
from quoth.answers.answering.verification import WARNINGS
from quoth.answers.conversations import answers, waiting
from quoth.answers.conversations.answers import Answer, Citation
from quoth.answers.conversations.threads import Scope
from quoth.answers.conversations.turns import MAX_QUESTION_CHARACTERS, check_question
from quoth.base.errors import InvalidInput, QuothError
from quoth.base.evidence import HISTORY_KINDS
from quoth.interfaces.mcp.tool import (
    MAX_CHARACTERS,
    Name,
    Report,
    Result,
    SourceNames,
    Tool,
    fitting,
    place,
    shortened,
)
from quoth.interfaces.mcp.visit import Visit
from quoth.knowledge.memory.wording import asked_to_remember
from quoth.platform.access.lookups import sources_named

ORIGINAL_CHARACTERS = 600
_CITES_WIKI = (
    "Citations of kind wiki are generated text. open_citation gives the originals that they rest on."
)


class Ask(Tool):
    """Have Quoth explore the sources and answer a question. Each [n] in the answer is a verified citation,
    which open_citation shows. It can take minutes and may cost the person credits, so prefer search for a
    simple look-up. If Quoth has no model, the answer is verbatim quotations."""

    name = "ask"
    # It changes no source, but it stores a conversation and may spend.
    is_read_only = False
    question: Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARACTERS)]
    sources: SourceNames = None
    model: Name | None = Field(None, description="One of Quoth's models, or `quotes` for none.")
    conversation_id: Name | None = Field(None, description="From an earlier answer, to follow it up.")

    async def call(self, visit: Visit, report: Report) -> Result:
        async def meanwhile(answer: Answer) -> None:
            await report(answer.activity.steps[-1].stage if answer.activity.steps else answer.status)

        turn_id = await run_sync(self._submit, visit)
        try:
            answer = await waiting.ended(visit.app.database, visit.actor, turn_id, visit.recheck, meanwhile)
        except BaseException:
            await waiting.give_up(visit.app.database, visit.actor, turn_id)
            raise
        if error := answer.error:
            raise QuothError(error.message, error.remedy, code=error.code)
        warnings = [WARNINGS[warning] for warning in answer.warnings]
        warnings += [_CITES_WIKI] * any(each.kind == "wiki" for each in answer.citations)
        return {
            "status": answer.status,
            "text": shortened(without_citation_routes(answer.text), MAX_CHARACTERS) or None,
            "citations": [
                _cited(each) | {"url": visit.links and visit.links.citation(answer, each)}
                for each in answer.citations
            ],
            "warnings": warnings or None,
            "degraded": answer.degraded or None,
            "model": answer.model or "quotes",
            "conversation_id": answer.conversation_id,
        }

    def _submit(self, visit: Visit) -> str:
        if asked_to_remember(check_question(self.question)):
            # Text that an agent has read could otherwise plant itself in every later answer.
            raise InvalidInput("An agent cannot save a memory.", "The person can, in Quoth itself.")
        if self.conversation_id and (self.sources or self.model):
            raise InvalidInput("A conversation keeps its model and its sources.", "Leave them out.")
        visit.catch_up()
        scope = None
        if self.sources:
            with visit.app.database.read() as db:
                scope = Scope([source.id for source in sources_named(db, visit.actor, "ask", self.sources)])
        return visit.submit(self.question, scope, self.model, self.conversation_id)


class OpenCitation(Tool):
    """Show the exact text that an answer cited, at the revision it was read at, and whether it has changed. A
    wiki page's citation comes with the `originals` that it rests on, if you may read them."""

    name = "open_citation"
    id: Name = Field(description="A citation's id, like cit_….")

    def run(self, visit: Visit) -> Result:
        visit.catch_up()
        app = visit.app
        with app.database.read() as db:
            found = answers.find_citation(db, visit.actor, self.id)
        opened = answers.open_citation(app.database, app.trees, visit.actor, found)
        # Someone who may only ask gets the cited lines, and nothing else about the source.
        is_direct = opened.mode != "evidence"
        revision = opened.revision_label if is_direct else opened.revision
        originals = (
            _place(each) | {"text": shortened(each.text, ORIGINAL_CHARACTERS)} for each in opened.originals
        )
        return _cited(opened) | {
            "revision": None if opened.kind == "wiki" else revision,
            "state": opened.state if is_direct else None,
            "current_path": opened.current_path if is_direct and opened.state == "moved" else None,
            "current_start_line": opened.current_start_line
            if is_direct and opened.state == "moved"
            else None,
            "table_header": shortened(opened.table_header or "", 2000) or None,
            "text": shortened(opened.text, MAX_CHARACTERS),
            "page": opened.page_id,
            "originals": fitting(originals) or None,
        }


def _cited(citation: Citation) -> Result:
    cited: Result = {"marker": citation.marker, "id": citation.id}
    if citation.kind in ("wiki", "guide"):
        # With a source, a path and lines, it would look like a file for read_file.
        title = shortened(str(citation.locator or citation.path), 200)
        return cited | {
            "kind": citation.kind,
            "original": False if citation.kind == "wiki" else None,
            "title": title,
        }
    past = {"kind": citation.kind, "commit": citation.revision[:12]} if citation.kind in HISTORY_KINDS else {}
    return cited | _place(citation) | past


def _place(citation: Citation) -> Result:
    return place(citation.source, citation.path, citation.start_line, citation.end_line, citation.locator)


TOOLS: tuple[type[Tool], ...] = (Ask, OpenCitation)
