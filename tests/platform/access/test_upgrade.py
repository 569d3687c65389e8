"""Access after an upgrade from 0.1.0, against that release's rules, on rows that it could have stored."""

import os
import random
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

from sqlalchemy import MetaData, insert

from quoth.platform.access.lookups import sources_for
from quoth.platform.access.predicate import Actor
from quoth.platform.store.database import Database
from quoth.platform.store.schema import migrate, upgrade

PEOPLE = ["admin", "ann", "bob", "cat"]
GROUP = {"ann", "cat"}
RANKS = {"viewer": 1, "editor": 2, "manager": 3}
COLUMNS = {"group": "group_id", **dict.fromkeys(PEOPLE, "person_id")}


def some(chance, items, share):
    return [item for item in items if chance.random() < share]


def installation(chance):
    """Knowledge bases and sources, by id."""
    bases = {f"own-{name}": {"owner": name, "private": True, "open": False, "roles": {}} for name in PEOPLE}
    for number in range(8):
        roles = {holder: chance.choice(["none", *RANKS]) for holder in some(chance, COLUMNS, 0.3)}
        bases[f"base-{number}"] = {
            "owner": None,
            "private": number < 4,
            "open": number % 2 == 1,
            "roles": roles,
        }
    sources = {}
    for number in range(200):
        base = chance.choice(list(bases))
        shares = some(chance, [other for other in bases if other != base], 0.08)
        grants = {*some(chance, COLUMNS, 0.2), *some(chance, [base, *shares], 0.5)}
        sources[f"source-{number}"] = {"base": base, "shares": shares, "grants": grants}
    return bases, sources


def store(connection, bases, sources):
    (schema := MetaData()).reflect(connection)
    when = {"created_at": datetime.now(UTC)}

    def add(table, **row):
        connection.execute(insert(schema.tables[table]), row)

    add("organisations", id="org", name="")
    add("workspaces", id="work", organisation_id="org", name="")
    add("groups", id="group", workspace_id="work", name="")
    for name in PEOPLE:
        add("people", id=name, name=name, active=True, **when)
        add("organisation_members", organisation_id="org", person_id=name, role="member")
        add(
            "workspace_members",
            workspace_id="work",
            person_id=name,
            role=name if name == "admin" else "member",
        )
    for name in GROUP:
        add("group_members", group_id="group", person_id=name)
    for key, base in bases.items():
        policy = {"private": base["private"], "allow_knowledge_qa_without_source_access": base["open"]}
        add("knowledge_bases", id=key, workspace_id="work", name=key, personal_to=base["owner"], **policy)
        for holder, role in base["roles"].items():
            add("role_grants", id=key + holder, knowledge_base_id=key, role=role, **{COLUMNS[holder]: holder})
    texts = {"name": "", "kind": "uploads", "location": "", "subfolder": "", "excludes": []}
    rest = {"is_hosted": True, "reads_uncommitted": False, "embed": False, "deletions": 0, "file_count": 0}
    for key, source in sources.items():
        add("sources", id=key, knowledge_base_id=source["base"], **texts, **rest, **when)
        for base in source["shares"]:
            add("source_shares", source_id=key, knowledge_base_id=base)
        for holder in source["grants"]:
            column = COLUMNS.get(holder, "knowledge_base_id")
            add("source_grants", id=key + holder, source_id=key, **{column: holder})


def rights_then(person, source, bases):
    """As the manual of 0.1.0 has it."""
    holders = {person, "group"} if person in GROUP else {person}

    def roles(key):
        return [role for holder, role in bases[key]["roles"].items() if holder in holders]

    def rank(key):
        by_default = 0 if bases[key]["private"] else 3 if person == "admin" else 1
        if bases[key]["owner"] == person:
            return 3
        return 0 if "none" in roles(key) else max([by_default, *(RANKS[role] for role in roles(key))])

    own, viewed = source["base"], set(filter(rank, bases))
    in_reach = viewed & {own, *source["shares"]} and "none" not in roles(own)
    granted = source["grants"] & (holders | viewed)
    rights = {
        "read": in_reach and granted,
        "ask": in_reach and (granted or bases[own]["open"]),
        "edit": rank(own) == 3 or (rank(own) == 2 and granted),
        "manage": rank(own) == 3,
    }
    return {right for right, is_held in rights.items() if is_held}


def test_everyone_keeps_their_access_but_for_sources_with_named_readers(home, database_kind):
    bases, sources = installation(random.Random(1))
    home.mkdir()
    now, seen = {(person, key): set() for person in PEOPLE for key in sources}, Counter()
    with closing(Database(home, os.environ.get("QUOTH_DATABASE_URL"))) as database:
        with database.altering() as connection:
            upgrade(connection, "0002")
            store(connection, bases, sources)
        migrate(database, home)
        with database.read() as db:
            for person in PEOPLE:
                for right in ("read", "ask", "edit", "manage"):
                    for source in sources_for(db, Actor(person, "work", "org"), right):
                        now[person, source.id].add(right)

    for (person, key), rights in now.items():
        source = sources[key]
        expected = rights_then(person, source, bases)
        is_for_named_readers = source["grants"] & COLUMNS.keys() and source["base"] not in source["grants"]
        if "ask" in expected and "read" not in expected:
            seen["closed" if is_for_named_readers else "still open"] += 1
            expected -= {"ask"} if is_for_named_readers else set()
        if bases[source["base"]]["owner"] not in (None, person) and person in source["grants"]:
            seen["granted and shared" if expected else "dormant"] += 1
        assert rights == expected, (person, source)
    assert seen.keys() == {"closed", "still open", "granted and shared", "dormant"}
