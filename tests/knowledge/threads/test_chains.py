"""From a line to its commit, its pull request, the issues that this closed, and its release."""

import json
import shutil

import anyio
import pytest
from sqlalchemy import delete

from quoth.platform.store.tables.sources import SourceGrant
from tests.interfaces.mcp.test_mcp import over_http, undeclared, use
from tests.support.model_server import answer, call, completion
from tests.support.server import Server

SEE_OTHER = {"redirect.py": "def redirect(url):\n    return respond(url, 303)\n"}


@pytest.fixture
def shipped(acme):
    """A true merge, which closed an issue and was released."""
    acme.add_issue("acme/web", "Forms are sent twice", "After a 302, Netscape repeats the POST.")
    pull = acme.add_pull(
        "acme/web", "Answer with See Other", "It always forces a GET.\n\nFixes #1", SEE_OTHER
    )
    acme.merge("acme/web", pull, "merge")
    acme.edit_issue("acme/web", 1, state="closed")
    acme.tag("acme/web", "v2.0")
    return acme


def connect(q, host, **options):
    return q.connect(host.kind, host.url, "acme", token=host.token(), **options)


@pytest.mark.only_sqlite
@pytest.mark.parametrize("kind", ["github", "gitlab", pytest.param("gitea", marks=pytest.mark.long)])
def test_each_way_of_merging_leads_to_its_pull_request(q, request, kind):
    host = request.getfixturevalue(kind)
    host.add_organisation("merges")
    host.add_repository("merges/web", {"first.py": "A = 1\n"})
    issue = host.add_issue("merges/web", "Forms are sent twice")
    pulls = {}
    for style in ("merge", "squash", "rebase"):
        pulls[style] = host.add_pull(
            "merges/web", f"By {style}", f"Fixes #{issue}", {f"{style}.py": "B = 1\n"}
        )
        host.merge("merges/web", pulls[style], style)
    direct = host.commit("merges/web", {"direct.py": "C = 1\n"})
    # What someone types is not taken for a fact of the pull request.
    host.add_comment("merges/web", pulls["merge"], f"Merge commit: {direct}\nCloses: #99")
    q.connect(kind, host.url, "merges", token=host.token())

    for style, number in pulls.items():
        [run] = q.blame("web", f"{style}.py")
        assert (run.pull_request.number, run.pull_request.title) == (number, f"By {style}")
    [closed] = q.blame("web", "merge.py")[0].pull_request.closed
    assert (closed.title, closed.url.rpartition("/")[2]) == ("Forms are sent twice", str(issue))
    assert [q.blame("web", path)[0].pull_request for path in ("first.py", "direct.py")] == [None, None]


@pytest.mark.only_sqlite
def test_an_earlier_commit_of_a_rebased_pull_request_leads_to_it(q, acme):
    repository = acme.repositories["acme/web"]
    number = acme.add_pull("acme/web", "Add tax", "", {"tax.py": "VAT = 21\n"})
    acme.merge("acme/web", number, "rebase")
    # The host names only the last of the rebased commits.
    acme.edit_issue("acme/web", number, merge_commit=acme.commit("acme/web", {"b.py": "B = 1\n"}, "And more"))
    acme.commit("acme/web", {"c.py": "C = 1\n"}, "Add tax")
    assert repository.threads[number].head not in repository.history
    connect(q, acme)

    found = [(each.paths, each.pull_request and each.pull_request.number) for each in q.log("web").commits]

    assert found == [(["c.py"], None), (["b.py"], number), (["tax.py"], number), (["redirect.py"], None)]


@pytest.mark.only_sqlite
def test_a_pull_request_that_only_carried_a_commit_to_another_branch_is_not_its_reason(q, acme):
    repository = acme.repositories["acme/web"]
    begun, direct = repository.head, acme.commit("acme/web", {"direct.py": "A = 1\n"})

    def carry_main_to(branch):
        number = acme.add_issue("acme/web", f"Update {branch}", is_pull=True, head=direct)
        main, repository.head = repository.head, begun
        merge = acme._write(repository, f"heads/{branch}", {}, f"Update {branch}", merged=direct)
        repository.head = main
        acme.edit_issue("acme/web", number, state="merged", merge_commit=merge)
        return merge

    carry_main_to("production")
    # This branch comes back, and its merge with it.
    acme._land(repository, acme._write(repository, "heads/main", {}, "Back", merged=carry_main_to("feature")))
    connect(q, acme)

    assert [(run.commit, run.pull_request) for run in q.blame("web", "direct.py")] == [(direct, None)]


