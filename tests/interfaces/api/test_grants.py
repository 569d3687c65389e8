"""Who can do what with a source, as an admin goes about it."""

import json
from dataclasses import asdict
from datetime import timedelta

from quoth.platform.access.standing import standings
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.tenancy import GroupMember, Person
from tests.support.server import wait_for
from tests.support.statements import counting

SWITCH = "allow_knowledge_qa_without_source_access"
QUESTION = "When does the library close?"
HOURS = {"hours.txt": "The library closes at nine.\n"}


def rights(person):
    return {source["name"]: source["rights"] for source in person.get("sources")}


def test_an_admin_reaches_asking_without_browsing_and_is_told_what_stays_open(server):
    owner, viewer, chosen = server.owner, server.member("Viewer"), server.member("Chosen")
    base = owner.knowledge_base()
    at = f"knowledge-bases/{base}"
    book = owner.source(base, HOURS, name="book")
    pay = owner.source(base, name="pay", readers=[{"kind": "person", "id": chosen.id}])
    # These two are taken from the knowledge base's people later, and one of them is left to a named reader.
    notes, plans = owner.source(base, name="notes"), owner.source(base, name="plans")
    for source in notes, plans:
        owner.delete(f"sources/{source}/readers/knowledge_base/{base}")
    owner.call("PUT", f"sources/{plans}/readers/person/{chosen.id}")

    def told(*fields):
        return {each["name"]: tuple(each[field] for field in fields) for each in owner.get(f"{at}/access")}

    assert told("everyone", "readers", "open_to_questions", "would_gain") == {
        "book": ("read", 3, True, 0),
        "notes": (None, 0, True, 3),
        "pay": (None, 2, False, 1),
        "plans": (None, 1, False, 2),
    }
    owner.patch(at, **{SWITCH: True})
    owner.post(f"{at}/end-browsing")
    owner.source(base, name="later")
    # Losing its last reader does not open it.
    owner.delete(f"sources/{plans}/readers/person/{chosen.id}")

    assert rights(viewer) == {"book": ["ask"], "later": ["ask"], "notes": ["ask"]}
    assert told("readers", "askers")["book"] == told("readers", "askers")["later"] == (1, 2)
    assert viewer.found("library") == [] and owner.found("library") == ["hours.txt"]
    for route in "tree", "file", "original":
        refused = viewer.refusal("GET", f"sources/{book}/{route}", params={"path": "hours.txt"})
        assert refused == (403, "forbidden")
    assert viewer.cited(viewer.ask(QUESTION))["mode"] == "evidence"

    owner.put(f"sources/{pay}/open-to-questions", open=True)
    people = owner.get(f"sources/{pay}/people")
    assert {
        each["person_id"]: (each["level"], len(each["grants"]), each["by_switch"]) for each in people
    } == {
        owner.id: ("read", 1, True),
        chosen.id: ("read", 1, True),
        viewer.id: ("ask", 0, True),
    }

    owner.put(f"{at}/roles/person/{viewer.id}", role="editor")
    assert viewer.refusal("DELETE", f"sources/{book}") == (403, "forbidden")
    assert viewer.refusal("PUT", f"sources/{pay}/open-to-questions", {"open": False}) == (403, "forbidden")
    assert owner.refusal("PUT", f"sources/{pay}/readers/person/{viewer.id}", {"level": "all"})[0] == 422


