"""Usage, credits and monthly limits: an organisation's for its admins, and one's own. Amounts are decimal strings."""

from datetime import date
from typing import Annotated

from pydantic import Field, StrictFloat
from sqlalchemy import select

from quoth.app import App
from quoth.platform.access.members import require_organisation_role
from quoth.platform.identity.tokens import Authenticated
from quoth.platform.metering import credits, reports
from quoth.platform.metering.credits import Allowance, Credits
from quoth.platform.metering.money import to_atoms, to_credits
from quoth.platform.metering.reports import Report, Selection
from quoth.platform.store.tables.metering import MonthlyLimit
from quoth.service.people.organisations import OrganisationAdmin
from quoth.service.shapes import Body, Shape


class Funds(Shape):
    credits: Credits | None = Field(description="Null if the organisation has no credit limit.")
    monthly_limit: str | None = Field(description="For each person without one of their own.")
    monthly_limits: dict[str, str] = Field(description="By person's id.")
    currency: str = Field(description="One credit is one unit of it.")


class MonthlyLimitChange(Body):
    credits: Annotated[str, Field(max_length=40)] | StrictFloat | None = Field(
        description="Null removes the limit."
    )

    @property
    def atoms(self) -> int | None:
        return None if self.credits is None else to_atoms(self.credits)


def get_usage(
    app: App,
    admin: OrganisationAdmin,
    since: date | None = None,
    until: date | None = None,
    person: str | None = None,
) -> Report:
    """Days are in UTC, and both ends are included."""
    with app.database.read() as db:
        return reports.report(
            db, Selection(admin.organisation_id, person, since, until), app.settings.currency
        )


def export_usage(
    app: App,
    admin: OrganisationAdmin,
    since: date | None = None,
    until: date | None = None,
    person: str | None = None,
) -> bytes:
    with app.database.read() as db:
        return reports.to_csv(db, Selection(admin.organisation_id, person, since, until))


def get_own_usage(
    app: App, me: Authenticated, organisation_id: str, since: date | None = None, until: date | None = None
) -> Report:
    with app.database.read() as db:
        require_organisation_role(db, me.person_id, organisation_id, "member")
        return reports.report(
            db, Selection(organisation_id, me.person_id, since, until), app.settings.currency
        )


def export_own_usage(
    app: App, me: Authenticated, organisation_id: str, since: date | None = None, until: date | None = None
) -> bytes:
    with app.database.read() as db:
        require_organisation_role(db, me.person_id, organisation_id, "member")
        return reports.to_csv(db, Selection(organisation_id, me.person_id, since, until))


def get_own_allowance(app: App, me: Authenticated, organisation_id: str) -> Allowance:
    with app.database.read() as db:
        require_organisation_role(db, me.person_id, organisation_id, "member")
        return credits.allowance_of(db, organisation_id, me.person_id)


def get_credits(app: App, admin: OrganisationAdmin) -> Funds:
    """Credits are granted by the operator, with `quoth admin credits`."""
    with app.database.read() as db:
        rows = db.scalars(select(MonthlyLimit).filter_by(organisation_id=admin.organisation_id))
        limits = {row.person_id: to_credits(row.atoms) for row in rows}
        return Funds(
            credits=credits.credits_of(db, admin.organisation_id),
            monthly_limit=limits.get(None),
            monthly_limits={person: amount for person, amount in limits.items() if person},
            currency=app.settings.currency,
        )


def set_default_monthly_limit(app: App, admin: OrganisationAdmin, request: MonthlyLimitChange) -> None:
    with admin.write(app) as db:
        credits.set_monthly_limit(db, admin.organisation_id, None, request.atoms, by=admin.person_id)


def set_monthly_limit(
    app: App, admin: OrganisationAdmin, person_id: str, request: MonthlyLimitChange
) -> None:
    with admin.write(app) as db:
        admin.find_member(db, person_id)
        credits.set_monthly_limit(db, admin.organisation_id, person_id, request.atoms, by=admin.person_id)
