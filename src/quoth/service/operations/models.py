"""Changes to the model catalogue, which decide where text is sent."""

from dataclasses import asdict
from typing import Any

from sqlalchemy.orm import Session

from quoth.platform.access.audit import audit
from quoth.platform.metering import catalogue
from quoth.platform.metering.catalogue import ModelInfo
from quoth.platform.metering.entries import change_entry
from quoth.platform.store.tables.metering import Model
from quoth.platform.store.vault import Vault


def add_model(db: Session, vault: Vault, name: str, **entry: Any) -> ModelInfo:
    model = catalogue.add_model(db, vault, name, **entry)
    audit(db, None, None, "model_added", model=model.name, address=model.base_url)
    return ModelInfo.of(model)


def change_model(db: Session, vault: Vault, model: Model, **options: Any) -> ModelInfo:
    before = asdict(ModelInfo.of(model))
    change_entry(vault, model, **options)
    after = ModelInfo.of(model)
    # A form sends every option, which would hide the one that changed, such as `local`.
    changed = {name: value for name, value in asdict(after).items() if value != before[name]}
    if options.get("key") is not None:
        changed["key"] = "replaced"
    audit(db, None, None, "model_changed", model=model.name, **changed)
    return after


def remove_model(db: Session, model: Model) -> None:
    db.delete(model)
    audit(db, None, None, "model_removed", model=model.name)
