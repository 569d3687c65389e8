"""Whose prices a model gets. Nothing here calls a model."""

from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price

import quoth
from quoth.base.errors import InvalidInput
from quoth.platform.metering import catalogue
from quoth.platform.metering.money import to_atoms, to_credits
from quoth.platform.metering.usage import Tokens

SONNET = "claude-sonnet-4-5"


def prices(q, name):
    with q.app.database.read() as db:
        return catalogue.recipient_of(catalogue.find_model(db, name)).prices


def test_a_known_model_costs_what_the_list_says_with_its_cache_and_its_long_context_tier(q):
    for name, provider in {
        f"anthropic/{SONNET}": "anthropic",
        "openai/gpt-5.6": "openai",
        "google/gemini-2.5-flash": "google",
        "openrouter/anthropic/claude-sonnet-4.5": "openrouter",
    }.items():
        model = q.add_model(name, key_env="K")
        assert model.price_source == "list" and Decimal(model.cached_price) < Decimal(model.input_price)
        for size in (10_000, 200_000, 200_001, 300_000):
            usage = Usage(
                input_tokens=size, cache_read_tokens=6000, cache_write_tokens=1000, output_tokens=500
            )
            due = calc_price(usage, model.model_id, provider_id=provider).total_price
            assert Decimal(to_credits(prices(q, name).cost(Tokens(size, 500, 6000, 1000)))) == due, (
                name,
                size,
            )


def test_a_famous_name_on_another_server_gets_no_price_unless_it_is_asked_for(q):
    for number, entry in enumerate(
        [
            {"profile": "ollama"},
            {"profile": "anthropic", "base_url": "http://localhost:4000"},
            {"profile": "anthropic", "base_url": "https://proxy.example/v1"},
            {"profile": "compatible", "base_url": "https://api.openai.com.example/v1"},
            {"profile": "vllm", "base_url": "https://ours.modal.run"},
        ]
    ):
        model_id = "gpt-4o" if entry["profile"] == "compatible" else SONNET
        assert q.add_model(f"m{number}", model_id=model_id, **entry).input_price is None, entry

    assert q.change_model("m2", list_prices=True).price_source == "list"
    assert q.add_model("anthropic/made-up", key_env="K").price_source is None
    with pytest.raises(InvalidInput, match="does not have made-up"):
        q.change_model("anthropic/made-up", list_prices=True)


def test_an_own_price_wins_and_its_cache_prices_keep_the_lists_proportions(q):
    name = q.add_model(f"anthropic/{SONNET}", key_env="K").name

    assert q.change_model(name, input_price=30, output_price=100).price_source == "own"
    own = prices(q, name)
    assert (own.cached, own.cache_write, own.tiers) == (to_atoms(3), to_atoms("37.5"), ())
    q.change_model(name, cached_price=0)
    assert prices(q, name).cached == 0

    with pytest.raises(InvalidInput, match="cannot go with"):
        q.change_model(name, list_prices=True, input_price=1, output_price=1)
    assert q.change_model(name, list_prices=True).price_source == "list"
    assert q.change_model(name, input_price="unset", output_price="unset").price_source is None


def test_the_lists_dollars_are_not_taken_for_another_currency(home, monkeypatch):
    monkeypatch.setenv("QUOTH_CURRENCY", "eur")
    with quoth.open(home) as q:
        model = q.add_model(f"anthropic/{SONNET}", key_env="K")
        assert model.price_source is None
        with pytest.raises(InvalidInput, match="credits here are in EUR"):
            q.change_model(model.name, list_prices=True)
