"""Single sign-on's part in the permission state machine: the provider's word moves someone in and out of a group."""

import re
from datetime import timedelta

from quoth.platform.access import sign_on
from quoth.platform.identity import accounts, tokens
from quoth.platform.identity.claims import Identity
from quoth.platform.identity.secrets import derived
from quoth.platform.store.tables.identity import SignOn
from quoth.platform.store.tables.tenancy import Person, Workspace
from tests.platform.access.steps import EITHER, PICKS, invariant, rule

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
