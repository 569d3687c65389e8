"""Text that is withdrawn from a source reaches no model again, through an earlier answer or a summary."""

import json
from importlib import import_module

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import select, text, update

import quoth
from quoth.platform.store.tables.conversations import Attempt, ConversationSummary
from quoth.platform.store.tables.sources import Source
from tests.support.model_server import answer

QUESTION = "Within how many days are refunds accepted?"


def is_sent(talk, words):
    """Whether the next turn gives the model these words from before. Its last message holds fresh search hits."""
    talk.say("Is that all?")
    return words in json.dumps(talk.last.body["messages"][:-1])


def upgrade_from_0_1_0(q, *, deletions, drew_on):
    """That release counted a source's excludes and deleted uploads, and kept the sum with each answer."""
    with q.app.database.write() as db:
        source_id = db.scalars(select(Source.id)).one()
        counts = {key.format(source_id): count for key, count in drew_on.items()}
        db.execute(update(Attempt).values(drew_on=counts))
        db.execute(update(ConversationSummary).values(drew_on=counts))
        db.execute(text("ALTER TABLE sources RENAME COLUMN withdrawal_version TO deletions"))
        db.execute(text("UPDATE sources SET deletions = :deletions"), {"deletions": deletions})
        # The other tables are today's, so only this step can be taken again.
        with Operations.context(MigrationContext.configure(db.connection())):
            import_module("quoth.platform.store.migrations.versions.0003_withdrawal_version").upgrade()
    q.close()


def test_only_a_withdrawal_takes_an_answer_out_of_the_context(talk, q, repo):
    q.add(repo, exclude=["*.log"])
    talk.cite(QUESTION)

    repo.commit({"NEWS.md": "We are open on Sundays.\n"})
    q.sync("shop")
    q.add(repo, exclude=["*.log"])
    assert is_sent(talk, "30 days")

    q.add(repo, exclude=["NEWS.md"])
    assert not is_sent(talk, "30 days")


@pytest.mark.parametrize(
    ("drew_on", "is_usable"),
    [
        ({"{}": 3, "history:{}": 3}, True),
        ({"{}": 2}, False),
        ({"{}": 3, "history:{}": 2}, False),
    ],
)
def test_an_answer_stored_by_0_1_0_stays_usable_or_revoked(talk, q, repo, home, drew_on, is_usable):
    q.add(repo, exclude=["*.log", "*.tmp"])
    talk.cite(QUESTION)
    upgrade_from_0_1_0(q, deletions=1, drew_on=drew_on)

    with quoth.open(home) as talk.q:
        assert is_sent(talk, "30 days") is is_usable
        talk.q.add(repo, exclude=["*.bak"])
        assert not is_sent(talk, "30 days")


@pytest.mark.parametrize(("count", "is_usable"), [(3, True), (2, False)])
def test_a_summary_stored_by_0_1_0_stays_usable_or_revoked(talk, q, repo, home, count, is_usable):
    q.add(repo, exclude=["*.log", "*.tmp"])
    talk.fill()
    with q.app.database.write() as db:
        stored = db.scalars(select(ConversationSummary)).one()
        fact = {"type": "done", "role": "assistant", "text": "Refunds take 30 days.", "messages": ["a1"]}
        stored.content = {**stored.content, "facts": [fact]}
    upgrade_from_0_1_0(q, deletions=1, drew_on={"{}": count})

    with quoth.open(home) as talk.q:
        assert is_sent(talk, "Refunds take 30 days.") is is_usable


def test_an_answer_depends_on_what_came_with_its_question_though_it_cites_nothing(talk, q, repo):
    q.add(repo)
    talk.model.script(answer("Refunds take 30 days."))
    talk.say(QUESTION)
    assert is_sent(talk, "Refunds take 30 days.")

    q.add(repo, exclude=["README.md"])
    assert not is_sent(talk, "Refunds take 30 days.")
