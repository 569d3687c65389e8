"""SCIM, in the forms that Entra, Okta and Authentik send, and under an independent tester."""

import httpx2
import pytest

from tests.support.scim import GROUP, USER, Scim, patch, user

ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"
OFF = {"op": "replace", "value": {"active": False}}


def member(admin, person_id):
    found = [each for each in admin.get(f"{admin.organisation}/members") if each["id"] == person_id]
    return found and (found[0]["name"], found[0]["email"], found[0]["active"])


def groups(admin):
    return {group["name"]: set(group["member_ids"]) for group in admin.get("groups")}


def test_entra_okta_and_authentik_keep_people_and_groups_current(server):
    scim = Scim(server, server.owner)
    for journey in (as_entra, as_okta, as_authentik):
        journey(server, scim)
    status = server.owner.get(f"{server.owner.organisation}/directory")
    assert (status["people"], status["groups"], status["has_token"]) == (4, 2, True)


def as_entra(server, scim):
    owner = server.owner
    assert scim.find("Users", 'userName eq "7c1f6e0a-never-there"') == []
    ada = scim.add_user(
        "Ada@corp.onmicrosoft.com",
        schemas=[USER, ENTERPRISE],
        externalId="Ada",
        active=True,
        meta={"resourceType": "User"},
        name={"givenName": "Ada", "familyName": "Byron"},
        roles=[],
        **{ENTERPRISE: {"department": "Engines"}},
    )
    assert member(owner, ada) == ("Ada Byron", "ada@corp.onmicrosoft.com", True)
    scim.patch(
        f"Users/{ada}",
        {"op": "Add", "path": 'emails[type eq "work"].value', "value": "Ada@example.com"},
        {"op": "Replace", "path": "name.familyName", "value": "King"},
        {"op": "Add", "path": f"{ENTERPRISE}:manager", "value": "someone"},
        {"op": "Add", "path": 'phoneNumbers[type eq "mobile"].value', "value": "555"},
        {"op": "replace", "value": {"name.givenName": "Augusta", f"{ENTERPRISE}:employeeNumber": "1"}},
    )
    assert member(owner, ada) == ("Augusta King", "ada@example.com", True)
    for wanted in (
        'userName eq "ADA@corp.onmicrosoft.com"',
        'externalId eq "Ada"',
        'emails[type eq "work"].value eq "ada@example.com"',
    ):
        assert scim.find("Users", wanted) == [ada], wanted

    sent = {"schemas": [GROUP, "http://schemas.microsoft.com/2006/11/ResourceManagement/ADSCIM/2.0/Group"]}
    group = scim.call(
        "POST",
        "Groups",
        sent | {"displayName": "Engines", "externalId": "e", "meta": {"resourceType": "Group"}},
    )["id"]
    bo = scim.add_user("bo@example.com")
    scim.patch(
        f"Groups/{group}",
        {"op": "Add", "path": "members", "value": [{"$ref": None, "value": each} for each in (ada, bo)]},
    )
    scim.patch(f"Groups/{group}", {"op": "Remove", "path": "members", "value": [{"$ref": None, "value": bo}]})
    assert groups(owner)["Engines"] == {ada}
    assert scim.find("Groups", 'displayName eq "Engines"', excludedAttributes="members") == [group]
    assert scim.find("Groups", f'id eq "{group}" and members[value eq "{ada}"]') == [group]
    assert scim.find("Groups", f'id eq "{group}" and members eq "{bo}"') == []

    assert (
        scim.patch(f"Users/{ada}", {"op": "Replace", "path": "active", "value": "False"})["active"] is False
    )
    assert member(owner, ada)[2] is False and scim.find("Users", "active eq false") == [ada]
    scim.patch(f"Users/{ada}", {"op": "Replace", "path": "active", "value": "True"})
    assert member(owner, ada)[2] is True
    scim.call("DELETE", f"Users/{ada}")
    assert scim.refusal("GET", f"Users/{ada}") == 404
    assert member(owner, ada)[2] is False and groups(owner)["Engines"] == set()
    # A newcomer who is given her address does not get her account. She does, if she returns.
    assert scim.refusal("POST", "Users", user("ada@example.com", externalId="Another")) == 409
    assert scim.add_user("ada@example.com", externalId="Ada") == ada and member(owner, ada)[2] is True
    scim.call("DELETE", f"Groups/{group}")
    assert groups(owner) == {}


