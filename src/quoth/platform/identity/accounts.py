"""Signing in, setting passwords, and ending someone's access."""

import re
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from quoth.base.errors import Conflict, InvalidInput, NotFound, Unauthenticated
from quoth.platform.identity import passwords, throttle, tokens
from quoth.platform.identity.secrets import fingerprint
from quoth.platform.identity.throttle import RateLimit
from quoth.platform.identity.tokens import Holder
from quoth.platform.store.database import Database
from quoth.platform.store.tables.identity import Invitation, SignOn
from quoth.platform.store.tables.tenancy import Installation, Person

SIGN_IN_WINDOW = timedelta(minutes=15)
# Tight for one address at one account, so that a stranger's guesses do not easily lock its owner out.
GUESSES_AT_ACCOUNT_FROM_ADDRESS = 10
GUESSES_AT_ACCOUNT = 50
GUESSES_FROM_ADDRESS = 200


def check_email(email: str) -> str:
    email = email.strip().lower()
    if len(email) > 254 or not email.isprintable() or not re.fullmatch(r"[^@\s]+@[^@\s]+", email):
        raise InvalidInput("That is not an e-mail address.", "Give one like name@example.com.")
    return email


def find_person(db: Session, email: str) -> Person | None:
    return db.scalar(select(Person).filter_by(email=email.strip().lower()))


def sign_in(database: Database, email: str, password: str, address: str) -> str:
    """Returns the new cookie's secret."""
    with database.read() as db:
        person = find_person(db, email)
    stored = person.password_hash if person and person.active else None
    _check_password(database, email.strip().lower(), address, stored, password)
    assert person is not None
    with database.write() as db:
        # A reset or a deactivation may have come while the password was being checked.
        current = db.get_one(Person, person.id)
        if current.password_hash != stored or not current.active:
            raise _wrong_password()
        return start_session(db, person.id)


def start_session(db: Session, person_id: str) -> str:
    return tokens.issue(db, person_id, "cookie", tokens.COOKIE_LIFETIME)[1]


def confirm_password(database: Database, person: Person, password: str, address: str) -> None:
    _check_password(database, person.email or person.id, address, person.password_hash, password)


def change_password(database: Database, holder: Holder, current: str, new: str, address: str) -> None:
    """Ends the person's other sign-ins."""
    with database.read() as db:
        person = db.get_one(Person, holder.person_id)
    confirm_password(database, person, current, address)
    password_hash = passwords.hash_password(new)
    with database.write() as db:
        row = db.get_one(Person, person.id)
        if row.password_hash != person.password_hash:
            raise _wrong_password()
        row.password_hash = password_hash
        tokens.revoke_all(db, person.id, "cookie", "password", keep=holder.token_id)


def issue_password_link(db: Session, person_id: str) -> str:
    """The secret of a one-time link that sets a password. Earlier links stop working."""
    tokens.revoke_all(db, person_id, "password")
    return tokens.issue(db, person_id, "password", tokens.PASSWORD_LINK_LIFETIME)[1]


def person_for_link(db: Session, secret: str) -> Person:
    holder = tokens.find_holder(db, "password", secret)
    if holder is None:
        raise NotFound("This link has expired or has been used.", "Ask whoever runs Quoth for a new one.")
    return db.get_one(Person, holder.person_id)


def use_password_link(
    database: Database, secret: str, password: str, email: str | None, name: str | None
) -> str:
    """Set the password, and for the owner's first link their address and name. Returns a cookie's secret."""
    with database.read() as db:
        person_for_link(db, secret)
    password_hash = passwords.hash_password(password)
    with database.write() as db:
        person = person_for_link(db, secret)
        if person.email is None:
            if find_person(db, address := check_email(email or "")):
                raise Conflict("Another account has that address.", "Use a different one.")
            person.email, person.name = address, name or person.name
        else:
            # A reset may follow a break-in, so every way in that an intruder could have made goes with it.
            tokens.revoke_all(db, person.id, "api")
            db.execute(delete(SignOn).filter_by(person_id=person.id))
        tokens.revoke_all(db, person.id, "cookie", "password")
        person.password_hash = password_hash
        return start_session(db, person.id)


def set_active(db: Session, person: Person, *, active: bool) -> None:
    if not active:
        if db.scalar(select(Installation.id).filter_by(owner_id=person.id)):
            raise Conflict("The data folder's owner cannot be deactivated.", "Reset their password instead.")
        # Deleted, not merely refused, so that reactivating revives nothing.
        tokens.revoke_all(db, person.id, "cookie", "api", "password")
        db.execute(delete(Invitation).filter_by(invited_by=person.id))
    person.active = active


def _check_password(
    database: Database, account: str, address: str, stored: str | None, password: str
) -> None:
    account, address = fingerprint(account), fingerprint(address)
    limits = (
        RateLimit(f"sign-in:{account}:{address}", GUESSES_AT_ACCOUNT_FROM_ADDRESS, SIGN_IN_WINDOW),
        RateLimit(f"sign-in:{account}", GUESSES_AT_ACCOUNT, SIGN_IN_WINDOW),
        RateLimit(f"sign-in:{address}", GUESSES_FROM_ADDRESS, SIGN_IN_WINDOW),
    )
    # Counted first and refunded on success, so that guesses made in parallel are counted too.
    with database.write() as db:
        throttle.spend(db, "There have been too many failed sign-ins.", *limits)
    if not passwords.matches(stored, password):
        raise _wrong_password()
    with database.write() as db:
        throttle.refund(db, *limits)


def _wrong_password() -> Unauthenticated:
    return Unauthenticated(
        "The e-mail address or the password is wrong.",
        "Whoever runs Quoth can give you a link to set a new password.",
        code="wrong_password",
    )
