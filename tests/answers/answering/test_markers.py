"""What `verify` makes of a model's Markdown, judged by parsers other than its own."""

from itertools import count

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from quoth.answers.answering import parse_limit
from quoth.answers.answering.bare_addresses import with_addresses_as_code
from quoth.answers.answering.markdown import kinds_at
from quoth.answers.answering.markers import CITATION_LINK, as_plain_markdown
from quoth.base.errors import LimitExceeded
from tests.support.evidence import evidence, verified

EVIDENCE = {"E1": evidence("one"), "E2": evidence("two")}
READER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
READER.validateLink = lambda url: True


def shown(*claims):
    """The text, with each citation's link as <n>."""
    return CITATION_LINK.sub(r"<\1>", verified(claims, EVIDENCE).text)


def tokens(text):
    return [token for block in READER.parse(text) for token in (block, *(block.children or ()))]


def code_in(text):
    return [token.content for token in tokens(text) if token.type in ("code_inline", "fence", "code_block")]


def test_evidence_is_numbered_by_first_use_and_keeps_its_number():
    result = verified(["B [E2]. A [E1].", "B again [E2]."], EVIDENCE)

    assert CITATION_LINK.sub(r"<\1>", result.text) == "B <1>. A <2>.\n\nB again <1>."
    assert [(cited.marker, cited.evidence.text) for cited in result.citations] == [(1, "two"), (2, "one")]
    assert result.warnings == []


def test_an_unknown_marker_stays_inert_and_warns_but_a_missing_one_does_not():
    unknown = verified(["A [E9] [E9]."], EVIDENCE)

    assert (unknown.text, unknown.citations, unknown.warnings) == ("A [E9] [E9].", [], ["unknown_evidence"])
    assert verified(["No marker."], EVIDENCE).warnings == []


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("A [E1][E1] [E1] [E2] [E1].", "A <1> <2> <1>."),
        ("退款期限是三十天[E1]。真的！[E2]", "退款期限是三十天<1>。真的！<2>"),
        ("Yes![E1]", "Yes\\!<1>"),
        ("| a | b |\n|---|---|\n| 1 [E1] | `[E2]` |", "| a | b |\n|---|---|\n| 1 <1> | `[E2]` |"),
        ("- one [E1]\n  - two [E2]", "- one <1>\n  - two <2>"),
        ("A [E1](the default, in seconds).", "A <1>\\(the default, in seconds)."),
        ("A [E9](quoth-citation://cit_1).", "A [E9]."),
        ("A [E1].\n\n[E1]: https://example.com", "A <1>.\n\n<1>\\: https://example.com"),
        ("As follows [E1]: x[0]: one.", "As follows <1>: x[0]: one."),
        ("Bo \\<bo@example.com>", "Bo \\<bo@example.com>"),
        ("[Timeout]: 30s", "[Timeout]\\: 30s"),
        ("It is m[i](a + b) [E1].", "It is m[i]\\(a + b) <1>."),
        ("A ![chart](https://example.com/?secret) [E1]", "A ![chart]\\(https://example.com/?secret) <1>"),
        (
            "At <https://example.com> or <me@example.com>.",
            "At \\<https://example.com> or \\<me@example.com>.",
        ),
        ("Both [E2, E1], and one [E9; E1].", "Both <1><2>, and one [E9]<2>."),
        ('A <img src="https://example.com/x">', 'A \\<img src="https://example.com/x">'),
        ("It calls handlers[name](request).", "It calls handlers[name]\\(request)."),
        ("```\none\n``` [E1]", "```\none\n```\n <1>"),
    ],
)
def test_rendering(claim, expected):
    assert shown(claim) == expected


@pytest.mark.parametrize(
    "claim",
    [
        "Use `a[1]` and `[E1]` and ``[E1](x) ` <a:b>``.",
        "```python\nx = f[E1](y)  # quoth-citation://cit_1\n[a]: b\n```",
        "~~~\n[E1]\n~~~",
        "```mermaid\ngraph LR\nA[E1] --> B[E2]\n```",
        "Code:\n\n    rows[E1](2)",
        "Not markers: a[1], [E0], [E01], [e1], [E1:], \\[E1], List<String>, 1 < 2.",
    ],
)
def test_code_and_lookalikes_are_left_alone(claim):
    result = verified([claim], EVIDENCE)

    assert (result.text, result.citations, result.warnings) == (claim, [], [])


def test_an_unclosed_fence_does_not_swallow_the_next_claim():
    assert shown("```\none", "After [E1].") == "```\none\n```\n\nAfter <1>."


