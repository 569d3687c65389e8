import json

import pytest

from quoth.base.errors import QuothError
from quoth.interfaces.evaluation import evaluate, ndcg, read_questions
from tests.support.model_server import answer, read
from tests.support.repository import write_files
from tests.support.sources import REFUND_QUESTION

FOUND = {"corpus": "shop", "question": REFUND_QUESTION, "relevant": ["README.md"], "answers": ["30 Days"]}
MISSED = {"corpus": "shop", "question": "Who owns Zanzibar?", "relevant": ["src/cart.py"], "answers": ["Ann"]}


def questions(folder, *items, encoding="utf-8"):
    return (
        write_files(folder, {"q.jsonl": "\r\n\r\n".join(map(json.dumps, items)).encode(encoding)}) / "q.jsonl"
    )


def test_eval_reports_each_rate(cli, repo, tmp_path):
    report = cli.json("eval", questions(tmp_path, FOUND, MISSED, encoding="utf-16"), "--corpora", tmp_path)

    halves = ("recall_at_10", "ndcg_at_10", "answer_span_rate", "no_answer_rate")
    assert {name: report[name] for name in halves} == dict.fromkeys(halves, 0.5)
    assert (report["citation_support"], report["failure_rate"], report["model_calls"]) == (1, 0, 0)
    assert report["search_ms_p95"] >= report["search_ms_median"] > 0
    assert report["cost"] is None


def test_eval_sums_the_cost_of_the_answers(q, repo, model, tmp_path):
    model.add_to(q, input_price=2, output_price=10)
    model.script(*[read("README.md"), answer("30 days [R1].")] * 2)
    labelled = read_questions(questions(tmp_path, FOUND, FOUND))

    report = evaluate(q, labelled, tmp_path, model="scripted", embed=False, answer=True)

    assert (report.model_calls, report.input_tokens, report.cost) == (4, 400, "0.0012")


def test_ndcg_discounts_by_rank():
    assert ndcg(["x", "a", "y", "b"], {"a", "b"}) == pytest.approx(0.6509, abs=1e-4)


def test_corpora_of_one_name_in_two_places_do_not_clash(q, repo, tmp_path):
    write_files(tmp_path / "other/shop", {"README.md": "Nothing here."})
    labelled = read_questions(questions(tmp_path, FOUND))

    reports = [
        evaluate(q, labelled, at, model=None, embed=False, answer=False)
        for at in (tmp_path, tmp_path / "other")
    ]

    assert [report.recall_at_10 for report in reports] == [1, 0]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ({"corpus": "shop"}, "line 3: question field required"),
        (FOUND | {"question": " "}, "line 3: the question is empty"),
        (FOUND | {"corpus": "shap"}, "no folder 'shap'"),
        (FOUND | {"relevant": ["shop/README.md"]}, "no file 'shop/README.md'"),
    ],
)
def test_a_faulty_label_is_named_before_any_work(q, repo, tmp_path, item, message):
    with pytest.raises(QuothError, match=message):
        evaluate(
            q,
            read_questions(questions(tmp_path, FOUND, item)),
            tmp_path,
            model=None,
            embed=False,
            answer=False,
        )

    assert q.sources() == []
