"""What a model costs: its operator's own prices, or else those in the genai-prices list.

The list is the copy inside that package, whose updater is never started. It takes a tenth of a second to load, so it
is imported only for a model that it may know.
"""

import math
import re
from dataclasses import replace
from decimal import Decimal
from typing import TYPE_CHECKING

from quoth.lib.llm.addresses import is_loopback
from quoth.lib.llm.clouds import CLOUDS
from quoth.lib.llm.profiles import PROFILES
from quoth.platform.metering.money import ATOMS_PER_CREDIT, Prices
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.metering import Model

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice, TieredPrices

LIST_CURRENCY = "USD"


def prices_of(model: Model) -> Prices | None:
    """The prices that hold now. None for a model without any."""
    if model.input_price is None or model.output_price is None:
        return listed_prices(model) if model.list_prices else None
    # A cache price that was left out stands to the input price as it does in the list.
    percent = PROFILES[model.profile].cache_write_percent if model.profile in PROFILES else 100
    usual = None if model.local else listed_prices(model)
    if usual is None or not usual.input:
        usual = Prices(100, cached=100, cache_write=percent)
    cached, written = model.cached_price, model.cache_write_price
    return Prices(
        model.input_price,
        model.output_price,
        model.input_price * usual.cached // usual.input if cached is None else cached,
        model.input_price * usual.cache_write // usual.input if written is None else written,
    )


def is_at_listed_provider(model: Model) -> bool:
    """Whether its address is that of a provider in the list. A model's name says nothing of who runs it."""
    return _provider_at(model) is not None


def listed_prices(model: Model) -> Prices | None:
    """The list's prices at the provider that has its address, or else at its maker's."""
    provider = _provider_at(model)
    from genai_prices.data_snapshot import get_snapshot

    # Gemini takes its ids with or without this.
    model_id = model.model_id.removeprefix("models/")
    if provider is None and "/" in model_id:
        # As proxies write it: anthropic/claude-sonnet-5-5.
        provider, _, model_id = model_id.partition("/")
    try:
        _, listed = get_snapshot().find_provider_model(model_id, None, provider, None)
    except LookupError:
        return None
    return _converted(listed.get_prices(now()))


def _provider_at(model: Model) -> str | None:
    profile = PROFILES.get(model.profile)
    if model.local or profile is None or profile.self_hosted or is_loopback(model.base_url):
        return None
    if CLOUDS["aws"].serves(model.base_url):
        # The list knows only Bedrock's older address.
        return "aws"
    from genai_prices.data_snapshot import get_snapshot

    url = model.base_url.lower()
    host_end = f"{url}/".index("/", len("https://"))
    for provider in get_snapshot().providers:
        match = re.match(provider.api_pattern, url)
        # Many patterns stop short of the host's end, and would take api.openai.com.example.org for OpenAI.
        if match and "." not in url[match.end() : host_end]:
            return provider.id
    return None


def _converted(listed: "ModelPrice") -> Prices | None:
    from genai_prices.types import TieredPrices

    fresh, output = listed.input_mtok, listed.output_mtok
    if fresh is None or output is None:
        return None
    rates = [
        fresh if rate is None else rate
        for rate in (fresh, output, listed.cache_read_mtok, listed.cache_write_mtok)
    ]
    starts = {tier.start for rate in rates if isinstance(rate, TieredPrices) for tier in rate.tiers}

    def for_input_of(tokens: int) -> Prices:
        fresh, output, cached, written = (_atoms(rate, tokens) for rate in rates)
        return Prices(fresh, output, cached, written)

    return replace(for_input_of(0), tiers=tuple((start, for_input_of(start + 1)) for start in sorted(starts)))


def _atoms(rate: "Decimal | TieredPrices", input_tokens: int) -> int:
    if not isinstance(rate, Decimal):
        rate = next((tier.price for tier in reversed(rate.tiers) if input_tokens > tier.start), rate.base)
    return math.ceil(rate * ATOMS_PER_CREDIT)
