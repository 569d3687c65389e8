from quoth.answers.upkeep import UPKEEP
from tests.support.model_server import answer, read
from tests.support.server import wait_for
from tests.support.statements import counting


def test_query_counts_stay_flat_as_turns_sources_and_shares_grow_tenfold(server_with, model):
    server = server_with(turns_per_person_minute=100)
    model.add_to(server.q)
    model.fallback = lambda request: (
        answer("Nine. [E1]") if "evidence" in str(request.results[-1:]) else read("a.txt")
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
        requests = [
            *(
                (owner, "GET", path)
                for path in ("sources", "knowledge-bases", "conversations", "inbox", "qa-policy")
            ),
            *(
                (owner, "GET", path)
                for path in (conversation, f"sources/{sources[0]}", f"sources/{sources[0]}/access")
            ),
            (owner, "GET", f"citations/{turns[0]['citations'][0]['id']}"),
            (owner, "GET", f"{owner.organisation}/overview"),
            (owner, "POST", "search", {"query": "library"}),
            *(
                (reader, "GET", f"/shares{path}")
                for path in ("", f"/{shares[0]}", f"/{shares[0]}/evidence/1")
            ),
            (owner, "POST", conversation, {"question": "Once more?"}),
        ]
        # With the worker stopped, nothing else queries; the last request's turn is then run here.
        worker = server.api.state.worker
        worker.stop()
        server.api.state.worker = type("Running", (), {"is_running": True})
        # A wiki's pages are loaded once after each change to it, and then kept.
        runner.run_now(UPKEEP)
        runner.run_due(["wiki", "wiki_index"])
        owner.get("wikis")
        counts = {}
        for client, *request in requests:
            with counting(server.app.database) as statements:
                queued = client.call(*request)
            counts[str(request)] = len(statements)
        with counting(server.app.database) as statements:
            runner.run_due(["turn"])
        server.api.state.worker = server.app.start_worker()
        assert wait_for(lambda: owner.get(f"turns/{queued['id']}"))["citations"]
        return counts | {"a turn": len(statements)}

    grow(2)
    few = measure()
    grow(20)

    assert measure() == few
    assert min(few.values()) > 0
