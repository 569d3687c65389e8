import pytest

from quoth.lib.index.rereading import reread
from quoth.lib.index.results import Match


def test_scores_are_those_on_the_model_card(builtin_reranker):
    # The example and figures of the publisher's card for the model (Apache-2.0).
    passages = [
        "Berlin had a population of 3,520,031 registered inhabitants in an area of 891.82 square kilometers.",
        "Berlin is well known for its museums.",
    ]
    scores = builtin_reranker.score("How many people live in Berlin?", passages)
    assert scores == pytest.approx([8.607, -4.320], abs=0.3)


def test_an_answer_at_the_end_of_a_long_passage_is_seen(builtin_reranker):
    filler = "The meeting was opened and the minutes were read. " * 60
    passages = [filler + "Zebras are fed hay twice a day.", filler, "", "\ud800"]
    with_answer, *others = builtin_reranker.score("What are zebras fed?", passages)
    assert with_answer > max(others) + 3


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("how many vacaton days do I get", True),
        ("where is parseRequestBody called", True),
        ("Wie lange darf ich die Ware zurückgeben?", False),
        ("¿Cuántos días tengo para devolver un pedido?", False),
        ("Сколько дней отпуска?", False),
        ("cart 最多能放多少件商品？", False),
        ("", False),
    ],
)
def test_it_knows_what_it_cannot_read(builtin_reranker, text, expected):
    assert builtin_reranker.can_read(text) is expected


def test_rereading_lifts_the_answer_and_leaves_other_languages_in_place(builtin_reranker):
    texts = ["The zebra house was painted in May.", "斑马每天吃两次干草。", "Zebras are fed hay twice a day."]
    matches = [Match(0, f"{n}.md", 1, 1, text, 2 - n / 10, None) for n, text in enumerate(texts)]

    reordered = reread(builtin_reranker, "What do zebras eat?", matches)

    assert [(m.path, m.score) for m in reordered] == [("2.md", 2), ("1.md", 1.9), ("0.md", 1.8)]
    assert reread(builtin_reranker, "Was fressen Zebras eigentlich?", matches) == matches
