"""One entry serves both audiences: the model in the answer loop, and an agent over MCP."""

import sys

import anyio
import pytest
from mcp import Client

from quoth.interfaces.mcp.agent import Agent
from quoth.interfaces.mcp.server import create_server
from quoth.knowledge.retrieval import tools
from tests.support.model_server import answer, call, completion

NEW_ENTRY = '''
from quoth.knowledge.retrieval.tools.tool import Line, Offer, Tool, ToolContext


class Tail(Tool[ToolContext]):
    """Show the last lines of a file."""

    offers = {"model": Offer("knowledge_tail"), "agent": Offer("tail")}
    points_at = "file"
    returns = {"source": str, "path": str, "text": str}
    rules = {"too_many_lines": "Ask for at most five lines."}

    lines: Line = 1

    def check(self, context):
        if self.lines > 5:
            raise self.broken("too_many_lines", "lines")

    def run(self, context):
        file = context.file()
        evidence = file.excerpt(len(file.lines) - self.lines + 1, len(file.lines))
        return {"evidence": evidence, **context.name_file(file.tree, file.path), "text": evidence.text}
'''


@pytest.fixture
def new_entry(tmp_path, monkeypatch):
    """As if one more file stood in the tools' folder."""
    (folder := tmp_path / "more_tools").mkdir()
    (folder / "tail.py").write_text(NEW_ENTRY)
    monkeypatch.setattr(tools, "__path__", [*tools.__path__, str(folder)])
    yield
    sys.modules.pop(f"{tools.__name__}.tail", None)


def as_agent(q, *calls):
    """The tools that are listed, and each call's result."""

    async def session():
        async with Client(create_server(lambda _: Agent(q.app, q.actor, None))) as client:
            listed = {tool.name: tool for tool in (await client.list_tools()).tools}
            return listed, [(await client.call_tool(*each)).structured_content for each in calls]

    return anyio.run(session)


def test_a_new_file_with_one_entry_serves_the_model_and_mcp(new_entry, q, repo, model):
    repo.commit({"hours.txt": "Open at eight.\nClosed at nine.\n"})
    q.add(repo)
    model.add_to(q)
    model.script(
        completion(call("tail", root="r1", path="hours.txt", lines=6)),
        completion(
            call("tail", root="r1", path="hours.txt"), call("tail", root="r1", path="hours.txt", lines=1)
        ),
        answer("At nine [R1]."),
    )
    place = {"source": "shop", "path": "hours.txt"}

    answered = q.ask("When does it close?")
    listed, (result, refused) = as_agent(q, ("tail", place), ("tail", place | {"lines": 6}))

    _, repair, last = model.requests
    shown, repeated = last.results
    assert "Ask for at most five lines." in repair.text
    assert (shown["evidence"][0], shown["root"], shown["text"]) == ("E", "r1", "Closed at nine.")
    assert repeated["error"] == "duplicate_action"
    assert [(each.path, each.start_line) for each in answered.citations] == [("hours.txt", 2)]

    assert listed["tail"].description == "Show the last lines of a file."
    assert list(listed["tail"].input_schema["properties"]) == ["source", "revision", "path", "lines"]
    assert listed["tail"].output_schema["properties"]["text"] == {"type": "string"}
    assert result == place | {"text": "Closed at nine."}
    assert refused["error"]["code"] == "too_many_lines"


def test_each_audience_is_refused_the_others_tools_and_arguments(q, repo, model):
    q.add(repo)
    model.add_to(q)
    model.script(
        completion(call("search", query="cart", sources=["shop"])),
        completion(call("search", query="cart", limit=1)),
        completion(call("no_answer")),
    )

    q.ask("How large is a cart?")
    listed, [refused] = as_agent(q, ("search", {"query": "cart", "roots": ["r1"]}))

    assert ["argument_unknown" in request.text for request in model.requests] == [False, True, True]
    assert refused["error"]["code"] == "invalid_input"
    assert not listed.keys() & {tool["function"]["name"] for tool in model.requests[0].body["tools"]}


def test_an_agent_gets_empty_wide_and_binary_files_within_its_room(q, repo):
    repo.commit({"empty.py": "", "wide.txt": f"{'字' * 30_000}\nnext\n"})
    repo.commit({"logo.bin": b"\0\1\2"}, "Add a logo")
    q.add(repo)

    _, (empty, wide, binary) = as_agent(
        q,
        ("read_file", {"source": "shop", "path": "empty.py"}),
        ("read_file", {"source": "shop", "path": "wide.txt"}),
        ("diff", {"source": "shop", "target": "HEAD"}),
    )

    assert (empty["text"], empty["total_lines"]) == ("", 0)
    assert 19_000 < len(wide["text"]) < 20_000 and (wide["truncated"], wide["next_line"]) == (True, 2)
    assert (binary["message"], binary["hunks"], binary["files"][0]["path"]) == ("Add a logo", [], "logo.bin")
