"""The models that have been added."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.errors import Conflict, InvalidInput, NotFound, Unavailable
from quoth.llm.profiles import ChatModel, Endpoint, find_profile
from quoth.store.tables.metering import Model

# The name by which people ask for no model at all.
QUOTES = "quotes"
ANSWERERS = ("explore", "quick")
CONTEXT_WINDOWS = range(1024, 100_000_001)


@dataclass(frozen=True, slots=True)
class ModelInfo:
    id: str
    name: str
    profile: str
    base_url: str
    model_id: str
    key_env: str | None
    answerer: str
    context_window: int
    reasoning: str | None

    @classmethod
    def of(cls, model: Model) -> "ModelInfo":
        return cls(*(getattr(model, name) for name in cls.__slots__))


def add_model(
    db: Session,
    name: str,
    *,
    profile: str,
    model_id: str,
    base_url: str | None = None,
    key_env: str | None = None,
    answerer: str = "explore",
    context_window: int | None = None,
    reasoning: str | None = None,
) -> Model:
    rules = find_profile(profile)
    if not re.fullmatch(r"\w[\w.:/@+-]{0,99}", name) or name == QUOTES:
        raise InvalidInput(f"{name!r} cannot be a model's name.", "Use letters, digits, dots and hyphens.")
    if db.scalar(select(Model.id).filter_by(name=name)):
        raise Conflict(
            f"There is already a model called {name!r}.", f"Run `quoth model remove {name}` first."
        )
    if not model_id.strip() or not model_id.isprintable():
        raise InvalidInput("The model id is empty or unprintable.", "Give the name that the server uses.")
    if key_env is not None and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", key_env):
        # Not repeated in the message: it is probably the key itself.
        raise InvalidInput("--key-env takes a variable's name, not the key.", "For example: OPENAI_API_KEY.")
    if answerer not in ANSWERERS:
        raise InvalidInput(f"There is no answerer {answerer!r} for a model.", "Choose explore or quick.")
    if context_window is not None and context_window not in CONTEXT_WINDOWS:
        raise InvalidInput("That context window is out of range.", "Give it in tokens, at least 1024.")
    if reasoning is not None and reasoning not in rules.reasoning_levels:
        levels = ", ".join(rules.reasoning_levels)
        raise InvalidInput(
            f"The {profile} profile has no reasoning level {reasoning!r}.", f"It has: {levels}."
        )
    model = Model(
        name=name,
        profile=profile,
        base_url=check_base_url(base_url or rules.base_url or ""),
        model_id=model_id.strip(),
        key_env=key_env,
        answerer=answerer,
        context_window=context_window or rules.context_window,
        reasoning=reasoning or rules.default_reasoning,
    )
    db.add(model)
    db.flush()
    return model


def list_models(db: Session) -> list[Model]:
    return list(db.scalars(select(Model).order_by(Model.created_at, Model.name)))


def find_model(db: Session, name: str) -> Model:
    model = db.scalar(select(Model).filter_by(name=name)) if name.isprintable() else None
    if model is None:
        raise NotFound(
            f"There is no model {name!r}.", "`quoth model list` shows them.", code="model_unavailable"
        )
    return model


def choose_model(db: Session, name: str | None) -> Model | None:
    """The named model, or else the first one added. None means the `quotes` answerer."""
    if name is None:
        return next(iter(list_models(db)), None)
    return None if name == QUOTES else find_model(db, name)


def freeze(model: Model, reasoning: str | None) -> ChatModel:
    profile = find_profile(model.profile)
    if reasoning is not None and reasoning not in profile.reasoning_levels:
        raise Unavailable(
            f"{model.name} has no reasoning level {reasoning!r}.", "Choose another.", code="model_unavailable"
        )
    key = None
    if model.key_env is not None:
        key = os.environ.get(model.key_env, "").strip()
        if not (key and key.isascii() and key.isprintable()):
            raise Unavailable(
                f"The variable {model.key_env} does not hold a key for {model.name}.",
                "Set it, or ask with --model quotes.",
                code="model_unavailable",
            )
    return ChatModel(Endpoint(model.base_url, model.model_id, key), profile, model.context_window, reasoning)


def check_base_url(url: str) -> str:
    url = url.strip()
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if (
        not usable
        or not url.isascii()
        or not url.isprintable()
        or " " in url
        or parts.query
        or parts.fragment
    ):
        raise InvalidInput("The base URL is missing or malformed.", "Give one like http://localhost:8000/v1.")
    if "@" in parts.netloc:
        raise InvalidInput("The base URL must not hold a password.", "Use --key-env.")
    return url.rstrip("/").removesuffix("/chat/completions")