def as_okta(server, scim):
    owner, cy = server.owner, server.member("Cy")
    emails = [{"primary": True, "value": "cy@example.com", "type": "work", "display": "cy@example.com"}]
    assert cy.id == scim.add_user(
        "cy@corp.local", emails=emails, displayName="Cy Young", groups=[], password="a placeholder"
    )
    assert (
        server.browser().refusal(
            "POST", "/sign-in", {"email": "cy@example.com", "password": "a placeholder"}
        )[0]
        == 401
    )
    pages = [scim.call("GET", "Users", startIndex=start, count=2) for start in (1, 3, 5)]
    assert [(page["totalResults"], len(page["Resources"])) for page in pages] == [(3, 2), (3, 1), (3, 0)]
    assert pages[1]["Resources"][0]["id"] == cy.id

    # A group that was made in Quoth keeps its grants, and the members whom the directory does not know.
    group = owner.post("groups", name="Staff")["id"]
    owner.put(f"groups/{group}/members/{owner.id}")
    assert scim.add_group("Staff") == group
    scim.patch(f"Groups/{group}", {"op": "replace", "value": {"id": group, "displayName": "All staff"}})
    scim.patch(
        f"Groups/{group}",
        {"op": "replace", "path": "members", "value": [{"value": cy.id, "display": "cy"}, {"value": "gone"}]},
    )
    assert groups(owner)["All staff"] == {owner.id, cy.id}
    scim.patch(f"Groups/{group}", {"op": "remove", "path": f'members[value eq "{cy.id}"]'})
    assert groups(owner)["All staff"] == {owner.id}

    # Not even a clash of addresses keeps a leaver in.
    whole = scim.call("GET", f"Users/{cy.id}") | {"emails": [{"value": "bo@example.com"}]}
    assert scim.refusal("PUT", f"Users/{cy.id}", whole) == 409 and cy.get("/me")["name"] == "Cy Young"
    scim.call("PUT", f"Users/{cy.id}", whole | {"active": False})
    assert cy.refusal("GET", "/me")[0] == 401


def as_authentik(server, scim):
    config = scim.call("GET", "ServiceProviderConfig")
    assert config["patch"]["supported"] and config["filter"]["supported"]
    robot = scim.add_user(
        "ak-outpost", externalId="9f", name={"formatted": "", "givenName": ""}, displayName="", emails=[]
    )
    assert member(server.owner, robot) == ("ak-outpost", None, True)
    assert scim.refusal("POST", "Users", user("AK-outpost")) == 409
    group = scim.call("POST", "Groups", {"schemas": [GROUP], "displayName": "Ops", "externalId": "1"})["id"]
    # It adds nobody to a group that leaves its empty list out.
    assert scim.call("GET", f"Groups/{group}")["members"] == []
    scim.patch(f"Groups/{group}", {"op": "add", "path": "members", "value": [{"value": robot}]})
    scim.patch(
        f"Groups/{group}",
        {
            "op": "replace",
            "value": {"schemas": [GROUP], "id": group, "displayName": "SRE", "externalId": "1"},
        },
    )
    assert groups(server.owner)["SRE"] == {robot}


