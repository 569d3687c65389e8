"""With no answer, the closest places: in each interface, and under the rules that citations obey."""

import openai
import pytest

import quoth
from quoth.answers.answering.declining import CLOSEST
from quoth.interfaces.cli.rendering import print_answer

NEAR_MISS = "Are refunds paid in bitcoin or gold bullion?"


def test_they_are_offered_as_no_answer_and_open_like_citations(q, repo, capsys):
    q.add(repo)

    answer = q.ask(NEAR_MISS)

    assert (answer.status, answer.text, answer.citations) == ("no_answer", "", [])
    place = answer.closest[0]
    assert (place.source, place.path, place.revision) == ("shop", "README.md", repo.head)
    hit = next(hit for hit in q.search("refunds") if hit.path == place.path)
    assert place.scope and (place.source_id, place.scope) == (hit.source_id, hit.scope)
    assert "within 30 days" in place.text and q.show(place.id).text == place.text
    print_answer(answer, answer.text)
    printed = capsys.readouterr().out
    assert printed.index(CLOSEST) < printed.index("within 30 days") < printed.index("ask with a model")
    assert q.ask("Within how many days are refunds accepted?").closest == []


def test_a_change_is_shown_but_fails_no_verification(q, repo):
    q.add(repo)
    place = q.ask(NEAR_MISS).closest[0]

    repo.commit({"README.md": "# Shop\n\nRefunds are accepted within 60 days.\n"})

    assert q.verify().citations == []
    assert q.show(place.id).changed and "30 days" in q.show(place.id).text


def test_excluding_their_file_takes_them_away(q, repo):
    q.add(repo)
    place = q.ask(NEAR_MISS).closest[0]

    q.add(repo, exclude=["README.md"])

    with pytest.raises(quoth.QuothError) as refused:
        q.show(place.id)
    assert refused.value.code == "target_unavailable"


def test_over_http_they_come_with_their_text_and_cannot_be_shared(server, team):
    question = "Does the library lend telescopes or kayaks?"
    turn = team.member.ask(question, model="quotes")
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=team.member.token) as client:
        reply = client.chat.completions.create(
            model="quoth@quotes", messages=[{"role": "user", "content": question}]
        )

    [place] = turn["closest"]
    assert (turn["status"], turn["citations"]) == ("no_answer", [])
    assert "closes at nine" in place["text"] == team.member.get(f"citations/{place['id']}")["text"]
    assert team.member.request("POST", f"turns/{turn['id']}/share").status_code == 409
    content = reply.choices[0].message.content
    assert content.index(CLOSEST) < content.index("hours.txt") and not reply.choices[0].message.annotations
