"""Organisations with their credits and models, and people's accounts."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import NotFound
from quoth.interfaces.api.console.guard import Admin, Support, Viewer
from quoth.interfaces.api.console.models import model_by_id
from quoth.interfaces.api.dependencies import Quoth
from quoth.platform.access.switch import read_switch
from quoth.platform.metering import availability, credits, money
from quoth.platform.store.tables.tenancy import Organisation, OrganisationMember, Person
from quoth.service.operations import tenancy
from quoth.service.shapes import Body, Link, Name, Offset, PageSize, Secret, Shape

router = APIRouter()

ORGANISATION = "/organisations/{organisation_id}"


class Tenant(Shape):
    id: str
    name: str
    members: int
    questions_enabled: bool
    credits: credits.Credits | None


class NewTenant(Body):
    name: Name
    admin_email: Secret


class CreditChange(Body):
    credits: Annotated[str, Field(max_length=40)]
    withdraw: bool = False


class EntitlementChange(Body):
    allowed: bool


class AccountInfo(Shape):
    id: str
    name: str
    email: str | None
    active: bool


class AccountChange(Body):
    active: bool


@router.get("/organisations")
def list_tenants(app: Quoth, _: Viewer) -> list[Tenant]:
    members = select(func.count()).where(OrganisationMember.organisation_id == Organisation.id)
    query = select(Organisation, members.scalar_subquery()).order_by(Organisation.name, Organisation.id)
    with app.database.read() as db:
        return [
            Tenant(
                id=each.id,
                name=each.name,
                members=count,
                questions_enabled=read_switch(db, each.id).enabled,
                credits=credits.credits_of(db, each.id),
            )
            for each, count in db.execute(query).all()
        ]


@router.post("/organisations", status_code=201)
def create_tenant(app: Quoth, me: Admin, body: NewTenant) -> Link:
    """Returns its first admin's invitation."""
    with me.write() as db:
        return Link(url=tenancy.create_organisation(db, app.settings, body.name, body.admin_email))


@router.post(f"{ORGANISATION}/credits", status_code=204)
def change_credits(me: Admin, organisation_id: str, body: CreditChange) -> None:
    """The first grant puts the organisation under a limit."""
    atoms = money.to_atoms(body.credits)
    with me.write() as db:
        credits.grant(db, _existing(db, organisation_id), -atoms if body.withdraw else atoms)


@router.delete(f"{ORGANISATION}/credits", status_code=204)
def lift_credit_limit(me: Admin, organisation_id: str) -> None:
    with me.write() as db:
        credits.lift_limit(db, _existing(db, organisation_id))


@router.get(f"{ORGANISATION}/entitlements")
def list_entitlements(app: Quoth, _: Viewer, organisation_id: str) -> dict[str, bool]:
    """By the model's name."""
    with app.database.read() as db:
        return availability.entitlements(db, _existing(db, organisation_id))


@router.put(f"{ORGANISATION}/entitlements/{{model_id}}", status_code=204)
def set_entitlement(me: Admin, organisation_id: str, model_id: str, body: EntitlementChange) -> None:
    with me.write() as db:
        model = model_by_id(db, model_id)
        availability.set_entitlement(db, _existing(db, organisation_id), model, allowed=body.allowed)


@router.get("/people")
def list_accounts(
    app: Quoth,
    _: Support,
    search: Annotated[str, Query(max_length=254)] = "",
    offset: Offset = 0,
    limit: PageSize = 100,
) -> list[AccountInfo]:
    columns, wanted = (Person.id, Person.name, Person.email), search.strip().lower()
    query = select(Person).where(or_(*(func.lower(c).contains(wanted, autoescape=True) for c in columns)))
    with app.database.read() as db:
        people = db.scalars(query.order_by(Person.name, Person.id).offset(offset).limit(limit))
        return [AccountInfo.model_validate(person) for person in people]


@router.patch("/people/{person_id}", status_code=204)
def update_account(me: Admin, person_id: str, body: AccountChange) -> None:
    """Only an operator can undo this deactivation."""
    with me.write() as db:
        tenancy.set_active(db, tenancy.find_account(db, person_id), active=body.active)


def _existing(db: Session, organisation_id: str) -> str:
    if db.get(Organisation, organisation_id) is None:
        raise NotFound("There is no such organisation.")
    return organisation_id
