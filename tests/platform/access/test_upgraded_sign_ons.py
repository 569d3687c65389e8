"""What 0.1.0 stored of sign-ons starts to lapse at the upgrade, and nothing else does."""

import os
from contextlib import closing
from datetime import UTC, datetime

from sqlalchemy import MetaData, insert, select

from quoth.platform.store.database import Database
from quoth.platform.store.schema import upgrade
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.identity import SignOn
from quoth.platform.store.tables.tenancy import GroupMember


def test_only_sign_ons_and_their_mapped_places_get_two_weeks(home):
    home.mkdir(exist_ok=True)
    with closing(Database(home, os.environ.get("QUOTH_DATABASE_URL"))) as database:
        with database.altering() as connection:
            upgrade(connection, "0002")
            (schema := MetaData()).reflect(connection)

            def add(table, **row):
                connection.execute(insert(schema.tables[table]), row)

            add("organisations", id="org", name="")
            add("workspaces", id="work", organisation_id="org", name="")
            for group, mapped_as in (("mapped", "Mapped"), ("plain", None)):
                add("groups", id=group, workspace_id="work", name=group, mapped_as=mapped_as)
            for person in ("owner", "signer", "invited"):
                add("people", id=person, name=person, active=True, created_at=datetime.now(UTC))
            for person in ("owner", "signer"):
                add("sign_ons", issuer="", subject=person, person_id=person)
            for group, person in (("mapped", "signer"), ("mapped", "invited"), ("plain", "signer")):
                add("group_members", group_id=group, person_id=person)
            add("installation", id=1, owner_id="owner", workspace_id="work")
        with database.altering() as connection:
            upgrade(connection, "head")

        with database.read() as db:
            [sign_on] = db.scalars(select(SignOn).where(SignOn.lapses_at > now()))
            [place] = db.scalars(select(GroupMember).where(GroupMember.lapses_at > now()))
            assert (sign_on.person_id, place.person_id, place.group_id) == ("signer", "signer", "mapped")
            assert (sign_on.lapses_at - now()).days == (place.lapses_at - now()).days == 13
