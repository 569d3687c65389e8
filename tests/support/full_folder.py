"""A data folder with one of everything, and the check that all of it is still there.

`fill` returns plain facts, which are stored beside each release's folder. Later releases may change how `check`
looks, but never what it expects of a stored one.
"""

import os
from contextlib import contextmanager
from unittest.mock import patch

from sqlalchemy import select

import quoth
from quoth.answers.conversations import answers, sharing
from quoth.knowledge.retrieval.passages import open_passage
from quoth.platform.identity.secrets import fingerprint
from quoth.platform.store.tables.conversations import ConversationSummary
from quoth.platform.store.tables.identity import Token
from quoth.platform.store.tables.memory import Memory
from quoth.platform.store.tables.metering import CreditAccount, Model
from quoth.platform.store.tables.operators import Operator, Passkey
from quoth.platform.store.tables.sources import Source
from quoth.service.people.sign_in import SignIn, sign_in
from tests.support.model_server import ModelServer, answer, read
from tests.support.operators import operator
from tests.support.repository import Repository
from tests.support.server import PASSWORD, Server, secret_of
from tests.support.talk import Talk

URL = "https://git.example.invalid/shop.git"
KEY = "a-key-for-the-scripted-model"
THIRTY = "# Shop\n\nRefunds are accepted within 30 days of delivery.\n"
FORTY = THIRTY.replace("30", "40")
OLD_RATES, NEW_RATES = (f"Grade,Leave days\nSenior,{days}\n" for days in (25, 28))
EDIT = "# Shop\n\nAsk the quartermaster before changing the refund rules.\n"


@contextmanager
def served_from(repository):
    """Git takes URL to mean this folder, so the source's address holds no path and reaches no network."""
    rewrite = {"COUNT": "1", "KEY_0": f"url.{repository.as_uri()}.insteadOf", "VALUE_0": URL}
    with patch.dict(os.environ, {f"GIT_CONFIG_{name}": value for name, value in rewrite.items()}):
        yield


def fill(home, scratch):
    repo = Repository.create(scratch / "shop")
    cited_commit = repo.commit({"README.md": THIRTY, "cart.py": "MAX_ITEMS = 25\n"})
    home.mkdir(mode=0o700, exist_ok=True)
    (home / "settings.toml").write_text("sync_minutes = 7\n")
    with served_from(repo.path), quoth.open(home) as q, ModelServer() as model:
        model.add_to(q, key=KEY, context_window=8000, input_price="2", output_price="8")
        q.add(URL, embed=False)
        with Server(q) as server:
            owner = server.owner
            operator(server, "Olga").post(f"/admin{owner.organisation}/credits", credits="100")
            member = server.browser()
            invitation = secret_of(owner.post("invitations", email="mia@example.com")["url"])
            member.enter("/invitation/accept", token=invitation, name="Mia", password=PASSWORD)
            uploads = owner.source(owner.knowledge_base(name="Team"), {"rates.csv": OLD_RATES}, name="rates")
            model.script(read("rates.csv"), answer("Seniors get 25 days. [R1]"))
            turn = owner.ask("How much leave do seniors get?", scope={"sources": [uploads]})
            share = member.post("/shares/open", token=owner.share(turn))
            owner.put(
                f"turns/{turn['id']}/feedback", rating="problem", reasons=["incorrect"], comment="Too few."
            )
            owner.upload(uploads, {"rates.csv": NEW_RATES})

        talk = Talk(q, model)
        model.script(read("README.md"), answer("Thirty days. [R1]"))
        refunds = q.ask("How long do refunds take?", sources=["shop"])
        talk.id = refunds.conversation_id
        talk.fill()
        repo.write({"README.md": FORTY})
        repo.git("commit", "--all", "--amend", "--message", "Start again")
        q.sync("shop")
        q.memory.correct(q.memory.add("I work in Lisbon.").id, "I work in Porto.")
        [wiki] = q.wiki.build("shop")
        layout = q.ask("How is this repository laid out?", ["shop"], "quotes")
        q.wiki.edit(wiki.overview_id, EDIT, version=q.wiki.history(wiki.overview_id)[0].number)
        q.wiki.build()
        assert not model.errors
        return {
            "cited_commit": cited_commit,
            "git_citation": refunds.citations[0].id,
            "upload_citation": turn["citations"][0]["id"],
            "wiki_citation": layout.citations[0].id,
            "uploads": uploads,
            "member": member.id,
            "share": share["id"],
            "page": wiki.overview_id,
            "token": owner.token,
            "conversations": _transcripts(q),
            "usage": _usage(q),
        }


