"""The state machine's rule for Git history, under whatever roles and groups its other rules have made."""

import json
import tempfile
from pathlib import Path

from sqlalchemy import delete

from quoth.knowledge.sources import management
from quoth.knowledge.sources.origins import find_origin
from quoth.platform.store.tables.sources import SourceGrant
from quoth.platform.store.tables.tenancy import KnowledgeBase
from tests.platform.access.oracle import Grant, Source
from tests.platform.access.steps import EITHER, PICKS, rule
from tests.support.model_server import answer, call, completion
from tests.support.repository import Repository
from tests.support.server import wait_for

# In a commit's message and in a file that is gone, so that only history holds it.
WORD = "bygoneword"
QUESTION = "When was notes.txt removed?"


def repeating_history(request):
    if "knowledge_history" not in json.dumps(request.body["tools"]):
        return answer("There is no history here.")
    if not request.results:
        diff = call("diff", root="r1", target="HEAD", path="notes.txt")
        blame = call("history", root="r1", path="kept.txt", lines="1")
        return completion(call("history", root="r1", path="notes.txt"), diff, blame)
    commits, hunks, blamed = request.results
    [run] = blamed["runs"]
    message, hunk = commits["commits"][0], hunks["hunks"][0]
    return answer(
        f"{message['message']} [{message['evidence']}]",
        f"{WORD} went [{hunk['evidence']}]",
        f"{run['message']} [{run['evidence']}]",
    )


class HistoryRules:
    has_asked_about_history = False

    @rule(
        when=lambda self: not self.has_asked_about_history,
        which=PICKS,
        who=PICKS,
        whom=PICKS,
        through_group=EITHER,
    )
    def ask_about_history(self, which, who, whom, through_group):
        """A repository comes, one person is given it and loses it, and it goes again."""
        members = [person for person in self.people if person.id in self.oracle.members]
        person, reader = members[who % len(members)], members[whom % len(members)]
        self.has_asked_about_history, fallback = True, self.model.fallback
        self.model.fallback = repeating_history
        with tempfile.TemporaryDirectory() as folder:
            source = self._repository(Path(folder, "old"), self.oracle.bases[which % 2], person)
        if self.oracle.may_read(person.id, source):
            turn = person.ask(QUESTION, model="scripted", scope={"sources": [source.id]})
            share = reader.post("/shares/open", token=person.share(turn))["id"]
            self._check_history(person, reader, source, turn, share)
            self._leave_to(source, {self.group} if through_group else set())
            self._check_history(person, reader, source, turn, share)
        with self.server.app.database.write() as db:
            management.delete_source(db, source.id)
        self.model.fallback = fallback

    def _repository(self, path, base, person):
        repo, app = Repository.create(path), self.server.app
        files = {"notes.txt": f"{WORD}\n", "kept.txt": "Nothing to see.\n", "CODEOWNERS": "* @keepers\n"}
        repo.commit(files, f"Add {WORD}")
        repo.git("tag", "old")
        repo.commit({"notes.txt": None}, f"Drop {WORD}")
        with app.database.write() as db:
            row, origin = db.get_one(KnowledgeBase, base.id), find_origin(str(path), app.home, "")
            added = management.register(db, app.vault, person.actor, row, origin, management.Options())
        source = Source(added.id, base, {})
        self._leave_to(source, {person.id})

        def is_read():
            with app.database.read() as db:
                return db.get_one(type(added), source.id).file_count

        wait_for(is_read)
        return source

    def _leave_to(self, source, readers):
        source.grants = dict.fromkeys(readers, Grant("read"))
        with self.server.app.database.write() as db:
            db.execute(delete(SourceGrant).filter_by(source_id=source.id))
            for holder in readers:
                kind = "group_id" if holder == self.group else "person_id"
                db.add(SourceGrant(source_id=source.id, **{kind: holder}))

    def _check_routes(self, person, source):
        """Whoever may not read the source gets nothing from any of them."""

        def get(route, **params):
            return person.request("GET", f"sources/{source.id}/{route}", params=params)

        at_tag = {"query": WORD, "mode": "exact", "revision": "old"}
        replies = [
            (get("blame", path="kept.txt"), WORD),
            (get("owners", path="kept.txt"), "@keepers"),
            (get("log"), WORD),
            (get("diff", base="old", target="HEAD"), WORD),
            (person.request("POST", "search", at_tag), WORD),
            (person.request("POST", "search", at_tag | {"sources": [source.id]}), WORD),
        ]
        may_read = self.oracle.may_read(person.id, source)
        for reply, word in replies:
            assert (reply.is_success, word in reply.text) == (may_read, may_read), reply.url

    def _check_history(self, person, reader, source, turn, share):
        is_direct = self.oracle.may_read(person.id, source)
        listed = person.get(f"turns/{turn['id']}")["citations"]
        assert [citation["kind"] for citation in listed] == ["commit", "diff", "commit"] * is_direct
        for asker in (person, reader):
            self._check_routes(asker, source)
        reads_too = self.oracle.may_read(reader.id, source)
        is_shared = not self.oracle.is_denied(reader.id, source.base)
        for citation in turn["citations"]:
            assert (WORD in json.dumps(person.get(f"citations/{citation['id']}"))) == is_direct
            # History takes direct access, so the share closes when its sharer loses that.
            shared = reader.request("GET", f"/shares/{share}/evidence/{citation['marker']}")
            assert (shared.is_success, WORD in shared.text) == (is_direct, is_direct and is_shared)
            if is_direct:
                assert shared.json()["mode"] == (
                    "source" if reads_too else "evidence" if is_shared else "unavailable"
                )
        if self.oracle.may_ask(person.id, source):
            self.model.requests.clear()
            assert person.follow_up(turn, "And why?")["status"] == "completed"
            # The first request holds the earlier answer, unless that is withheld.
            assert (WORD in self.model.requests[0].text) == is_direct
            quoted = person.ask(QUESTION, model="quotes", scope={"sources": [source.id]})
            assert (WORD in quoted["text"]) == is_direct
            self.seen["history" if is_direct else "history withheld"] += 1