def test_a_personal_source_is_granted_alone(server):
    admin, ann, bob = server.owner, server.member("Ann"), server.member("Bob")
    [own] = [base["id"] for base in ann.get("knowledge-bases") if base["personal"]]
    budget = "# Apollo plan\n\nThe Apollo project budget is ${}.\n"
    given = ann.source(own, HOURS | {"plan.md": budget.format("100,000")}, name="given")
    kept = ann.source(own, {"diary.md": budget.format("777,000")}, name="kept")
    ann.post("memories", text="The Apollo project budget worries me.")
    for source in given, kept:
        ann.post(f"sources/{source}/wiki")
    wait_for(lambda: [wiki["disputed"] for wiki in ann.get("wikis") if wiki["state"] == "ready"] == [1, 1])

    ann.put(f"sources/{given}/readers/person/{bob.id}", level="ask")
    assert rights(bob) == {"given": ["ask"]} and bob.found("library") == []
    assert bob.cited(bob.ask(QUESTION))["mode"] == "evidence"

    ann.put(f"sources/{given}/readers/person/{bob.id}")
    assert "nine" in json.dumps(bob.get(f"sources/{given}/file", path="hours.txt"))
    query = "Apollo project budget"
    found = [
        bob.post("search", query=query),
        bob.post("wiki/search", query=query),
        bob.post("knowledge/search", query=query, scope="team"),
        bob.post("knowledge/search", query=query),
        bob.ask(f"What is the {query}?"),
    ]
    assert all("100,000" in json.dumps(each) for each in found)
    learnt = json.dumps([*found, bob.get("wikis"), bob.get("sources"), bob.get("knowledge-bases")])
    assert not [secret for secret in ("777,000", "diary", "worries", kept) if secret in learnt]
    assert bob.refusal("GET", f"knowledge-bases/{own}/model-limit") == (404, "not_found")
    assert bob.refusal("PUT", f"sources/{given}/readers/person/{admin.id}") == (403, "forbidden")

    # The admin learns nothing of it, not even through the colleague who can read it.
    private = admin.source(admin.knowledge_base(private=True))
    admin.put(f"sources/{private}/readers/person/{bob.id}")
    [told] = admin.get(f"members/{bob.id}/access")
    assert (told["source_id"], told["level"], told["obstacle"]) == (private, None, "no_role")
    assert ann.refusal("GET", f"members/{bob.id}/access") == (403, "forbidden")

    ann.delete(f"sources/{given}/readers/person/{bob.id}")
    assert rights(bob) == {}


def test_uncommitted_changes_reach_a_colleague_only_with_their_authors_consent(server, q, repo):
    repo.commit(HOURS)
    (repo.path / "hours.txt").write_text("The library closes at midnight.\n")
    source, bob = q.add(repo.path).id, server.member("Bob")
    grant = f"sources/{source}/readers/person/{bob.id}"

    assert server.owner.refusal("PUT", grant) == (409, "conflict") and bob.found("midnight") == []
    server.owner.put(grant, include_uncommitted=True)
    assert bob.found("midnight") == ["hours.txt"]

    # Having agreed once, they are not asked again when they give a knowledge base less.
    team, ann = server.owner.knowledge_base(), server.member("Ann")
    server.owner.put(f"sources/{source}/shared-into/{team}", include_uncommitted=True)
    server.owner.put(f"sources/{source}/readers/knowledge_base/{team}", level="ask")
    assert list(rights(ann).values()) == [["ask"]]


def test_the_lists_agree_with_each_persons_own_standing_and_cost_no_more_for_a_crowd(server):
    owner = server.owner
    names = "Plain", "Gone", "Blocked", "Editor", "Named", "Grouped", "Lapsed", "Invited"
    _, gone, blocked, editor, named, grouped, lapsed, invited = people = [*map(server.member, names)]
    people += [owner, server.member("Admin", role="admin")]
    base, other = owner.knowledge_base(), owner.knowledge_base(private=True)
    source, group = owner.source(base), owner.post("groups", name="Readers")["id"]
    owner.post(f"knowledge-bases/{base}/end-browsing")
    owner.put(f"sources/{source}/shared-into/{other}")
    owner.put(f"sources/{source}/readers/person/{named.id}")
    owner.put(f"sources/{source}/readers/group/{group}")
    for where, person, role in (base, blocked, "none"), (base, editor, "manager"), (other, invited, "viewer"):
        owner.put(f"knowledge-bases/{where}/roles/person/{person.id}", role=role)
    with server.app.database.write() as db:
        db.get_one(Person, gone.id).active = False
        db.add(GroupMember(group_id=group, person_id=grouped.id))
        db.add(GroupMember(group_id=group, person_id=lapsed.id, lapses_at=now() - timedelta(days=1)))

    def listed():
        with counting(server.app.database) as statements:
            told = owner.get(f"sources/{source}/people")
            [reach] = owner.get(f"knowledge-bases/{base}/access")
        return {each["person_id"]: each for each in told}, reach, len(statements)

    told, reach, queries = listed()
    with server.app.database.read() as db:
        each_alone = [standings(db, person.actor, [source])[0] for person in people]
    assert told == {each.person_id: asdict(each) for each in each_alone if each.level}
    assert (reach["readers"], reach["askers"]) == (4, 4)

    for number in range(20):
        server.member(f"Crowd{number}")
    told, reach, crowded_queries = listed()
    assert (len(told), reach["askers"]) == (28, 24) and crowded_queries <= queries