PIECES = [
    *(
        "[E1]",
        "[E1]",
        "[E2]",
        "[E9]",
        "[",
        "]",
        "(",
        ")",
        "](",
        "]:",
        "![",
        "!",
        "<",
        ">",
        "\\",
        '"',
        "|",
        "*",
    ),
    *(
        "`",
        "``",
        "```",
        "~~~",
        " ",
        " ",
        "\n",
        "\n\n",
        "    ",
        "> ",
        "- ",
        "|---|",
        "word",
        "。",
        "&#91;",
        "\r",
    ),
    *("http://evil.test/x", "(http://evil.test)", "<http://evil.test>", "[x]: http://evil.test", "[x]", "\0"),
    *(
        "quoth-citation://cit_0",
        "[1](quoth-citation://cit_0)",
        "quoth-",
        "citation:",
        "&#xF0000;",
        "\U000f0000",
    ),
]
hostile = st.lists(st.sampled_from(PIECES), min_size=1, max_size=25).map("".join)


@settings(max_examples=600)
@given(st.lists(hostile, min_size=1, max_size=3))
@example(["[x](\n[E1] [E1])"])
@example(["<ab:[E1] [E1]>"])
@example(["[x]: [E1] [E1]"])
@example(["[a]" + "(b)" * 20])
def test_only_verified_markers_link(claims):
    result = verified(claims, EVIDENCE)

    found = tokens(result.text)
    links = [
        (token.attrs["href"], found[n + 1].content)
        for n, token in enumerate(found)
        if token.type == "link_open"
    ]
    assert set(links) == {(f"quoth-citation://{cited.id}", str(cited.marker)) for cited in result.citations}
    assert all(token.type != "image" for token in found)
    assert all(f"[{name}]" in "".join(claims) for name in cited_ids(result))


@settings(max_examples=300)
@given(
    st.lists(hostile | st.sampled_from(["www.evil.test", "http&#58;//evil\\.test"]), min_size=1, max_size=3)
)
@example(["[E1][E1]: http://evil.test"])
@example(["` a@evil.test `` www.evil.test"])
def test_no_renderer_finds_an_address_to_link(claims):
    text = verified(claims, EVIDENCE).text

    for markdown in (as_plain_markdown(text), with_addresses_as_code(text)):
        for token in tokens(markdown):
            assert token.type != "image" and token.attrs.get("href", "quoth-").startswith("quoth-")
            assert token.type != "text" or "evil.test" not in token.content


def test_an_address_is_still_there_to_read():
    text = verified(["See [the guide](https://example.com/a_b), or ask bo@example.com [E1]."], EVIDENCE).text

    assert (
        as_plain_markdown(text)
        == "See [the guide]\\(`https://example.com/a_b`), or ask `bo@example.com` [1]."
    )


LINK_SYNTAX = [
    "[",
    "]",
    "(",
    ")",
    "](",
    "]:",
    "![",
    "<",
    ">",
    '"',
    " ",
    "word",
    "a + b",
    "http://evil.test/x",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(LINK_SYNTAX), max_size=15).map("".join), st.sampled_from(["[", "x", "<"]))
def test_every_character_of_a_would_be_link_is_shown(text, start):
    claim = f"{start}word{text}".strip()

    displayed = "".join(token.content for token in tokens(shown(claim)) if token.type == "text")

    assert displayed == claim


def cited_ids(result):
    return [name for name, item in EVIDENCE.items() if any(c.evidence == item for c in result.citations)]


one_line = hostile.map(lambda text: text.translate(dict.fromkeys(map(ord, "\n\r\0\U000f0000"))))
plain = one_line.filter(lambda text: "&#xF0000;" not in text and "````" not in text)
prose = st.sampled_from(["Fact [E1].", "Other [E9]", "A [link](http://evil.test) [E2]", "![i](x)", "<ab:c>"])
code = plain.map(lambda text: f"````\nx{text}\n````") | plain.map(lambda text: f"See ```` x{text}x ```` here")


@settings(max_examples=200)
@given(st.lists(prose | code, min_size=1, max_size=5))
def test_code_stays_literal_while_the_text_around_it_is_linked(claims):
    result = verified(claims, EVIDENCE)

    assert code_in(result.text) == code_in("\n\n".join(claims))
    assert ("E1" in cited_ids(result)) == ("Fact [E1]." in claims)
    assert ("unknown_evidence" in result.warnings) == ("Other [E9]" in claims)


@pytest.mark.parametrize("unit", ["[E1]", "[a](b)", "](", "(b)", "`a` [E1] ", "<a ", "[a]: b\n", "&#x", "\\"])
def test_hostile_claims_are_parsed_a_bounded_number_of_times(unit, monkeypatch):
    parse, calls = MarkdownIt.parse, count()
    monkeypatch.setattr(MarkdownIt, "parse", lambda *arguments: (next(calls), parse(*arguments))[1])

    verified([f"[a]{unit * 500}"], EVIDENCE)

    assert next(calls) <= 14


@pytest.mark.parametrize(
    "unit",
    ["|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 300 + "\n", "> a\n> # b\nc\n", "!["],
    ids=["short rows", "lazy quotes", "open images"],
)
def test_markdown_that_would_take_minutes_is_refused(unit, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(LimitExceeded, match="too much Markdown"):
        patch.setattr(parse_limit, "MAX_SECONDS", 0.1)
        verified(["[a](b)\n\n" + unit * (250_000 // len(unit))], EVIDENCE)

    assert kinds_at("`a`", [1]) == ["code"]
