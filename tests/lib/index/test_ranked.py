from concurrent.futures import ThreadPoolExecutor

import pytest

from quoth.base.lines import split_lines
from quoth.lib.index.filters import PathFilter
from tests.lib.index.support import filler, paths

SHOP = filler(30) | {
    "shop/auth.py": "def check(password):\r\n    return hashed(password) in known\r\n",
    "shop/billing.py": 'class InvoiceBuilder:\n    """Adds up the lines of an order."""\n',
    "shop/orders.py": "def close(order):\n    InvoiceBuilder(order)\n    return InvoiceBuilder(order).send()\n",
    "shop/retry.py": "def wait(attempt):\n    return 2 ** attempt  # exponential backoff\n",
    "tests/test_retry.py": "def test_wait(attempt):\n    assert 2 ** attempt  # exponential backoff\n",
    "docs/退款.md": "# 退款\n\n收货后三十天内可以申请退款。\n",
    "docs/cache.md": "# 缓存\n\n我们用Redis做缓存。\n",
}


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("InvoiceBuilder", "shop/billing.py"),
        ("where is invoice_builder defined?", "shop/billing.py"),
        ("hashing passwords", "shop/auth.py"),
        ("billing", "shop/billing.py"),
        ("exponential backoff", "shop/retry.py"),
        ("tests of exponential backoff", "tests/test_retry.py"),
        ("退款", "docs/退款.md"),
        ("redis缓存", "docs/cache.md"),
        ('password:"x" AND (NOT [a TO', "shop/auth.py"),
    ],
)
def test_the_right_file_comes_first(searcher, build, query, first):
    results = searcher.ranked([build.index(SHOP)], query)
    assert paths(results)[0] == first
    assert [match.score for match in results.matches] == sorted(
        (m.score for m in results.matches), reverse=True
    )
    for match in results.matches:
        assert match.text == "\n".join(split_lines(SHOP[match.path])[match.start_line - 1 : match.end_line])


@pytest.mark.parametrize("query", ["zeppelin", "?!", "_", "\ud800"], ids=ascii)
def test_a_query_with_nothing_in_common_finds_nothing(searcher, build, query):
    assert searcher.ranked([build.index(SHOP)], query).matches == []


def test_nothing_to_search(searcher, build):
    for targets in ([], [build.index({})], [build.index({"empty.py": ""})]):
        assert searcher.ranked(targets, "empty").matches == searcher.exact(targets, "empty").matches == []


def test_a_hit_names_the_definition_that_was_asked_about(searcher, build):
    target = build.index({"a.py": "def load():\n    pass\n\ndef save_draft():\n    pass\n"})
    assert searcher.ranked([target], "saving a draft").matches[0].scope.name == "save_draft"


def test_a_hit_names_the_definition_that_holds_its_best_line(searcher, build):
    target = build.index(
        {"a.py": "def zebra_count():\n    pass\n\ndef other():\n    return zebra + stripes\n"}
    )
    assert searcher.ranked([target], "zebra stripes").matches[0].scope.name == "other"


def test_scores_do_not_depend_on_how_files_are_divided_among_sources(searcher, build):
    def scores(targets):
        return [
            (m.path, m.start_line, m.score)
            for m in searcher.ranked(targets, "return the order value").matches
        ]

    parts = [build.index({path: text}) for path, text in SHOP.items()]
    assert scores(parts) == scores([build.index(SHOP)])
    weights = searcher.term_weights(parts, ["order", "zeppelin"])
    assert (weights.documents, weights.frequency) == (len(SHOP), {"order": 2, "zeppelin": 0})


def test_filters_apply_before_the_cut_and_one_file_cannot_crowd_out_the_rest(searcher, build):
    others = {
        f"notes/{n}.md": "A long note that mentions the quota once. " + "Other words. " * 30 for n in range(9)
    }
    target = build.index(others | {"quota.md": "# Quota\n\nquota quota\n\n" * 3000})
    assert len(paths(searcher.ranked([target], "quota", limit=14))) == 10
    assert paths(searcher.ranked([target], "quota", limit=1, paths=PathFilter(["7.md"]))) == ["notes/7.md"]


