"""A value out of bounds is refused with its name, the bound and a remedy."""

import pytest

import quoth


def test_the_python_api_names_the_bound_and_a_remedy(q):
    for call, cause, remedy in (
        (lambda: q.knowledge.search("cart", limit=51), "`limit` should be less than or equal to 50", "less"),
        (lambda: q.knowledge.search("cart", kinds=["poem"]), "`kinds` should be 'code',", "Choose"),
        (lambda: q.memory.add("x" * 1001), "`text` should have at most 1000 characters", "Shorten"),
        (lambda: q.memory.add("a\0b"), "NUL character", "Correct"),
    ):
        with pytest.raises(quoth.QuothError) as refused:
            call()

        assert refused.value.code == "invalid_input"
        assert cause in refused.value.message and remedy in refused.value.remedy
