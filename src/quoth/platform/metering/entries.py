"""Checking a catalogue entry: when it is written, and again whenever it is used."""

import re
from typing import Any, TypedDict, Unpack

from quoth.base.errors import InvalidInput
from quoth.lib.llm.addresses import check_base_url, is_loopback
from quoth.lib.llm.clouds import CLOUDS
from quoth.lib.llm.headers import check_headers
from quoth.lib.llm.profiles import PROFILES, PROVIDERS, Profile, find_profile
from quoth.platform.metering.money import Amount, to_atoms
from quoth.platform.metering.pricing import is_at_listed_provider, listed_prices
from quoth.platform.store.tables.metering import Model
from quoth.platform.store.vault import Vault

# The name by which people ask for no model at all.
QUOTES = "quotes"
# In place of a price: there is none. In place of a reasoning level: send none, and offer none.
UNSET = "unset"
ANSWERERS = ("explore", "quick")
CONTEXT_WINDOWS = range(1024, 100_000_001)
MAX_PRICE = to_atoms(10_000)
PRICES = ("input_price", "output_price", "cached_price", "cache_write_price")


class Options(TypedDict, total=False):
    """What can be set on a model, and changed later. None leaves it as it is."""

    key_env: str | None
    key: str | None
    # True uses this machine's credentials for the profile's cloud, in place of a key.
    sign_in: bool | None
    # They replace all that it has.
    headers: dict[str, str] | None
    answerer: str | None
    context_window: int | None
    # 0 goes back to the default.
    max_output_tokens: int | None
    reasoning: str | None
    reasoning_levels: list[str] | None
    # In credits for a million tokens.
    input_price: Amount | None
    output_price: Amount | None
    cached_price: Amount | None
    cache_write_price: Amount | None
    # True puts the price list's prices in place of its own.
    list_prices: bool | None
    local: bool | None
    # True also forgets a failed tool check.
    enabled: bool | None
    restricted: bool | None


def new_entry(
    vault: Vault,
    name: str,
    profile: str | None = None,
    model_id: str | None = None,
    base_url: str | None = None,
    **options: Unpack[Options],
) -> Model:
    """Without a profile, the name must be PROVIDER/MODEL. At a listed provider, it takes the list's prices."""
    if not re.fullmatch(r"\w[\w.:/@+-]{0,99}", name) or name == QUOTES:
        raise InvalidInput(f"{name!r} cannot be a model's name.", "Use letters, digits, dots and hyphens.")
    usual_id = name
    if profile is None:
        provider, _, usual_id = name.partition("/")
        profile = PROVIDERS.get(provider.lower(), provider.lower())
        if profile not in PROFILES or not (usual_id or model_id):
            raise InvalidInput(
                f"{name!r} does not name a provider and a model.",
                f"Write PROVIDER/MODEL, like ollama/qwen3, or give --profile. Providers: {', '.join(PROFILES)}.",
            )
    rules = find_profile(profile.lower())
    model_id = (usual_id if model_id is None else model_id).strip()
    if not model_id or not model_id.isprintable():
        raise InvalidInput("The model id is empty or unprintable.", "Give the name that the server uses.")
    url = _address(rules, base_url)
    model = Model(name=name, profile=rules.name, base_url=url, model_id=model_id, answerer="explore")
    model.context_window, model.enabled, model.restricted = rules.context_window, True, False
    # Anything else on this machine may be a proxy, and Ollama passes its "cloud" models on.
    model.local = rules.self_hosted and is_loopback(url) and not model_id.lower().endswith("cloud")
    model.reasoning_levels, model.list_prices, model.sign_in = [], False, False
    if not options.get("reasoning") and not options.get("reasoning_levels") and _reasons(rules, model):
        options["reasoning"] = rules.default_reasoning
    change_entry(vault, model, **options)
    if all(options.get(name) is None for name in ("list_prices", *PRICES)):
        model.list_prices = is_at_listed_provider(model)
    if url == rules.base_url and rules.usual_key_variable and not (model.key_env or model.sealed_key):
        raise InvalidInput(
            f"{name} needs a key, and Quoth reads none unasked.",
            f"Add --key-env {rules.usual_key_variable}, or --ask-key to store one encrypted.",
            code="key_missing",
        )
    has_credentials = model.key_env or model.sealed_key or model.sign_in or model.sealed_headers
    if rules.cloud in ("aws", "google") and CLOUDS[rules.cloud].serves(url) and not has_credentials:
        raise InvalidInput(
            f"{name} needs credentials, and Quoth reads none unasked.",
            "Add --sign-in to use this machine's for the cloud, or give a key with --key-env or --ask-key.",
            code="key_missing",
        )
    return model


