import pytest

from tests.support.evidence import evidence, verified

CODE = '''MAX_ITEMS = 25

def add_item(cart, item):
    """Put an item in the cart, unless it is full."""
    # Wholesale customers have no limit, because they
    # order by the pallet.
    if len(cart) >= MAX_ITEMS:
        raise ValueError(
            "cart is full",
        )
    cart.append(item)'''
POLICY = """Refunds are accepted within **130 days** of delivery — see [the terms](terms.md) for
the customer’s rights. A fee of 2.5 percent applies."""
EVIDENCE = {
    "E1": evidence(CODE),
    "E2": evidence(POLICY, "docs/refund-policy.md"),
    "E3": evidence("退款期限是三十天。"),
}


@pytest.mark.parametrize(
    "claim",
    [
        'It says "refunds are never accepted" [E2].',
        "It says “accepted within 30 days” [E2].",
        'It says "30 days of delivery" [E2].',
        'It says "a fee of 2 percent" [E2].',
        'It says "accepted within 130 days" [E1].',
        'It says "Refunds are accepted ... without a receipt" [E2].',
        "> Refunds are accepted at any time. [E2]",
        "The policy [E2]:\n\n> Refunds are accepted at any time.",
        "```python\nMAX_ITEMS = 2\n```\n[E1]",
        "```python\nMAX_ITEMS = 250\n``` [E1]",
        "The check is [E1]:\n```python\nif len(cart) > MAX_ITEMS:\n```",
        "```python\ncart.insert(0, item)\n```\nThat adds it [E1].",
        "For example:\n```python\ncart.insert(0, item)\n```\n[E1]",
        "The comment [E1]:\n```python\n# Nobody has a limit.\n```",
        "规定是“退款期限是九十天”[E3]。",
    ],
)
def test_a_false_quotation_warns_and_the_answer_is_kept(claim):
    result = verified([claim], EVIDENCE)

    assert result.warnings == ["quotation_not_in_evidence"]
    assert result.citations


@pytest.mark.parametrize(
    "claim",
    [
        'It says "refunds are accepted within 130 days of delivery," [E2] plainly.',
        'It says "delivery - see the terms for the customer\'s rights" [E2].',
        'It says "Refunds are accepted … of delivery" and "[they] are accepted within" [E2].',
        'They "have no limit, because they order by the pallet" [E1].',
        'The file "docs/refund-policy.md" has it [E2].',
        'A 5" nail is not the same as a 7" nail [E2].',
        'A "full" cart refuses; call `add_item(cart, "a bag of apples")` [E1].',
        'Both "cart is full" and "within 130 days" appear [E1][E2].',
        'With no marker, "anything at all may be said".',
        '> "Refunds are accepted within 130 days" (the policy) [E2]',
        "It is 130 days [E2].\n\n> **Note:** ask the shop first.",
        "```\n# src/cart.py\ndef add_item(cart, item):\n    if len(cart) >= MAX_ITEMS:  # the limit\n    ...\n```\n[E1]",
        "```python\nraise ValueError('cart is full')\n```\n[E1]",
        "```\n1: MAX_ITEMS = 25\n```\n[E1]",
        "The limit is a constant [E1]. For example, to raise it:\n```python\nMAX_ITEMS = 100\n```",
        "The flow [E1]:\n```mermaid\ngraph LR\nA --> B\n```",
        "政策规定“交货后一百三十天内可退款”[E2]。",
        "规定是“退款期限是三十天”[E3]。",
    ],
)
def test_an_honest_answer_does_not_warn(claim):
    assert verified([claim], EVIDENCE).warnings == []
