"""Everywhere that text can be sent: the catalogue's models, and the embedder and reranker in the settings."""

import hashlib
from decimal import Decimal

from sqlalchemy.orm import Session

from quoth.base.settings import Settings
from quoth.lib.llm.addresses import check_base_url
from quoth.platform.metering import catalogue
from quoth.platform.metering.limits import Recipient
from quoth.platform.metering.money import Prices, to_atoms


def embedder(settings: Settings) -> Recipient | None:
    """None for the built-in one, which runs inside Quoth and so may see anything."""
    url, model = settings.embedding_url, settings.embedding_model
    return _endpoint("embedder", url, model, settings.embedding_is_local, settings.embedding_price)


def reranker(settings: Settings) -> Recipient | None:
    url, model = settings.rerank_url, settings.rerank_model
    return _endpoint("reranker", url, model, settings.rerank_is_local, settings.rerank_price)


def all_recipients(db: Session, settings: Settings) -> list[Recipient]:
    models = [catalogue.recipient_of(model) for model in catalogue.list_models(db)]
    return models + [recipient for recipient in (embedder(settings), reranker(settings)) if recipient]


def _endpoint(
    kind: str, url: str | None, model: str | None, local: bool, price: Decimal | None
) -> Recipient | None:
    if url is None or model is None:
        return None
    digest = hashlib.sha256(f"{check_base_url(url)} {model}".encode()).hexdigest()[:16]
    prices = None if price is None else Prices.flat(to_atoms(price))
    return Recipient(f"{kind}_{digest}", model, kind, local, prices)
