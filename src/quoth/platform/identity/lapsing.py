"""What lapses unless a sign-on is renewed. Quoth hears nothing when someone leaves the provider.

These are conditions for the queries that read, so nothing waits for a clean-up.
"""

from sqlalchemy import and_, bindparam, or_, select

from quoth.platform.store.tables.base import UtcTime, now
from quoth.platform.store.tables.identity import Directory, DirectoryUser, SignOn
from quoth.platform.store.tables.tenancy import GroupMember, OrganisationMember, Person

NOW = bindparam("lapsed_by", callable_=now, type_=UtcTime)

# Of a GroupMember. A place that has lapsed grants nothing, but a denial must still follow it.
PLACE_HOLDS = or_(GroupMember.lapses_at.is_(None), GroupMember.lapses_at > NOW)

# SCIM will say when they leave. A directory answers only for an account that is in no other organisation.
_KEPT_CURRENT = (
    select(DirectoryUser.person_id)
    .join(Directory)
    .where(DirectoryUser.person_id == Person.id, DirectoryUser.user_name.is_not(None))
    .where(Directory.hash.is_not(None))
    .where(
        ~select(OrganisationMember.person_id)
        .where(OrganisationMember.person_id == DirectoryUser.person_id)
        .where(OrganisationMember.organisation_id != DirectoryUser.organisation_id)
        .correlate(DirectoryUser)
        .exists()
    )
    .correlate(Person)
    .exists()
)

# Of a Person: their password, sign-ins and API tokens do not work until they sign on again.
SIGN_ON_HAS_LAPSED = and_(
    select(SignOn.subject)
    .where(SignOn.person_id == Person.id, SignOn.lapses_at <= NOW)
    .correlate(Person)
    .exists(),
    ~_KEPT_CURRENT,
)