def test_a_directory_reaches_no_account_of_another_organisation(server):
    owner, tenant = server.owner, server.tenant("Tenant")
    ours, theirs = Scim(server, owner), Scim(server, tenant)
    ada, bo = server.member("Ada"), server.member("Bo")
    ours.add_user("ada@example.com")
    group = ours.add_group("Staff", ada.id)

    assert theirs.refusal("POST", "Users", user("ada@example.com")) == 409
    assert theirs.call("GET", "")["totalResults"] == 0
    for path in (f"Users/{ada.id}", f"Groups/{group}"):
        for method, body in (("GET", None), ("PATCH", patch(OFF)), ("DELETE", None)):
            assert theirs.refusal(method, path, body) == 404
    newcomer = theirs.add_user("new@example.com")
    assert theirs.refusal("PUT", f"Users/{newcomer}", user("bo@example.com")) == 409
    theirs.add_group("Staff", ada.id, newcomer)
    assert (groups(owner), groups(tenant)) == ({"Staff": {ada.id}}, {"Staff": {newcomer}})

    # Of someone who is in both, each directory has only its own membership.
    bo.post(
        "/invitation/accept",
        token=tenant.post("invitations", email="bo@example.com")["url"].partition("#")[2],
    )
    assert theirs.add_user("bo@example.com") == bo.id
    theirs.call("PUT", f"Users/{bo.id}", user("mine@example.com", displayName="Mine"))
    theirs.patch(f"Users/{bo.id}", OFF)
    assert member(owner, bo.id) == ("Bo", "bo@example.com", True) and not member(tenant, bo.id)
    assert (
        theirs.refusal("PATCH", f"Users/{bo.id}", patch({"op": "replace", "value": {"active": True}})) == 404
    )
    assert [each["id"] for each in bo.get("/me")["organisations"]] == [owner.actor.organisation_id]

    for body in (
        user("a\0"),
        user(" "),
        user("a" * 500),
        user("a", active="perhaps"),
        {"schemas": [USER]},
        [],
    ):
        assert ours.refusal("POST", "Users", body) == 400, body
    for wanted in ("userName eq", "(" * 3000 + "active pr" + ")" * 3000):
        assert ours.refusal("GET", "Users", filter=wanted) == 400
    assert ours.find("Users", r'userName eq "\u0000"') == []

    # Its token opens nothing else, no other opens it, and no token can make one.
    assert owner.request("GET", "/me", headers={"Authorization": f"Bearer {ours.token}"}).status_code == 401
    assert owner.http.get(f"{ours.url}/Users").status_code == 401
    wanted = f"workspaces/{owner.actor.workspace_id}/directory-token"
    assert owner.refusal("POST", f"{owner.organisation}/{wanted}")[0] == 403
    assert server.signed_in(tenant).refusal("POST", f"{tenant.organisation}/{wanted}")[0] == 404
    replaced = Scim(server, owner)
    assert ours.refusal("GET", "Users") == 401 and replaced.find("Users", "userName pr") == [ada.id]
    owner.delete(f"{owner.organisation}/directory")
    assert replaced.refusal("GET", "Users") == 401 and groups(owner) == {"Staff": {ada.id}}


@pytest.mark.long
@pytest.mark.only_sqlite
def test_the_conformance_tester_finds_only_what_is_meant(server):
    from scim2_client.engines.httpx2 import SyncSCIMClient
    from scim2_tester import Status, check_server

    scim = Scim(server, server.owner)
    with httpx2.Client(
        base_url=scim.url, headers={"Authorization": f"Bearer {scim.token}"}, trust_env=False, timeout=60
    ) as http:
        results = check_server(SyncSCIMClient(http), seed=1)

    faults = [
        (each.title, each.reason.split("'")[1])
        for each in results
        if each.status in (Status.ERROR, Status.CRITICAL)
    ]
    # On purpose: an account is always active or not, and the tester's members are users who do not exist.
    assert faults == [
        ("check_remove_attribute", "active"),
        ("check_add_attribute", "members"),
        ("check_replace_attribute", "members"),
    ]
    assert len(results) > 100
