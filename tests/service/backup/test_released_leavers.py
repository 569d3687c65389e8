"""What becomes of the share links and the removed people that 0.1.0 stored."""

import json
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select

import quoth
from quoth.platform.store.tables.conversations import Attempt
from quoth.platform.store.tables.identity import Removal, Token
from quoth.platform.store.tables.sharing import Share, ShareRecipient
from tests.service.backup.conftest import RELEASES, Release


@pytest.mark.only_sqlite
@pytest.mark.parametrize("shared_by_leaver", [False, True])
def test_links_are_kept_for_their_organisation_and_leavers_are_shut_out(home, shared_by_leaver):
    [release] = [Release(folder) for folder in RELEASES if folder.name == "0.1.0"]
    member = release.facts["member"]
    with closing(sqlite3.connect(release.unpack(home) / "quoth.db")) as old, old:
        [(organisation,)] = old.execute("SELECT id FROM organisations")
        old.executescript(f"""
            CREATE TEMP TABLE retried AS SELECT * FROM attempts WHERE turn_id IN (SELECT turn_id FROM shares);
            UPDATE retried SET id = 'att_later', number = 2, created_at = '2999-01-01 00:00:00.000000';
            INSERT INTO attempts SELECT * FROM retried;
            DELETE FROM workspace_members WHERE person_id = '{member}';
            DELETE FROM organisation_members WHERE person_id = '{member}';
            UPDATE tokens SET person_id = '{member}';
            INSERT INTO audit_events (id, organisation_id, action, detail, created_at) VALUES
                ('aud_1', '{organisation}', 'organisation_role', '{json.dumps({"person": member, "role": None})}',
                '2026-01-01 00:00:00.000000');
        """)
        if shared_by_leaver:
            old.execute("UPDATE conversations SET owner_id = ?", [member])

    with quoth.open(home) as q, q.app.database.read() as db:
        shares = db.execute(
            select(Share.audience, Attempt.number).join(Attempt, Attempt.id == Share.attempt_id)
        ).all()
        assert shares == ([] if shared_by_leaver else [("organisation", 1)])
        assert len(db.scalars(select(ShareRecipient)).all()) == len(shares)
        assert db.execute(select(Removal.person_id, Removal.organisation_id)).all() == [
            (member, organisation)
        ]
        assert db.scalars(select(Token)).all() == []
