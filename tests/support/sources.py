"""For tests of sources: a scripted embedder, a later clock, and processes that die at a chosen step."""

import re
import subprocess
import sys
import zlib
from datetime import timedelta

from sqlalchemy import select

from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Projection, Source
from tests.support.command import COMMANDS

DIMENSIONS = 64
REFUND_QUESTION = "Within how many days are refunds accepted?"
# It has no word in common with the shop, so only vectors lead from it to the passage on refunds.
PARAPHRASED_QUESTION = "Reimbursement deadline?"
_SAME_MEANING = {"reimbursement": "refunds"}

_DIES_AT = """
import os, sys, quoth
def progress(step):
    if step.stage == sys.argv[1]:
        os._exit(9)
q = quoth.open(progress=progress)
exec(sys.argv[2])
"""


def die_at(stage, statement):
    """Run a statement on `q` in another process, which ends at that stage with no clean-up, as if killed."""
    command = [sys.executable, "-P", "-c", _DIES_AT, stage, statement]
    assert COMMANDS.popen(command, stderr=subprocess.DEVNULL).wait() == 9


def let_pass(q, **time):
    """Bring every stored deadline this much nearer."""
    fields = {Job: ["due_at"], Source: ["fresh_index_due"], Projection: ["unreferenced_since"]}
    with q.app.database.write() as db:
        for table, names in fields.items():
            for row in db.scalars(select(table)).all():
                for name in names:
                    if getattr(row, name) is not None:
                        setattr(row, name, getattr(row, name) - timedelta(**time))


def paths(q, text, *sources):
    return sorted({hit.path for hit in q.search(text, sources or None, "exact", 100)})


def skipped(source):
    return {note.path: note.code for note in source.skipped}


def cite(q, question=REFUND_QUESTION, sources=None):
    return q.ask(question, sources).citations[0]


def embeddings(request):
    """A reply from an OpenAI-style embedder that counts words, in reverse order as the protocol allows."""
    assert request.path == "/v1/embeddings"
    data = []
    for index, text in enumerate(request.body["input"]):
        assert text.strip()
        vector = [0.0] * DIMENSIONS
        for word in re.findall(r"\w+", text.lower()):
            word = _SAME_MEANING.get(word, word)
            vector[zlib.crc32(word.encode()) % DIMENSIONS] += 9 if word in _SAME_MEANING.values() else 1
        data.append({"object": "embedding", "index": index, "embedding": vector})
    usage = {"prompt_tokens": len(data), "total_tokens": len(data)}
    return {"object": "list", "data": data[::-1], "model": request.body["model"], "usage": usage}


def use_embedder(monkeypatch, model, **settings):
    model.fallback = embeddings
    defaults = {"search_route": "hybrid", "embedding_url": model.url, "embedding_model": "counting"}
    for name, value in (defaults | {"embedding_dimensions": DIMENSIONS} | settings).items():
        monkeypatch.setenv(f"QUOTH_{name.upper()}", str(value))


def embedded(model):
    """The texts sent to the embedder since the last call."""
    texts = [text for request in model.requests for text in request.body.get("input", ())]
    model.requests.clear()
    return texts
