from quoth.answers.upkeep import UPKEEP
from tests.support.model_server import answer, read
from tests.support.server import wait_for
from tests.support.statements import counting

# Statements, with a little room. Raise one only for a query that is needed.
CEILINGS = {
    "list sources": 17,
    "list knowledge bases": 9,
    "list conversations": 7,
    "list the inbox": 8,
    "get the Q&A policy": 12,
    "list turns": 11,
    "get a source": 17,
    "get a source's access": 9,
    "open a citation": 14,
    "get the overview": 11,
    "search": 8,
    "list shares": 6,
    "open a share": 9,
    "open shared evidence": 15,
    "queue a turn": 24,
    # From its claim to its published answer: a search, a read and two model calls.
    "run a turn": 95,
}


def test_query_counts_stay_low_and_flat_as_turns_sources_and_shares_grow_tenfold(server_with, model):
    server = server_with(turns_per_person_minute=100)
    model.add_to(server.q)
    model.fallback = lambda request: (
        answer("Nine. [R1]") if "evidence" in str(request.results[-1:]) else read("a.txt")
    )
    owner, reader = server.owner, server.member("Reader")
    turns, sources, shares, runner = [], [], [], server.app.runner

    def grow(size):
        while len(turns) < size:
            base = owner.knowledge_base()
            sources.append(owner.source(base, {"a.txt": f"The library closes at nine. {len(turns)}\n"}))
            owner.put(f"sources/{sources[0]}/shared-into/{owner.knowledge_base()}")
            turns.append(
                owner.follow_up(turns[0], "Again?") if turns else owner.ask("When does the library close?")
            )
            shares.append(reader.post("/shares/open", token=owner.share(turns[-1]))["id"])
            owner.ask("Library?", model="quotes", scope={"sources": sources[:1]})

    def measure():
        conversation = f"conversations/{turns[0]['conversation_id']}/turns"
        requests = {
            "list sources": (owner, "GET", "sources"),
            "list knowledge bases": (owner, "GET", "knowledge-bases"),
            "list conversations": (owner, "GET", "conversations"),
            "list the inbox": (owner, "GET", "inbox"),
            "get the Q&A policy": (owner, "GET", "qa-policy"),
            "list turns": (owner, "GET", conversation),
            "get a source": (owner, "GET", f"sources/{sources[0]}"),
            "get a source's access": (owner, "GET", f"sources/{sources[0]}/access"),
            "open a citation": (owner, "GET", f"citations/{turns[0]['citations'][0]['id']}"),
            "get the overview": (owner, "GET", f"{owner.organisation}/overview"),
            "search": (owner, "POST", "search", {"query": "library"}),
            "list shares": (reader, "GET", "/shares"),
            "open a share": (reader, "GET", f"/shares/{shares[0]}"),
            "open shared evidence": (reader, "GET", f"/shares/{shares[0]}/evidence/1"),
            "queue a turn": (owner, "POST", conversation, {"question": "Once more?"}),
        }
        # With the worker stopped, nothing else queries; the last request's turn is then run here.
        worker = server.api.state.worker
        worker.stop()
        server.api.state.worker = type("Running", (), {"is_running": True})
        # A wiki's pages are loaded once after each change to it, and then kept.
        runner.run_now(UPKEEP)
        runner.run_due(["wiki", "wiki_index"])
        owner.get("wikis")
        counts = {}
        for name, (client, *request) in requests.items():
            with counting(server.app.database) as statements:
                queued = client.call(*request)
            counts[name] = len(statements)
        with counting(server.app.database) as statements:
            runner.run_due(["turn"])
        server.api.state.worker = server.app.start_worker()
        assert wait_for(lambda: owner.get(f"turns/{queued['id']}"))["citations"]
        return counts | {"run a turn": len(statements)}

    grow(2)
    few = measure()
    grow(20)

    assert measure() == few
    assert {name: count for name, count in few.items() if not 0 < count <= CEILINGS[name]} == {}
