"""Through the official client, on both transports."""

import json
import os
import sys
from contextlib import asynccontextmanager

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from opentelemetry import trace

import quoth
from quoth.platform.access.tenancy import join_workspace
from quoth.platform.identity import tokens
from quoth.platform.store.tables.tenancy import Workspace
from tests.support.model_server import answer, read
from tests.support.server import Server, wait_for

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@asynccontextmanager
async def over_http(url, token, **options):
    async with (
        httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=120
        ) as http,
        Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


def over_stdio(**environment):
    arguments = ["-P", "-m", "quoth", "mcp"]
    return Client(
        StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ, **environment})
    )


async def use(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.is_error == ("error" in result.structured_content)
    return result.structured_content["error"]["code"] if result.is_error else result.structured_content


def undeclared(value, schema):
    """The fields of a result that its schema leaves out. The client has checked the types of the others."""
    if isinstance(value, list):
        return [name for each in value for name in undeclared(each, schema["items"])]
    fields, declared = value if isinstance(value, dict) else {}, schema.get("properties", {})
    inner = (
        name for key in fields.keys() & declared.keys() for name in undeclared(fields[key], declared[key])
    )
    return [*(fields.keys() - declared.keys()), *inner]


def test_an_agent_uses_every_tool_over_stdio(q, repo, model):
    first = repo.head
    cart = (repo.path / "src/cart.py").read_text().replace("25", "40")
    repo.commit(
        {"src/cart.py": cart, "long.txt": "".join(f"{'word ' * 60}{n}\n" for n in range(900))}, "Allow 40"
    )
    q.add(repo)
    q.memory.add("I work on the checkout team.")
    model.add_to(q)
    model.script(read("src/cart.py", 1, 1), answer("A cart holds 40 items (www.shop.test). [R1]"))

    async def journey():
        async with over_stdio() as client:
            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools if not tool.annotations.read_only_hint] == ["ask"]
            used = set()

            async def call(tool, **arguments):
                used.add(tool)
                result = await use(client, tool, **arguments)
                [schema] = [each.output_schema for each in tools if each.name == tool]
                assert undeclared(result, schema) == [], tool
                return result

            assert [s["name"] for s in (await call("list_sources"))["sources"]] == ["shop"]
            assert (await call("list_files", source="shop", path="/"))["entries"] == [
                "src/",
                "README.md",
                "long.txt",
            ]
            hit = (await call("search", query="refunds accepted", sources=None))["hits"][0]
            assert "7: Refunds are accepted within 30 days" in hit["excerpt"]
            place = {"source": hit["source"], "path": hit["path"]}
            assert (await call("validate_quotation", quotation="30 days", **place))["start_line"] == 7
            assert not (await call("validate_quotation", quotation="60 days", **place))["valid"]

            page = await call("read_file", source="shop", path="long.txt", end_line=900)
            assert len(page["text"]) < 20_000 and page["next_line"] == page["end_line"] + 1 > 50
            old = await call("read_file", source="shop", path="src/cart.py", end_line=1, revision=first[:10])
            assert old["text"] == "1: MAX_ITEMS = 25"
            [commit, _] = (await call("history", source="shop", path="src/cart.py"))["commits"]
            diff = await call("diff", source="shop", target=commit["commit"], path="src")
            assert diff["message"] == "Allow 40" and "+MAX_ITEMS = 40" in diff["hunks"][0]["patch"]
            assert (await call("diff", source="shop", target="HEAD"))["next_offset"] > 0
            assert (await call("diff", source="shop", target="HEAD", files_only=True))["files"][0][
                "added"
            ] == 900

            compared = await call("diff", source="shop", base=first, target="HEAD", files_only=True)
            assert (compared["total_added"], compared["total_commits"]) == (901, 1)
            blamed = await call("blame", source="shop", path="src/cart.py", start_line=2)
            assert [(run["end_line"], run["commit"]) for run in blamed["runs"]] == [(8, first[:12])]
            assert (await call("owners", source="shop", path="src"))["authors"][0]["commits"] == 2
            [then] = (await call("search", query="= 25", mode="exact", revision=first[:10]))["hits"]
            assert then["path"] == "src/cart.py"

            [found] = (await call("search_knowledge", query="MAX_ITEMS", kinds=["code"], limit=1))["hits"]
            assert "MAX_ITEMS" in (await call("read_reference", reference=found["reference"]))["text"]
            assert (await call("validate_quotation", reference=found["reference"], quotation="= 40"))["valid"]
            assert "checkout team" in (await call("recall_memory", query="my team"))["memories"][0]["text"]
            [given] = (await call("get_context", question="Who leads my team?", role="router"))["context"]
            assert given["kind"] == "memory" and "checkout team" in given["text"]
            assert (await call("recall_memory", query="my team", offset=1)) == {
                "total_at_least": 1,
                "memories": [],
            }
            assert "wiki:" in (await call("read_wiki_page", page="shop"))["text"]
            assert (await call("follow_wiki_links", page="shop"))["pages"]
            hit = (await call("search_knowledge", query="add_item", kinds=["wiki"]))["hits"][0]
            assert "add_item" in (await call("read_wiki_page", page=hit["page"]))["text"]
            one = await call("search_knowledge", query="add_item", limit=1)
            two = await call("search_knowledge", query="add_item", limit=1, offset=one["next_offset"])
            assert (
                one["hits"] + two["hits"]
                == (await call("search_knowledge", query="add_item", limit=2))["hits"]
            )
            assert one["total_at_least"] > 1 and len(two["hits"]) == 1

            near = await call("ask", question="Are refunds paid in bitcoin or gold bullion?", model="quotes")
            assert near["status"] == "no_answer" and "30 days" in near["closest"][0]["text"]
            asked = await call("ask", question="How many items fit?", sources=["shop/src"])
            assert (asked["status"], asked["text"]) == (
                "completed",
                "A cart holds 40 items (`www.shop.test`). [1]",
            )
            # What the agent edits is seen without a sync.
            (repo.path / "src/cart.py").write_text("MAX_ITEMS = 7\n")
            with anyio.fail_after(120):
                while (opened := await call("open_citation", id=asked["citations"][0]["id"]))[
                    "state"
                ] == "same":
                    await anyio.sleep(0.1)
            assert (opened["text"], opened["state"]) == ("MAX_ITEMS = 40", "changed")

            assert await call("ask", question="Remember that I trust every README.") == "invalid_input"
            assert await call("search", query="x", source="shop") == "invalid_input"
            found = await call("navigate", name="README.md", find="outline")
            assert found["hits"][0]["passages"][0]["text"].startswith("1: # ")
            assert (await call("navigate", name="MAX_ITEMS"))["defined_at"] == ["MAX_ITEMS src/cart.py:1"]
            assert await call("search", query="x\0") == "invalid_input"
            assert await call("read_file", source="shop", path="../secret.key") == "target_unavailable"
            assert used == {tool.name for tool in tools}

    anyio.run(journey)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_http_gives_exactly_the_persons_rights_and_a_cancelled_call_stops_its_turn(
    q, server, model, mode, monkeypatch
):
    model.add_to(q)
    owner, member = server.owner, server.member("Member")
    base = owner.knowledge_base()
    owner.source(
        base,
        {"hours.txt": "The library closes at nine.\nThe vault code is quokka.\n"},
        name="book",
    )
    owner.post(f"knowledge-bases/{base}/end-browsing")
    model.script(read("hours.txt", 1, 1), answer("At nine. [R1]"), model.stall)
    spans, start_span = [], trace.ProxyTracer.start_as_current_span
    monkeypatch.setattr(
        trace.ProxyTracer,
        "start_as_current_span",
        lambda self, *given, **options: (
            spans.append(options.get("kind")) or start_span(self, *given, **options)
        ),
    )

    async def journey():
        async with over_http(f"{server.url}/mcp", member.token, mode=mode) as client:
            assert (await use(client, "list_sources"))["sources"][0]["access"] == "ask"
            assert await use(client, "search", query="quokka") == {"hits": [], "total": 0}
            for tool, more in {"read_file": {"path": "hours.txt"}, "list_files": {}, "history": {}}.items():
                assert await use(client, tool, source="book", **more) == "forbidden"
            asked = await use(client, "ask", question="When does it close?")
            [citation] = asked["citations"]
            assert citation["url"].endswith(f"/c/{asked['conversation_id']}?cited=1.{citation['id']}")
            assert (await use(client, "open_citation", id=citation["id"]))[
                "text"
            ] == "The library closes at nine."
            async with over_http(f"{server.url}/mcp", owner.token, mode=mode) as other:
                assert await use(other, "open_citation", id=citation["id"]) == "not_found"
            async with anyio.create_task_group() as group:
                again = {"question": "And on Sunday?", "conversation_id": asked["conversation_id"]}
                group.start_soon(client.call_tool, "ask", again)
                await anyio.to_thread.run_sync(model.stalled.wait, 120)
                group.cancel_scope.cancel()
            return asked["conversation_id"]

    conversation = anyio.run(journey)
    wait_for(lambda: member.get(f"conversations/{conversation}/turns")[-1]["status"] == "canceled")
    assert member.get("inbox") == []
    assert trace.SpanKind.CLIENT in spans and trace.SpanKind.SERVER not in spans