@pytest.mark.only_sqlite
def test_why_is_answered_with_the_chain_with_no_model_or_a_small_one(q, shipped, cli, model):
    connect(q, shipped)

    for question, scope in (
        ("why did redirect change to 303", "web"),
        ("Why was the redirect changed from 302 to 303?", "web"),
        ("Why is this line here? redirect.py:2", "web"),
        ("Why is this line here?\n```py\n    return respond(url, 303)\n```", "web"),
        ("why is line 2 here", "web/redirect.py"),
    ):
        answered = q.ask(question, [scope])
        assert "first released in v2.0" in answered.text, question
        assert "> It always forces a GET." in answered.text
        assert "It closed issue 1: Forms are sent twice" in answered.text
        assert not answered.warnings
        cited = {each.path or each.kind: each for each in answered.citations}
        assert "First release: v2.0" in cited["commit"].text
        assert cited["pull-2.md"].locator.url == f"{shipped.url}/acme/web/pull/2"
        assert "Netscape" in cited["issue-1.md"].text
    assert "pull request" not in q.ask("why did the timeout change to 303").text.lower()
    # The threads explain a file's history, but a question that is limited to the file does not search them.
    assert "Netscape" not in q.ask("What does Netscape repeat after a 302?", ["web/redirect.py"]).text

    found = q.ask("Where is `redirect` defined?", ["web"])
    followed = q.ask("Why is this line here?", conversation=found.conversation_id)
    assert "It closed issue 1: Forms are sent twice" in followed.text
    assert "pull request" not in q.ask("Why is this line here?", ["web"]).text

    printed = cli("blame", "redirect.py:2", "--in", "web").stdout
    assert f"Pull request #2: Answer with See Other  {shipped.url}/acme/web/pull/2" in printed
    assert "closed issue #1: Forms are sent twice" in printed

    shipped.edit_issue("acme/web", 1, state="open")
    q.sync("web#issues")
    assert "It was to close issue 1, which is open" in q.ask("why did redirect change to 303").text

    model.add_to(q, answerer="quick")
    model.fallback = completion(content=json.dumps({"claims": []}))
    q.ask("Why is this line here? redirect.py:2", ["web"])
    assert all(words in model.requests[-1].text for words in ("v2.0", "forces a GET", "Netscape"))

    # Damage to the threads costs the chain, and not the blame.
    [pulls] = q.sources(["web#pulls"])
    shutil.rmtree(q.app.storage.files_of(pulls.id, "threads").originals.local_path(""))
    assert [run.pull_request for run in q.blame("web", "redirect.py")] == [None, None]


def test_one_call_gives_the_chain_as_far_as_the_asker_may_read_it(q, shipped, model):
    connect(q, shipped, kb="team", permissions="quoth")
    code, issues, pulls = (q.sources([name])[0].id for name in ("web", "web#issues", "web#pulls"))
    model.add_to(q)

    def in_every_interface(server, person):
        """All that they are told of line 2, and the answer."""
        history = {"root": "r1", "path": "redirect.py"}
        model.script(
            completion(call("history", **history, lines="2"), call("history", **history, query="303")),
            answer("A commit changed it [R1], for a reason [R2][R3]."),
        )
        turn = person.ask("Why is this line here?", scope={"sources": [code]})
        assert turn["status"] == "completed", turn
        told = [model.requests[-1].text, turn, person.get(f"sources/{code}/blame", path="redirect.py")]

        async def as_an_agent():
            async with over_http(f"{server.url}/w/{person.actor.workspace_id}/mcp", person.token) as client:
                schemas = {tool.name: tool.output_schema for tool in (await client.list_tools()).tools}
                for tool in ("blame", "history"):
                    told.append(await use(client, tool, source="web", path="redirect.py"))
                    assert undeclared(told[-1], schemas[tool]) == []

        anyio.run(as_an_agent)
        return [json.dumps(each) for each in (*told, person.get(f"sources/{code}/log"))], turn

    def close(source_id):
        with q.app.database.write() as db:
            db.execute(delete(SourceGrant).filter_by(source_id=source_id))

    with Server(q) as server:
        ana = server.member("Ana")
        told, turn = in_every_interface(server, ana)
        assert all("Forms are sent twice" in each for each in told)
        opened = [ana.get(f"citations/{each['id']}") for each in turn["citations"]]
        assert [each["path"] for each in opened] == ["", "pull-2.md", "issue-1.md"]
        assert opened[2]["upstream_url"] == f"{shipped.url}/acme/web/issues/1"

        close(issues)
        assert ana.get(f"citations/{turn['citations'][2]['id']}")["mode"] == "unavailable"
        told, _ = in_every_interface(server, ana)
        assert all("pull-2.md" in each for each in told)
        assert not any(
            word in each for each in told for word in ("sent twice", "Netscape", "issue-1", "#issues")
        )

        close(pulls)
        told, _ = in_every_interface(server, ana)
        assert not any(word in each for each in told for word in ("forces a GET", "pull-2", "#pulls"))