def check(q, facts, *, has_tokens=True):
    app = q.app
    assert app.settings.sync_minutes == 7
    assert q.read("shop", "README.md") == FORTY and "28" in q.read("rates", "rates.csv")
    assert [hit.path for hit in q.search("refunds delivery", sources=["shop"])][:1] == ["README.md"]
    assert [hit.path for hit in q.search("Senior", sources=["rates"], mode="exact")] == ["rates.csv"]

    commit, upload = q.show(facts["git_citation"]), q.show(facts["upload_citation"])
    assert (commit.revision, commit.changed) == (facts["cited_commit"], True) and "30 days" in commit.text
    assert "25" in upload.text and upload.changed
    with app.database.read() as db:
        shop = db.scalars(select(Source).filter_by(name="shop")).one()
        cited = answers.find_citation(db, q.actor, upload.id)
    store = app.storage.files_of(shop.id, shop.kind).git
    assert store.must("cat-file", "blob", f"{commit.revision}:README.md").output == THIRTY.encode()
    assert commit.revision not in store.refs("refs/heads/").values()
    blob = open_passage(app.database, app.trees, q.actor, cited).evidence.blob
    assert app.storage.files_of(facts["uploads"], "uploads").original(blob) == OLD_RATES.encode()
    [kept] = (app.home / "sources" / facts["uploads"] / "uploads").iterdir()
    assert kept.read_text() == NEW_RATES

    assert _transcripts(q) == facts["conversations"] and _usage(q) == facts["usage"]
    assert FORTY.splitlines()[-1] in [original.text for original in q.show(facts["wiki_citation"]).originals]
    assert "quartermaster" in q.wiki.read(facts["page"]).text
    assert facts["page"] in [hit.page.id for hit in q.wiki.search("quartermaster").hits]
    assert [fact.text for fact in q.memory.list()] == ["I work in Porto."]
    assert sign_in(app, SignIn(email="mia@example.com", password=PASSWORD), "")
    opened, _ = sharing.open_shared_evidence(app.database, app.trees, facts["member"], facts["share"], 1)
    assert opened.evidence.text == upload.text
    with app.database.write() as db:
        assert sharing.read_share(db, facts["member"], facts["share"]).text.startswith("Seniors get 25 days.")
        assert "They talked about the shop." in str(db.scalars(select(ConversationSummary.content)).one())
        assert (
            db.scalars(select(Memory.text).where(Memory.superseded_at.is_not(None))).one()
            == "I work in Lisbon."
        )
        assert app.vault.unseal(db.scalars(select(Model.sealed_key)).one()) == KEY
        assert db.execute(select(Operator.name, Operator.role).join(Passkey)).all() == [("Olga", "admin")]
        # It has expired by now in a stored folder, which only a server's upkeep would act on.
        held = select(Token.person_id, Token.scope).filter_by(hash=fingerprint(facts["token"]))
        assert db.execute(held).all() == ([(q.actor.person_id, "manage")] if has_tokens else [])
        account = db.scalars(select(CreditAccount)).one()
        assert account.reserved == 0 < account.settled == account.granted - account.balance


def _transcripts(q):
    with q.app.database.read() as db:
        return {
            conversation.id: [
                [turn.question[:60], turn.status, turn.text, turn.feedback and turn.feedback.comment]
                for turn in answers.load_answers(db, q.actor, conversation.id)
            ]
            for conversation in q.conversations()
        }


def _usage(q):
    used = q.usage()["scripted"]
    return [used.calls, used.input_tokens, used.output_tokens, used.cost]
