"""The models that have been added. It belongs to the installation; `availability` says who may use what."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden, InvalidInput, NotFound, Unavailable
from quoth.lib.llm.clouds import CLOUDS
from quoth.lib.llm.profiles import ChatModel, Endpoint
from quoth.platform.metering.entries import PRICES, check_entry, is_key
from quoth.platform.metering.limits import Recipient
from quoth.platform.metering.money import optional_credits
from quoth.platform.metering.pricing import prices_of
from quoth.platform.store.tables.metering import Model
from quoth.platform.store.vault import Vault


@dataclass(frozen=True, slots=True)
class ModelInfo:
    """An entry as its operator sees it. Prices are in credits for a million tokens."""

    id: str
    name: str
    profile: str
    base_url: str
    model_id: str
    key_env: str | None
    answerer: str
    context_window: int
    max_output_tokens: int | None
    reasoning: str | None
    reasoning_levels: list[str]
    local: bool
    enabled: bool
    restricted: bool
    input_price: str | None
    output_price: str | None
    cached_price: str | None
    cache_write_price: str | None
    # Whether those prices are the operator's own, or the price list's for today.
    price_source: Literal["own", "list"] | None
    # Whether it takes the list's prices when it has none of its own.
    list_prices: bool
    # Why it failed its last tool check.
    tool_failure: str | None
    has_stored_key: bool
    # Whether it signs in to its cloud, in place of a key.
    sign_in: bool
    header_names: list[str]
    capabilities: list[str]

    @classmethod
    def of(cls, model: Model) -> "ModelInfo":
        amounts = [getattr(model, name) for name in PRICES]
        source = None if model.input_price is None else "own"
        if source is None and (listed := prices_of(model)):
            amounts, source = [listed.input, listed.output, listed.cached, listed.cache_write], "list"
        derived: dict[str, Any] = dict(zip(PRICES, map(optional_credits, amounts), strict=True))
        derived |= {"price_source": source, "header_names": list(model.sealed_headers or ())}
        derived |= {"has_stored_key": model.sealed_key is not None, "capabilities": capabilities(model)}
        return cls(**{name: getattr(model, name) for name in cls.__slots__ if name not in derived}, **derived)


@dataclass(frozen=True, slots=True)
class Frozen:
    """A copy of an entry for one attempt. Later changes to the catalogue do not reach it."""

    recipient: Recipient
    model: ChatModel
    sealed_key: str | None = field(repr=False)
    sealed_headers: dict[str, str] = field(default_factory=dict, repr=False)

    def unlocked(self, vault: Vault) -> ChatModel:
        try:
            key = self.model.endpoint.key if self.sealed_key is None else vault.unseal(self.sealed_key)
            headers = {name: vault.unseal(value) for name, value in self.sealed_headers.items()}
        except Unavailable as error:
            raise cannot_run(self.recipient.name, error.message, error.remedy) from None
        return replace(self.model, endpoint=replace(self.model.endpoint, key=key, headers=headers))


def list_models(db: Session) -> list[Model]:
    return list(db.scalars(select(Model).order_by(Model.created_at, Model.name)))


def find_model(db: Session, name: str) -> Model:
    model = db.scalar(select(Model).filter_by(name=name)) if name.isprintable() else None
    if model is None:
        raise no_such_model(name)
    return model


def capabilities(model: Model) -> list[str]:
    """What Quoth's requests to this model rely on."""
    needs = ["tools" if model.answerer == "explore" else "structured_output"]
    return needs + ["reasoning"] * bool(model.reasoning_levels)


def recipient_of(model: Model) -> Recipient:
    return Recipient(model.id, model.name, "model", model.local, prices_of(model))


def freeze(model: Model, reasoning: str | None) -> Frozen:
    """Raises if the entry cannot run at this level. It never runs at another instead."""
    try:
        profile = check_entry(model)
    except InvalidInput as error:
        raise cannot_run(model.name, error.message, "The operator can add it again.") from None
    if reasoning is not None and reasoning not in model.reasoning_levels:
        raise cannot_run(model.name, "Its reasoning levels conflict.", "The operator can add it again.")
    key = None
    if model.key_env is not None and not is_key(key := os.environ.get(model.key_env, "").strip()):
        raise cannot_run(
            model.name,
            f"The variable {model.key_env} does not hold a key.",
            "Set it where Quoth runs, or choose another model, such as quotes.",
        )
    cloud = profile.cloud if model.sign_in else None
    if cloud is not None and not CLOUDS[cloud].is_installed():
        remedy = f"Install Quoth with its `{CLOUDS[cloud].extra}` extra."
        raise cannot_run(model.name, "The library that signs in to its cloud is missing.", remedy)
    endpoint = Endpoint(model.base_url, model.model_id, key, profile.wire, model.local, cloud=cloud)
    chat_model = ChatModel(endpoint, profile, model.context_window, reasoning, model.max_output_tokens)
    return Frozen(recipient_of(model), chat_model, model.sealed_key, model.sealed_headers or {})


def lacks_tools(model: Model) -> bool:
    """Whether it is to explore, although it has failed its tool check."""
    return model.answerer == "explore" and model.tool_failure is not None


def no_such_model(name: str) -> NotFound:
    return NotFound(
        f"There is no model {name[:100]!r}.", "`quoth model list` shows them.", code="model_unavailable"
    )


def cannot_run(name: str, cause: str, remedy: str) -> Forbidden:
    return Forbidden(f"{name} cannot be used. {cause}", remedy, code="model_unavailable")
