"""A knowledge base that is closed to MCP clients."""

import json

import anyio
import pytest

from quoth.platform.metering.limits import RecipientLimit
from tests.interfaces.mcp.test_mcp import over_stdio, use
from tests.support.model_server import answer, call, completion, read

PLACE = {"source": "shop", "path": "src/cart.py"}


@pytest.mark.long
def test_no_tool_gives_anything_of_it_while_its_people_keep_their_access(q, cli, repo, model, tmp_path):
    (tmp_path / "town").mkdir()
    (tmp_path / "town" / "hours.txt").write_text("The library closes at nine.\n")
    q.add(tmp_path / "town")
    source = q.add(repo, kb="Legal")
    model.add_to(q)
    model.script(read("src/cart.py", 1, 1), answer("`MAX_ITEMS` is 25. [R1]"))
    earlier = q.ask("How many items fit in a cart?")
    model.fallback = completion(call("no_answer"))

    async def journey():
        async with over_stdio() as client:
            page = (await use(client, "read_wiki_page", page="shop"))["page"]
            found = await use(client, "search_knowledge", query="MAX_ITEMS", kinds=["code"])
            reference = found["hits"][0]["reference"]
            calls = {
                "list_sources": {},
                "search": {"query": "MAX_ITEMS", "mode": "exact"},
                "search_knowledge": {"query": "MAX_ITEMS cart"},
                "read_reference": {"reference": reference},
                "read_file": PLACE,
                "validate_quotation": {"quotation": "25", **PLACE},
                "read_wiki_page": {"page": page},
                "follow_wiki_links": {"page": page},
                "open_citation": {"id": earlier.citations[0].id},
                "navigate": {"name": "MAX_ITEMS"},
                "ask": {"question": "What is MAX_ITEMS?", "model": "quotes"},
            }

            async def telling():
                said = {name: json.dumps(await use(client, name, **given)) for name, given in calls.items()}
                return {name for name, text in said.items() if "shop" in text or "cart.py" in text}

            assert await telling() == calls.keys()
            assert "MCP clients: kept out" in cli("model", "limit", "Legal", "--no-mcp").stdout
            assert await telling() == set()

            # Any tool that takes a source, also one that is added later.
            for tool in (await client.list_tools()).tools:
                if "source" in tool.input_schema.get("required", ()):
                    given = {"source": source.id, "path": "src/cart.py", "target": "HEAD"}
                    taken = {key: given[key] for key in given.keys() & tool.input_schema["properties"].keys()}
                    assert await use(client, tool.name, **taken) == "not_found", tool.name

            model.requests.clear()
            await use(client, "ask", question="Is that MAX_ITEMS?", conversation_id=earlier.conversation_id)
            assert model.requests and not any(
                said in request.text for request in model.requests for said in ("= 25", "is 25")
            )

            assert q.search("MAX_ITEMS", mode="exact")
            assert q.limit_models("Legal", RecipientLimit()).closed_to_mcp
            q.close_to_mcp("Legal", False)
            assert "25" in (await use(client, "read_file", **PLACE))["text"]

    anyio.run(journey)
