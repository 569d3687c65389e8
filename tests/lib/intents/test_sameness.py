import pytest

from quoth.lib.intents.sameness import has_same_parts, matches

SAME = [
    ("How do I reset the password?", "hi, how to reset a password please"),
    ("What's the price of the Basic plan?", "Basic plan price"),
    ("Who is on call in March?", "In March, who is on call?"),
    ("Is it possible to work remotely?", "Can I work remotely?"),
    ("Which policy covers laptops?", "What policy covers the laptops?"),
    ("What does `getUser` return?", "what does getuser return"),
    ("怎么申请报销？", "请问如何申请报销"),
]
DIFFERENT = [
    ("How do I increase the quota?", "How do I decrease the quota?"),
    ("What does plan A cost?", "What does the plan cost?"),
    ("what does plan a cost", "what does the plan cost"),
    ("Who hosts US?", "Who hosts me?"),
    ("Who do we pay?", "Who pays?"),
    ("Does Ann manage Bo?", "Does Bo manage Ann?"),
    ("Do you support Redis?", "What supports Redis?"),
    ("Where are the product logs?", "Where are the production logs?"),
    ("Is port 80 open?", "Is port 8080 open?"),
    ("Why is it cached?", "Why isn't it cached?"),
    ("Copy from EU to the server in Asia?", "Copy from EU in Asia to the server?"),
    ("Who is the manager of the team?", "Who is the team of the manager?"),
    ("What is the policy in May?", "What is the policy?"),
    ("How do I log in?", "How do I log?"),
    ("Do I pay for shipping?", "Do you pay for shipping?"),
    ("What is my budget?", "What is our budget?"),
    ("What is a cat in Unix?", "What is Unix in a cat?"),
    ("Can I leave at 5?", "Can I leave in 5?"),
    ("What is 5!", "What is 5.5?"),
    ("Can you see my messages?", "Can I see your messages?"),
    ("Does it open at 9 am?", "Does it open at 9?"),
    ("How do I use .env?", "How do I use env?"),
    ("how do i enable https", "how do i enable http"),
    ("Where is the User class defined?", "Where is the Users class defined?"),
    ("What does getUser do?", "What does GetUser do?"),
    ("What does `save!` do?", "What does `save` do?"),
    ("What does `max` return?", "What does `maximum` return?"),
    ("What does ?? mean here?", "What does :: mean here?"),
    ("What is the rate limit?", "What is a rate limit?"),
    ("如何删除我的数据？", "如何删除你的数据？"),
]


@pytest.mark.parametrize(("pairs", "expected"), [(SAME, True), (DIFFERENT, False)])
def test_only_the_listed_differences_leave_a_question_the_same(pairs, expected):
    assert [
        pair for pair in pairs if {has_same_parts(*pair), has_same_parts(*pair[::-1])} != {expected}
    ] == []


def test_with_no_embedder_only_the_very_words_are_the_same():
    known = ["Basic plan price", "What's the price of the Basic plan?"]
    found = matches("what is the price of the basic plan", known, None)
    assert [(each.position, each.is_same) for each in found] == [(1, True)]
    assert matches("getUser是做什么的", ["GetUser是做什么的"], None) == []