def change_entry(vault: Vault, model: Model, **options: Unpack[Options]) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise InvalidInput(f"A model has no option {min(unknown)!r} to set.", "To move it, add it again.")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() & {"answerer", "context_window", "local", "enabled", "restricted"}:
        setattr(model, name, given[name])
    if "max_output_tokens" in given:
        model.max_output_tokens = options["max_output_tokens"] or None
    if options.get("enabled"):
        model.tool_failure = None
    _set_prices(model, {name: given[name] for name in given.keys() & PRICES}, options.get("list_prices"))
    _set_key(vault, model, options.get("key_env"), options.get("key"))
    _set_sign_in(model, options.get("sign_in"), has_new_key=bool(given.keys() & {"key", "key_env"}))
    if "headers" in given:
        headers = check_headers(given["headers"])
        model.sealed_headers = {name: vault.seal(value) for name, value in headers.items()}
    _set_reasoning(model, options.get("reasoning"), options.get("reasoning_levels"))
    check_entry(model)


def check_entry(model: Model) -> Profile:
    """The entry's profile. Raises if that is unknown, or conflicts with the entry."""
    rules = find_profile(model.profile)
    if model.answerer not in ANSWERERS:
        raise InvalidInput(
            f"There is no answerer {model.answerer!r} for a model.", "Choose explore or quick."
        )
    if model.context_window not in CONTEXT_WINDOWS:
        raise InvalidInput("That context window is out of range.", "Give it in tokens, at least 1024.")
    if model.max_output_tokens is not None and not 16 <= model.max_output_tokens <= model.context_window // 2:
        raise InvalidInput("That output limit is out of range.", "Give from 16 tokens to half of the window.")
    for level in (model.reasoning, *model.reasoning_levels):
        if level is not None and level not in rules.reasoning_levels:
            raise InvalidInput(
                f"The {rules.name} profile has no reasoning level {level!r}.",
                f"It has: {', '.join(rules.reasoning_levels)}.",
            )
        if level is not None and not _reasons(rules, model):
            raise InvalidInput(
                f"{model.model_id} takes no reasoning level.", f"Set its reasoning to {UNSET}."
            )
        if not _takes_tools_at(rules, model, level):
            raise InvalidInput(
                f"{model.model_id} refuses tools over Chat Completions{f' at level {level}' if level else ''}.",
                "Add it with the profile openai-responses.",
            )
    return rules


def is_key(text: str) -> bool:
    return bool(text) and text.isascii() and text.isprintable()


def _address(rules: Profile, given: str | None) -> str:
    remedy = f"Give --base-url {rules.address_form}." if rules.address_form else "Give one with --base-url."
    if not (given or rules.base_url):
        raise InvalidInput(f"The {rules.name} profile has no usual address.", remedy)
    url = check_base_url(given or rules.base_url or "", rules.base_path)
    if not re.match(rules.address_pattern, url):
        raise InvalidInput(f"That is not an address for the {rules.name} profile.", remedy)
    return url


def _reasons(rules: Profile, model: Model) -> bool:
    return not (rules.plain_models and re.match(rules.plain_models, model.model_id))


