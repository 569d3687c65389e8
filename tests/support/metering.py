"""Making metered calls without a whole turn, and reading the ledger."""

import json
from contextlib import suppress

from sqlalchemy import select

from quoth.answers.conversations import turns
from quoth.base.cancellation import Cancellation
from quoth.lib.llm.messages import Request, System, ToolSchema, User
from quoth.platform.metering import catalogue, credits
from quoth.platform.metering.chat import Chat
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from quoth.platform.metering.money import to_atoms
from quoth.platform.store.tables.metering import ModelCall
from tests.support import model_server
from tests.support.model_server import ModelServer

HELLO = Request((System("Be brief."), User("Hello")))
WITH_TOOL = Request(HELLO.messages, (ToolSchema("knowledge_echo", "Say it back.", {"type": "object"}),))
# With the scripted usage of 100 tokens in and 10 out, a call costs 0.0003 credits.
PRICED = {"input_price": "2", "output_price": "10", "max_output_tokens": 100}


def chat(q, name="scripted", *, attempt=None, cancellation=None, gateway=None, guard=None, **options):
    with q.app.database.read() as db:
        model = catalogue.find_model(db, name)
    payer = Payer(q.actor.organisation_id, q.actor.person_id, attempt)
    caller = Caller(payer, cancellation or Cancellation(), guard=guard)
    return Chat(gateway or q.app.gateway, caller, catalogue.freeze(model, model.reasoning), **options)


def ledger_rows(q):
    with q.app.database.read() as db:
        return db.scalars(select(ModelCall).order_by(ModelCall.created_at)).all()


def grant(q, amount):
    with q.app.database.write() as db:
        credits.grant(db, q.actor.organisation_id, to_atoms(amount))


def credits_of(q):
    with q.app.database.read() as db:
        return credits.credits_of(db, q.actor.organisation_id)


def search_reply(request):
    """What an embedder of two dimensions, or a reranker, would say."""
    if request.path.endswith("/embeddings"):
        data = [
            {"index": n, "embedding": [1.0, len(text) / 100]} for n, text in enumerate(request.body["input"])
        ]
        return {"data": data, "usage": {"prompt_tokens": 50, "total_tokens": 50}}
    results = [{"index": n, "relevance_score": 1 / (n + 1)} for n in range(len(request.body["documents"]))]
    return {"results": results, "usage": {"total_tokens": 70}}


QUICK_REPLY = json.dumps({"claims": [{"text": "Within 30 days.", "evidence": "E1"}]})
WIKI_REPLY = json.dumps(
    {
        "pages": [
            {"kind": "topic", "title": "Refunds", "paragraphs": [{"text": "In 30 days.", "chunks": ["c1"]}]}
        ]
    }
)


def able_reply(request):
    """What a model that passes `quoth model test` would say."""
    if "tools" in request.body:
        return model_server.completion(model_server.call("search", query="refunds"))
    return model_server.completion(content=WIKI_REPLY if "wiki pages" in request.text else QUICK_REPLY)


class DescribedServer(ModelServer):
    """Also answers GET, from `pages`."""

    def __init__(self, pages=None):
        super().__init__()
        self.pages = pages or {}
        self._server.RequestHandlerClass = _Describing


class _Describing(model_server._Handler):
    def do_GET(self):
        page = self.server.model.pages.get(self.path, model_server.Http(404, {}))
        status, body = (200, page) if isinstance(page, dict) else (page.status, page.body)
        data = json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)


def new_attempt(q, model="scripted"):
    """A queued turn that nothing runs. Returns its id and its attempt's."""
    with q.app.database.write() as db:
        asked = turns.start_conversation(db, q.actor, "Anything?", model=model)
        return asked.turn.id, asked.job.subject


def stop(q, turn_id):
    with q.app.database.write() as db:
        turns.stop(db, q.actor, turn_id)