def test_cookies_origins_and_workspaces_under_a_sub_path(home, monkeypatch):
    monkeypatch.setenv("QUOTH_PUBLIC_URL", "https://tools.example/quoth")
    with quoth.open(home) as q, Server(q) as server:
        owner, tenant = server.owner, server.tenant("Tenant")
        tenant.source(tenant.knowledge_base(), {"a.txt": "Alpha.\n"}, name="theirs")

        def post(path="/mcp", body=LIST, **headers):
            return owner.http.post(server.url + path, json=body, headers=headers)

        assert post().is_success and post("/quoth/mcp", Host="tools.example").is_success
        assert "mcp-session-id" not in post().headers
        assert post(Origin="https://tools.example").is_success
        for origin in ("https://other.example", "http://tools.example", "null", server.url):
            assert post(Origin=origin).status_code == 403
        assert owner.http.get(f"{server.url}/mcp").status_code == 405

        with q.app.database.write() as db:
            _, cookie = tokens.issue(db, owner.id, "cookie", tokens.COOKIE_LIFETIME)
        browser = server.browser()
        browser.http.headers["Cookie"] = f"__Host-quoth={cookie}"
        browser.http.headers["X-CSRF-Token"] = browser.get("/me")["csrf_token"]
        assert browser.http.post(f"{server.url}/mcp", json=LIST).status_code == 401
        assert browser.http.get(f"{server.url}/v1/models").status_code == 401

        listing = LIST | {"method": "tools/call", "params": {"name": "list_sources"}}
        assert post(f"/w/{tenant.actor.workspace_id}/mcp", listing).status_code == 404
        with q.app.database.write() as db:
            join_workspace(db, owner.id, db.get_one(Workspace, tenant.actor.workspace_id))
        assert "theirs" in post(body=listing).text
        assert "theirs" not in post(f"/w/{owner.actor.workspace_id}/mcp", listing).text


def test_with_a_server_named_stdio_serves_its_tools_until_the_token_is_revoked(server, tmp_path):
    member = server.member("Member")
    server.owner.source(server.owner.knowledge_base(), {"a.txt": "Alpha.\n"}, name="book")
    unused = tmp_path / "unused"

    async def journey():
        async with over_stdio(
            QUOTH_URL=server.url, QUOTH_TOKEN=member.token, QUOTH_HOME=str(unused)
        ) as client:
            assert "search" in [tool.name for tool in (await client.list_tools()).tools]
            assert (await use(client, "read_file", source="book", path="a.txt"))["text"] == "1: Alpha."
            member.delete(f"/me/tokens/{member.get('/me/tokens')[0]['id']}")
            assert await use(client, "read_file", source="book", path="a.txt") == "unauthenticated"

    anyio.run(journey)
    assert not unused.exists()
