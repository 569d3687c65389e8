"""Checks that walk the application's own routes, so that a new route is covered without a word here.

A new kind of id needs an entry in `belongings`, and a body that no default satisfies needs one in BODIES.
"""

import re
import socket
from collections import Counter
from functools import partial
from itertools import count

import pytest
import schemathesis
from fastapi.routing import iter_route_contexts
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from quoth.knowledge.guide.pages import shipped_guide
from tests.support.model_server import answer, call, completion, read
from tests.support.server import wait_for

PREFIX = "/api/v1"
# These routes take no member's credential. test_console.py walks them as each kind of operator.
CONSOLE = f"{PREFIX}/admin"
# Each of these needs a secret of its own, or shows nothing.
OPEN = {
    "/healthz",
    "/readyz",
    *(f"{PREFIX}/{path}" for path in ("openapi.json", "sign-in", "webhooks/{source_id}")),
    *(f"{PREFIX}/{path}" for path in ("password-link/inspect", "password-link/use")),
    *(f"{PREFIX}/{path}" for path in ("invitation/inspect", "invitation/accept")),
    *(f"{PREFIX}/sign-on{path}" for path in ("", "/start", "/finish")),
    *(f"{CONSOLE}/{path}" for path in ("door", "invitation/inspect")),
    *(f"{CONSOLE}/{what}/{step}" for what in ("registration", "sign-in") for step in ("start", "finish")),
}
_HASH = shipped_guide().pages["how-to.md"].sha256[:16]
GUIDE_PAGE = f"guide:guide:{_HASH}:{_HASH}:1-1:how-to.md"
BODIES = {
    "add_source": {"kind": "uploads"},
    "invite": {"email": "new@example.com"},
    "start_conversation": {"question": "Why?", "model": "quotes"},
    "set_monthly_limit": {"credits": "5"},
    "start_wiki_run": {"model": "quotes"},
    "set_default_monthly_limit": {"credits": "5"},
    "set_member_role": {"role": "member"},
    **{f"{verb}_knowledge": {"reference": GUIDE_PAGE} for verb in ("read", "validate", "trace")},
    "give_knowledge_feedback": {"reference": GUIDE_PAGE, "category": "helpful"},
    "serve_mcp": {"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
    "complete_chat": {"model": "quoth@quotes", "messages": [{"role": "user", "content": "Why?"}]},
    "set_role": {"role": "viewer"},
}
_numbers = count()
_PARAMETER = re.compile(r"\{(\w+)(?::path)?\}")


def belongings(server, model, admin, upstream):
    """One of everything, by the name that paths give its id. What is hidden is hidden from colleagues too."""
    name = f"Name{next(_numbers)}"
    colleague = server.member(name, workspace_id=admin.actor.workspace_id)
    source = admin.source(admin.knowledge_base(private=True), kind="git", url=upstream)
    base = admin.knowledge_base(private=True)
    admin.put(f"sources/{source}/shared-into/{base}")
    ref = completion(call("ref", root="r1", kind="branch", name="next"))
    model.script(ref, read("README.md"), answer("Thirty days. [E1]", switch_to="r2", remember="branch next"))
    turn = admin.ask("Switch to branch next.", scope={"sources": [source]})
    admin.post(f"sources/{source}/wiki")
    wiki = wait_for(
        lambda: [w for w in admin.get("wikis") if w["source_id"] == source and w["state"] == "ready"]
    )
    return {
        "page_id": wiki[0]["overview_id"],
        "organisation_id": admin.actor.organisation_id,
        "workspace_id": admin.actor.workspace_id,
        "person_id": colleague.id,
        "holder_id": colleague.id,
        "knowledge_base_id": base,
        "source_id": source,
        "group_id": admin.post("groups", name=name)["id"],
        "invitation_id": admin.post("invitations", email="invited@example.com")["id"],
        "conversation_id": turn["conversation_id"],
        "turn_id": turn["id"],
        "citation_id": turn["citations"][0]["id"],
        "share_id": admin.post("/shares/open", token=admin.share(turn))["id"],
        "entry_id": admin.get("inbox")[0]["id"],
        "memory_id": admin.post("memories", text=name)["id"],
        "token_id": admin.get("/me/tokens")[0]["id"],
    }


NOT_IDS = {"kind": "person", "marker": "1", "model_id": "quoth"}
# Every member of a workspace may know of these.
KNOWN_TO_COLLEAGUES = {
    "organisation_id",
    "workspace_id",
    "person_id",
    "holder_id",
    "group_id",
    "invitation_id",
}


@pytest.fixture
def furnish(q, server, model, repo, upstream):
    model.add_to(q)
    model.fallback = completion(call("no_answer"))
    repo.git("branch", "next")
    return partial(belongings, server, model, upstream=upstream)


def routes(server):
    found = [
        (method, route.path, route.name)
        for route in iter_route_contexts(server.api.routes)
        for method in sorted(route.methods - {"HEAD"})
    ]
    assert len(found) > 90
    return found


def smallest(schema, spec):
    """The simplest value that a schema allows."""
    if "$ref" in schema:
        return smallest(spec["components"]["schemas"][schema["$ref"].rpartition("/")[2]], spec)
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return smallest(choices[0], spec)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    if schema["type"] == "object":
        return {name: smallest(schema["properties"][name], spec) for name in schema.get("required", ())}
    return {"string": "README.md", "boolean": True, "integer": 1, "number": 1, "array": []}[schema["type"]]


def send(server, client, route, ids):
    """A valid request. Returns the status, and the error with the ids taken out."""
    (method, path, name), spec = route, server.api.openapi()
    operation = spec["paths"].get(path, {}).get(method.lower(), {})
    required = [p for p in operation.get("parameters", ()) if p["in"] == "query" and p["required"]]
    content = operation.get("requestBody", {}).get("content", {}).get("application/json")
    with client.http.stream(
        method,
        server.url + _PARAMETER.sub(lambda match: (NOT_IDS | ids)[match[1]], path),
        params={parameter["name"]: smallest(parameter["schema"], spec) for parameter in required},
        json=BODIES.get(name) or (content and smallest(content["schema"], spec)),
    ) as response:
        error = "" if response.is_success else response.read().decode()
    return response.status_code, re.sub(r"[a-z]+_[0-9a-f]{16}", "ID", error)


def test_every_route_needs_authentication_unless_it_is_listed(server):
    anonymous, forger = server.browser(), server.browser()
    forger.http.headers.update({"Authorization": "Bearer quoth_guess", "Cookie": "quoth=guess"})
    assert {path for _, path, _ in routes(server)} >= OPEN
    for route in routes(server):
        if route[1] not in OPEN:
            ids = dict.fromkeys(_PARAMETER.findall(route[1]), "x") | NOT_IDS
            assert send(server, anonymous, route, ids)[0] == send(server, forger, route, ids)[0] == 401, route


def test_other_peoples_ids_look_the_same_as_missing_ones(server, furnish):
    owner, tenant, admin = server.owner, server.tenant("Tenant"), server.member("Admin", "admin")
    theirs, tenants = furnish(owner), furnish(tenant)
    owner.patch(f"{owner.organisation}/members/{admin.id}", role="admin")
    admins = furnish(admin)
    walked = [route for route in routes(server) if route[1] not in OPEN and "{" in route[1]]
    walked = [route for route in walked if not route[1].startswith((CONSOLE, "/v1/"))]

    for route in walked:
        names = [name for name in _PARAMETER.findall(route[1]) if name not in NOT_IDS]
        # All of them another's, then each by itself among one's own.
        trials = [(tenant, tenants, names), *((tenant, tenants, [name]) for name in names)]
        trials += [(admin, admins, [name]) for name in names if name not in KNOWN_TO_COLLEAGUES]
        for client, own, foreign in trials:
            hidden = send(server, client, route, own | {name: theirs[name] for name in foreign})
            missing = send(server, client, route, own | dict.fromkeys(foreign, f"x_{'0' * 16}"))
            assert (hidden[0], hidden) == (404, missing), (route, foreign)

    # The same requests are good ones for whoever owns the ids. What destroys most comes last.
    for route in sorted(walked, key=lambda route: (route[0] == "DELETE", -len(route[1]))):
        status, error = send(server, owner, route, theirs)
        if status == 404:
            status, error = send(server, owner, route, theirs := furnish(owner))
        assert status < 300 or status == 409 or "Git source" in error, (route, error)


@pytest.mark.long
def test_schemathesis_finds_no_server_error(server, furnish, monkeypatch):
    ids, resolve, failures = NOT_IDS | furnish(server.owner), socket.getaddrinfo, {}
    # So that the host of a generated Git URL is never looked up, and is refused as private.
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *rest, **options: resolve("127.0.0.1", *rest, **options)
    )
    del ids["token_id"]
    schema = schemathesis.openapi.from_dict(server.api.openapi())
    schema.config.generation.update(with_security_parameters=False)
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 90
    headers, statuses = {"Authorization": f"Bearer {server.owner.token}"}, Counter()

    for operation in sorted(operations, key=lambda each: (each.method.upper() == "DELETE", -len(each.path))):
        if operation.path.endswith("/events") or (
            operation.path.startswith(CONSOLE) and operation.path not in OPEN
        ):
            continue
        real = {name: ids.get(name, "x") for name in _PARAMETER.findall(operation.path)}
        has_input = bool(operation.body or operation.query)
        modes = list(schemathesis.GenerationMode) if has_input else [schemathesis.GenerationMode.POSITIVE]

        @settings(
            max_examples=8 if has_input else 1,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            st.one_of([operation.as_strategy(mode, path_parameters=real, headers=headers) for mode in modes])
        )
        def fuzz(case):
            response = case.call(base_url=server.url, headers=headers)
            statuses[response.status_code] += 1
            if response.status_code >= 500:
                failures[case.operation.label] = case.query, case.body

        fuzz()

    assert not failures
    assert statuses[200] > 40 and statuses[422] > 40 and statuses[401] < 20, statuses
