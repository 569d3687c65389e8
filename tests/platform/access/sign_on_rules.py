"""Sign-ons and tokens in the permission state machine: mapped groups, lapsing, scopes and expiry."""

import re
from datetime import timedelta

from sqlalchemy import update

from quoth.platform.access import sign_on
from quoth.platform.identity import accounts, tokens
from quoth.platform.identity.claims import Identity
from quoth.platform.identity.secrets import derived, fingerprint
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import SignOn, Token
from quoth.platform.store.tables.tenancy import GroupMember, Person, Workspace
from tests.platform.access.steps import EITHER, PICKS, check_invariants, invariant, rule

ISSUER = "https://login.example.com"


class SignOnRules:
    def __init__(self):
        super().__init__()
        # The latest person to sign on, with the cookie that it gave them.
        self.signed_on = None

    @rule(who=PICKS, in_group=EITHER)
    def sign_on(self, who, in_group):
        """From the verified claims on, as a server has one sign-on workspace and each run makes its own."""
        person = self.people[who % len(self.people)]
        with self.server.app.database.write() as db:
            groups = frozenset(["staff"] if in_group else ["Group"])
            identity = Identity(ISSUER, person.id, db.get_one(Person, person.id).email, "", groups)
            connecting = None
            if db.get(SignOn, (ISSUER, person.id)) is None:
                connecting = tokens.find_holder(db, "cookie", accounts.start_session(db, person.id))
            workspace = db.get_one(Workspace, person.actor.workspace_id)
            self.signed_on = (
                person,
                sign_on.admit(db, identity, workspace, {"staff": "Group"}, connecting, timedelta(days=1)),
            )
        if person.id in self.oracle.members:
            group = self.oracle.groups[self.group]
            (group.add if in_group else group.discard)(person.id)
        [listed] = self.admin.get("groups")
        assert set(listed["member_ids"]) == self.oracle.groups[self.group]
        self.seen["signed on"] += 1

    def _end_now(self, column, **which):
        with self.server.app.database.write() as db:
            db.execute(update(column.class_).filter_by(**which).values({column: now()}))

    @rule(who=PICKS)
    def lapse_and_renew(self, who):
        """The group lapses first, since nothing can be seen through a token once that has lapsed too."""
        oracle, person = self.oracle, self.people[who % len(self.people)]
        self.sign_on(who, in_group=True)
        before = oracle.words(person.id, oracle.may_read)
        self._end_now(GroupMember.lapses_at, person_id=person.id)
        oracle.lapsed.add(person.id)
        check_invariants(self)
        self.seen["lapsed" if oracle.words(person.id, oracle.may_read) == before else "lost by lapsing"] += 1
        self._end_now(SignOn.lapses_at, person_id=person.id)
        assert person.refusal("GET", "sources") == (401, "sign_on_lapsed")
        self.sign_on(who, in_group=True)
        oracle.lapsed.clear()

    @rule(who=PICKS, which=PICKS, scope=["read", "ask", "manage"], is_live=[True, True, False])
    def use_another_token(self, who, which, scope, is_live):
        oracle, person = self.oracle, self.people[who % len(self.people)]
        client, source = self.server.client(person.actor, scope), oracle.sources[which % len(oracle.sources)]
        if not is_live:
            self._end_now(Token.expires_at, hash=fingerprint(client.token))
        reads, asks, manages = (oracle.token_may(scope, is_live, act) for act in ("read", "ask", "manage"))

        found = client.request("POST", "search", {"query": "plantedword", "mode": "exact"})
        assert set(re.findall(r"plantedword\d+x", found.text)) == (
            oracle.words(person.id, oracle.may_read) if reads else set()
        )
        asked = client.request("POST", "conversations", {"question": "What is the code?", "model": "quotes"})
        assert asked.is_success == (asks and bool(oracle.words(person.id, oracle.may_ask))), asked.text
        if asked.is_success:
            client.finished(asked.json())
        changed = client.request("PATCH", f"sources/{source.id}", {})
        assert changed.is_success == (manages and oracle.may_edit(person.id, source)), changed.text
        self.seen["token used" if is_live else "token expired"] += 1

    @invariant
    def a_sign_on_cookie_agrees_with_the_oracle(self):
        if self.signed_on is None:
            return
        person, cookie = self.signed_on
        headers = {"Authorization": "", "Cookie": f"quoth={cookie}", "X-CSRF-Token": derived(cookie, "csrf")}
        found = person.request("POST", "search", {"query": "plantedword", "mode": "exact"}, headers=headers)
        assert found.status_code not in (401, 403)
        assert set(re.findall(r"plantedword\d+x", found.text)) == self.oracle.words(
            person.id, self.oracle.may_read
        )