def test_a_pasted_log_is_searched_by_its_telling_words(searcher, build):
    noise = " ".join(f"frame{n} value" for n in range(5000))
    assert (
        paths(searcher.ranked([build.index(SHOP)], f"{noise} error in InvoiceBuilder"))[0]
        == "shop/billing.py"
    )


def test_huge_code_is_left_to_exact_search_and_huge_prose_is_not(searcher, build):
    text = ("p" * 300 + "\n") * 3600 + "zeppelin\n"
    target = build.index({"table.h": text, "book.pdf": text})
    assert paths(searcher.ranked([target], "zeppelin")) == ["book.pdf"]
    assert paths(searcher.exact([target], "zeppelin")) == ["table.h", "book.pdf"]


def test_searches_from_many_threads_agree(searcher, build, tmp_path):
    targets = [build.index(SHOP)]

    def search(number):
        if number % 5 == 0:
            searcher.forget(tmp_path)
        return searcher.ranked(targets, "order value"), searcher.exact(targets, "order")

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(search, range(40))
    assert first[0].matches and all(other == first for other in others)


@pytest.mark.parametrize(
    "query", ["What is the dress code?", "Which payment methods do we accept?", "Do we accept PayPal?"]
)
def test_everyday_words_and_brands_do_not_make_a_question_about_code(searcher, build, query):
    files = {
        "handbook/office.md": "# Working here\n\nThe dress code is smart casual. Jeans are fine on Fridays.\n",
        "handbook/customers.md": "# Customers\n\nWe accept these payment methods: cards, PayPal and bank transfer.\n",
        "src/shop.py": (
            "def pay(order):\n    # accept the payment; other methods later\n    return order.total\n\n"
            "def label(item):\n    # status code for a dress\n    return item.code\n"
        ),
    }

    matches = searcher.ranked([build.index(filler(30) | files)], query).matches

    # The code holds the same words, so it may tie. A question about code would halve the handbook's score.
    assert max(m.score for m in matches if m.path.startswith("handbook/")) > 0.9 * matches[0].score


def test_dotted_numbers_match_whole(searcher, build):
    files = {
        "a.md": "Version 1.3.2 adds export.\n",
        "b.md": "v1.2.3 fixes import.\n",
        "c.md": "La versión 1.2.4 está en 10.0.0.12.\n",
    }
    targets = [build.index(files)]

    def found(query):
        return sorted(paths(searcher.ranked(targets, query)))

    assert found("1.2.3") == found("v1.2.3") == ["b.md"]
    assert found("1.2") == ["b.md", "c.md"]
    assert (found("10.0.0.12"), found("10.0.0.1"), found("3.2.1")) == (["c.md"], [], [])


@pytest.mark.parametrize("typed", ["exponental", "exponnential", "expoenntial", "exponantial", "bacckof"])
def test_a_slip_of_the_finger_is_forgiven(searcher, build, typed):
    assert paths(searcher.ranked([build.index(SHOP)], typed))[0] == "shop/retry.py"


def test_a_word_that_the_sources_hold_or_a_short_one_is_taken_as_typed(searcher, build):
    targets = [build.index({"a.md": "The trial ends.\n", "b.md": "The trail ends at a stack.\n"})]
    assert paths(searcher.ranked(targets, "trial")) == ["a.md"]
    assert paths(searcher.ranked(targets, "stock")) == []


def test_a_log_too_large_to_be_code_is_ranked(searcher, build):
    routine = "12:00:01 INFO request served in 12 ms\n" * 15_000
    targets = [build.index({"app.log.1": routine + "12:00:02 ERROR certificate expired\n" + routine})]
    [match] = searcher.ranked(targets, "expired certificates").matches
    assert match.start_line <= 15_001 <= match.end_line
