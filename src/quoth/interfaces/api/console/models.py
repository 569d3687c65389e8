"""The model catalogue. A key goes in and never comes out."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy.orm import Session

from quoth.base.cancellation import Cancellation
from quoth.base.errors import NotFound
from quoth.interfaces.api.console.guard import Admin, Viewer
from quoth.interfaces.api.dependencies import Quoth
from quoth.lib.llm.profiles import PROFILES
from quoth.platform.access.audit import audit
from quoth.platform.metering import catalogue, probing
from quoth.platform.metering.catalogue import ModelInfo
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from quoth.platform.store.tables.metering import Model
from quoth.service.operations import models
from quoth.service.shapes import Body, Id, Name, Secret, Shape

router = APIRouter()

Price = Annotated[str, Field(max_length=40, description="In credits for a million tokens.")]


class ModelOptions(Body):
    """What is left out stays as it is."""

    # No `key_env`: it would let a browser send any of the server's variables to an address of its choice.
    key: Annotated[str, Field(max_length=10_000)] | None = None
    answerer: Literal["explore", "quick"] | None = None
    context_window: int | None = None
    max_output_tokens: int | None = None
    reasoning: Id | None = None
    input_price: Price | None = None
    output_price: Price | None = None
    cached_price: Price | None = None
    cache_write_price: Price | None = None
    local: bool | None = None
    enabled: bool | None = None
    restricted: bool | None = None


class NewModel(ModelOptions):
    name: Name
    profile: Id
    model_id: Secret
    base_url: Secret | None = None


class ProfileInfo(Shape):
    name: str
    base_url: str | None
    context_window: int
    reasoning_levels: list[str]
    usual_key_variable: str | None


def model_by_id(db: Session, model_id: str) -> Model:
    if (model := db.get(Model, model_id)) is None:
        raise NotFound("There is no such model.")
    return model


@router.get("/profiles")
def list_profiles(_: Viewer) -> list[ProfileInfo]:
    return [ProfileInfo.model_validate(profile) for profile in PROFILES.values()]


@router.get("/models")
def list_catalogue(app: Quoth, _: Viewer) -> list[ModelInfo]:
    with app.database.read() as db:
        return [ModelInfo.of(model) for model in catalogue.list_models(db)]


@router.post("/models", status_code=201)
def add_model(app: Quoth, me: Admin, body: NewModel) -> ModelInfo:
    with me.write() as db:
        return models.add_model(db, app.vault, **body.model_dump())


@router.patch("/models/{model_id}")
def change_model(app: Quoth, me: Admin, model_id: str, body: ModelOptions) -> ModelInfo:
    with me.write() as db:
        return models.change_model(db, app.vault, model_by_id(db, model_id), **body.model_dump())


@router.delete("/models/{model_id}", status_code=204)
def remove_model(me: Admin, model_id: str) -> None:
    with me.write() as db:
        models.remove_model(db, model_by_id(db, model_id))


@router.post("/models/{model_id}/test")
def test_model(app: Quoth, me: Admin, model_id: str) -> list[probing.Check]:
    """One or two small real calls, metered to the data folder's own organisation."""
    with me.write() as db:
        model = model_by_id(db, model_id)
        audit(db, None, None, "model_tested", model=model.name)
    caller = Caller(Payer(app.owner.organisation_id), Cancellation())
    return probing.try_model(app.gateway, caller, catalogue.freeze(model, model.reasoning), model.answerer)