def _takes_tools_at(rules: Profile, model: Model, level: str | None) -> bool:
    return model.answerer != "explore" or all(
        level in levels
        for pattern, levels in rules.levels_with_tools.items()
        if re.match(pattern, model.model_id)
    )


def _set_prices(model: Model, own: dict[str, Amount], from_list: bool | None) -> None:
    amounts = {name: _price(amount) for name, amount in own.items()}
    if from_list:
        if any(amount is not None for amount in amounts.values()):
            raise InvalidInput("--list-prices cannot go with a price of your own.", "Choose one of the two.")
        amounts = dict.fromkeys(PRICES)
    for name, amount in amounts.items():
        setattr(model, name, amount)
    is_partial = None in (model.input_price, model.output_price)
    if is_partial and any(getattr(model, name) is not None for name in PRICES):
        raise InvalidInput(
            "A price needs both its input and its output.",
            "Give --input-price and --output-price, or unset every price.",
        )
    if from_list is not None:
        model.list_prices = from_list
    elif is_partial and "input_price" in own:
        # Unset means no price, and not the list's.
        model.list_prices = False
    if from_list and listed_prices(model) is None:
        raise InvalidInput(
            f"The price list does not have {model.model_id}.", "Give its input and output prices yourself."
        )


def _price(amount: Amount) -> int | None:
    if str(amount).strip().lower() == UNSET:
        return None
    if (atoms := to_atoms(amount)) > MAX_PRICE:
        raise InvalidInput("That price is over 10,000 credits.", "Give it for a million tokens.")
    return atoms


def _set_key(vault: Vault, model: Model, variable: str | None, key: str | None) -> None:
    if variable is not None and key is not None:
        raise InvalidInput("A model has one key.", "Give --key-env or --ask-key, not both.")
    if variable is not None:
        # Gemini's keys would pass for names.
        if not re.fullmatch(r"(?!AIza)[A-Za-z_][A-Za-z0-9_]*", variable):
            # Not repeated in the message: it is probably the key itself.
            raise InvalidInput(
                "--key-env takes a variable's name, not the key.", "For example: OPENAI_API_KEY."
            )
        model.key_env, model.sealed_key = variable, None
    elif key is not None:
        if not is_key(key.strip()):
            raise InvalidInput("The key is empty, or holds characters that no key has.", "Paste it again.")
        model.key_env, model.sealed_key = None, vault.seal(key.strip())


def _set_sign_in(model: Model, sign_in: bool | None, *, has_new_key: bool) -> None:
    """A key and signing in each replace the other."""
    if not sign_in:
        model.sign_in = model.sign_in and sign_in is None and not has_new_key
        return
    if has_new_key:
        raise InvalidInput("A model that signs in takes no key.", "Give --sign-in or a key, not both.")
    if find_profile(model.profile).cloud is None:
        able = ", ".join(name for name, profile in PROFILES.items() if profile.cloud)
        raise InvalidInput(
            f"The {model.profile} profile cannot sign in.", f"Give it a key. These can: {able}."
        )
    if not (model.base_url.startswith("https:") or is_loopback(model.base_url)):
        raise InvalidInput("A cloud's credentials are not sent over plain HTTP.", "Give an https address.")
    model.sign_in, model.key_env, model.sealed_key = True, None, None


def _set_reasoning(model: Model, default: str | None, levels: list[str] | None) -> None:
    rules = find_profile(model.profile)
    default = default and default.lower()
    if default == UNSET:
        model.reasoning, model.reasoning_levels = None, []
    elif default or levels:
        usual = [level for level in rules.usual_levels if _takes_tools_at(rules, model, level)]
        offered = [level.lower() for level in levels or model.reasoning_levels or usual]
        preferred = (level for level in (model.reasoning, rules.default_reasoning) if level in offered)
        model.reasoning = default or next(preferred, None) or offered[0]
        order = {level: rank for rank, level in enumerate(rules.reasoning_levels)}
        model.reasoning_levels = sorted({*offered, model.reasoning}, key=lambda level: order.get(level, -1))
