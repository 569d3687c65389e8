"""Searching memories and following wiki links, which the model is offered only when there is something to find."""

from tests.support.model_server import answer, call, completion

FACT = "The zebra account is Mina's"


def offered(request):
    return {tool["function"]["name"] for tool in request.body["tools"]}


def test_a_recalled_memory_is_no_evidence_and_is_withheld_once_forgotten(ask, q, model):
    ask(answer("No."))
    assert not {"knowledge_recall", "knowledge_links"} & offered(model.requests[-1])
    memory = q.memory.add(FACT)

    first = ask(completion(call("recall", query="zebra account")), answer(f"{FACT}."))

    [recalled] = model.requests[-1].results[0]["memories"]
    assert recalled["text"] == FACT and "evidence" not in recalled
    assert FACT not in model.requests[-2].text
    assert [(each.kind, each.id) for each in first.context.sources] == [("memory", memory.id)]
    q.memory.forget(memory.id)
    model.script(answer("No."))
    q.ask("Say it again.", conversation=first.conversation_id)
    assert "zebra" not in model.requests[-1].text


def test_forgetting_a_recalled_memory_stops_the_turn(ask, q):
    memory = q.memory.add(FACT)

    def forget(request):
        q.memory.forget(memory.id)
        return answer(f"{FACT}.")

    assert ask(completion(call("recall", query="zebra account")), forget).error.code == "memory_changed"


def test_the_pages_that_a_wiki_page_links_to_can_be_cited(ask, q, repo, model):
    q.add(repo)
    q.wiki.build()

    def follow(request):
        return completion(call("links", file=request.results[0]["hits"][0]["file"]))

    result = ask(
        completion(call("search", query="overview/", mode="files", roots=["w1"])),
        follow,
        lambda request: answer(f"See there [{request.results[1]['pages'][0]['evidence']}]."),
    )

    assert "knowledge_links" in offered(model.requests[0])
    [cited] = result.citations
    assert cited.kind == "wiki" and not cited.path.startswith("overview/")
