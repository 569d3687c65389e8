"""Changes to the model catalogue, which decide where text is sent."""

from typing import Any

from sqlalchemy.orm import Session

from quoth.access.audit import audit
from quoth.metering import catalogue
from quoth.metering.catalogue import ModelInfo
from quoth.metering.entries import change_entry
from quoth.store.tables.metering import Model
from quoth.store.vault import Vault


def add_model(db: Session, vault: Vault, name: str, **entry: Any) -> ModelInfo:
    model = catalogue.add_model(db, vault, name, **entry)
    audit(db, None, None, "model_added", model=model.name, address=model.base_url)
    return ModelInfo.of(model)


def change_model(db: Session, vault: Vault, model: Model, **options: Any) -> ModelInfo:
    change_entry(vault, model, **options)
    # Only their names: one may be the key.
    given = sorted(name for name, value in options.items() if value is not None)
    audit(db, None, None, "model_changed", model=model.name, options=given)
    return ModelInfo.of(model)


def remove_model(db: Session, model: Model) -> None:
    db.delete(model)
    audit(db, None, None, "model_removed", model=model.name)
