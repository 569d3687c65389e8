"""Usage, credits and monthly limits: an organisation's for its admins, and one's own. Amounts are decimal strings."""

from datetime import date
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from pydantic import Field, StrictFloat

from quoth.app import App
from quoth.interfaces.api.dependencies import Quoth, SignedIn
from quoth.interfaces.api.organisations import ORGANISATION, Admin
from quoth.platform.access.members import access_member, access_organisation
from quoth.platform.metering import credits, reports
from quoth.platform.metering.credits import Allowance, Credits
from quoth.platform.metering.money import to_atoms
from quoth.platform.metering.reports import Report, Selection
from quoth.service.shapes import Body, Shape

router = APIRouter(prefix=ORGANISATION, tags=["usage"])

_CSV: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/csv": {}}}}}


class Funds(Shape):
    credits: Credits | None = Field(description="Null if the organisation has no credit limit.")
    monthly_limit: str | None = Field(description="For each person without one of their own.")
    monthly_limits: dict[str, str] = Field(description="By person's id.")


class MonthlyLimit(Body):
    credits: Annotated[str, Field(max_length=40)] | StrictFloat | None = Field(
        description="Null removes the limit."
    )

    @property
    def atoms(self) -> int | None:
        return None if self.credits is None else to_atoms(self.credits)


def _everyones(
    _: Admin,
    organisation_id: str,
    since: date | None = None,
    until: date | None = None,
    person: str | None = None,
) -> Selection:
    return Selection(organisation_id, person, since, until)


def _member(organisation_id: str, app: Quoth, me: SignedIn) -> str:
    with app.database.read() as db:
        access_organisation(db, me.person_id, organisation_id, "member")
    return me.person_id


# The id of the person, who belongs to the organisation in the path.
Me = Annotated[str, Depends(_member)]


def _ones_own(
    me: Me, organisation_id: str, since: date | None = None, until: date | None = None
) -> Selection:
    return Selection(organisation_id, me, since, until)


Everyones = Annotated[Selection, Depends(_everyones)]
OnesOwn = Annotated[Selection, Depends(_ones_own)]


@router.get("/usage")
def get_usage(app: Quoth, selection: Everyones) -> Report:
    """Days are in UTC, and both ends are included."""
    with app.database.read() as db:
        return reports.report(db, selection)


@router.get("/usage.csv", **_CSV)
def export_usage(app: Quoth, selection: Everyones) -> Response:
    return _download(app, selection)


@router.get("/my-usage")
def get_own_usage(app: Quoth, selection: OnesOwn) -> Report:
    with app.database.read() as db:
        return reports.report(db, selection)


@router.get("/my-usage.csv", **_CSV)
def export_own_usage(app: Quoth, selection: OnesOwn) -> Response:
    return _download(app, selection)


@router.get("/my-allowance")
def get_own_allowance(app: Quoth, me: Me, organisation_id: str) -> Allowance:
    with app.database.read() as db:
        return credits.allowance_of(db, organisation_id, me)


@router.get("/credits")
def get_credits(app: Quoth, _: Admin, organisation_id: str) -> Funds:
    """Credits are granted by the operator, with `quoth admin credits`."""
    with app.database.read() as db:
        limits = credits.monthly_limits(db, organisation_id)
        return Funds(
            credits=credits.credits_of(db, organisation_id),
            monthly_limit=limits.get(None),
            monthly_limits={person: amount for person, amount in limits.items() if person},
        )


@router.put("/monthly-limit", status_code=204)
def set_default_monthly_limit(app: Quoth, admin: Admin, organisation_id: str, body: MonthlyLimit) -> None:
    with app.database.write() as db:
        credits.set_monthly_limit(db, organisation_id, None, body.atoms, by=admin)


@router.put("/members/{person_id}/monthly-limit", status_code=204)
def set_monthly_limit(
    app: Quoth, admin: Admin, organisation_id: str, person_id: str, body: MonthlyLimit
) -> None:
    with app.database.write() as db:
        access_member(db, admin, organisation_id, person_id)
        credits.set_monthly_limit(db, organisation_id, person_id, body.atoms, by=admin)


def _download(app: App, selection: Selection) -> Response:
    with app.database.read() as db:
        content = reports.to_csv(db, selection)
    return Response(
        content, media_type="text/csv", headers={"Content-Disposition": 'attachment; filename="usage.csv"'}
    )
