import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.lib.index.words import query_terms, terms


def test_identifiers_are_split_and_kept_whole():
    assert terms("parseHTTPResponse") == ["pars", "http", "respons", "parsehttprespons"]
    assert terms("parse_http_response") == terms("parseHTTPResponse")


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("connections", "connected"),
        ("url", "parseURLs"),
        ("powershell", "PowerShell"),
        ("cafe", "Café"),
        ("résumé", "re\u0301sume\u0301"),
        ("API", "ＡＰＩ"),
        ("退款", "如何申请退款呢"),
        ("猫", "黑猫警长"),
        ("Redis缓存", "我们用redis做缓存"),
        ("サーバー", "ｻｰﾊﾞｰを起動する"),
        ("서버", "서버에서"),
        ("договор", "Договоры"),
        ("हिन्दी", "यह हिन्दी है"),
        ("ภาษา", "ภาษาไทย"),
    ],
)
def test_a_query_meets_the_text(query, text):
    assert set() < set(query_terms(query)) <= set(terms(text))


def test_stop_words_go_unless_they_are_all_there_is():
    assert query_terms("How is the cache?") == ["cach"]
    assert query_terms("to be") == ["to", "be"]


@given(st.text())
def test_any_text_gives_terms_that_are_not_empty(text):
    assert all(terms(text))
