"""WebAuthn ceremonies. The library is slow to import, so each function imports what it needs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from sqlalchemy import select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden, Unavailable
from quoth.base.settings import Settings
from quoth.platform import links
from quoth.platform.identity import tickets
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.operators import Operator, Passkey, Ticket

if TYPE_CHECKING:
    from webauthn.helpers.structs import PublicKeyCredentialDescriptor

_TIMEOUT_MS = int(tickets.CHALLENGE_LIFETIME.total_seconds() * 1000)


class PasskeyRefused(Forbidden):
    code = "passkey_refused"

    def __init__(self) -> None:
        super().__init__("That passkey was not accepted.", "Try another, or ask an admin to start recovery.")


@dataclass(frozen=True, slots=True)
class RelyingParty:
    id: str
    origin: str

    @classmethod
    def at(cls, url: str) -> "RelyingParty":
        """For Quoth's configured address, as a browser would write it."""
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        last_label = host.rpartition(".")[2]
        if ":" in host or last_label.isdecimal() or (parts.scheme != "https" and last_label != "localhost"):
            raise Unavailable(
                f"Browsers allow no passkeys at {url}: they need HTTPS and a domain name, or localhost.",
                "Set QUOTH_PUBLIC_URL to such an address.",
                code="passkeys_unavailable",
            )
        is_usual = parts.port in (None, 443 if parts.scheme == "https" else 80)
        return cls(host, f"{parts.scheme}://{host}{'' if is_usual else f':{parts.port}'}")


def relying_party(db: Session, settings: Settings) -> RelyingParty:
    return RelyingParty.at(links.base_url(db, settings))


def passkeys_of(db: Session, operator_id: str) -> list[Passkey]:
    return list(db.scalars(select(Passkey).filter_by(operator_id=operator_id).order_by(Passkey.created_at)))


def creation_options(db: Session, party: RelyingParty, operator_id: str, challenge: str) -> dict[str, Any]:
    from webauthn import base64url_to_bytes, generate_registration_options
    from webauthn.helpers import options_to_json_dict, structs

    options = generate_registration_options(
        rp_id=party.id,
        rp_name="Quoth console",
        user_id=operator_id.encode(),
        user_name=db.get_one(Operator, operator_id).name,
        challenge=base64url_to_bytes(challenge),
        timeout=_TIMEOUT_MS,
        # Discoverable, so that signing in asks for no name and so confirms none.
        authenticator_selection=structs.AuthenticatorSelectionCriteria(
            resident_key=structs.ResidentKeyRequirement.REQUIRED,
            user_verification=structs.UserVerificationRequirement.REQUIRED,
        ),
        exclude_credentials=_descriptors(db, operator_id),
    )
    return options_to_json_dict(options)


def request_options(
    db: Session, party: RelyingParty, operator_id: str | None, challenge: str
) -> dict[str, Any]:
    from webauthn import base64url_to_bytes, generate_authentication_options
    from webauthn.helpers import options_to_json_dict, structs

    options = generate_authentication_options(
        rp_id=party.id,
        challenge=base64url_to_bytes(challenge),
        timeout=_TIMEOUT_MS,
        allow_credentials=_descriptors(db, operator_id) if operator_id else None,
        user_verification=structs.UserVerificationRequirement.REQUIRED,
    )
    return options_to_json_dict(options)


@contextmanager
def spending_challenge(
    transaction: AbstractContextManager[Session],
    kind: tickets.Kind,
    challenge: str,
    session_id: str | None = None,
) -> Iterator[tuple[Session, Ticket]]:
    """Use a challenge up, in the transaction that checks its answer. That commits even if the answer is refused."""
    with transaction as db:
        try:
            yield db, tickets.take(db, kind, challenge, session_id)
        except PasskeyRefused:
            pass
        else:
            return
    raise PasskeyRefused


def register(
    db: Session, party: RelyingParty, ticket: Ticket, challenge: str, credential: dict[str, Any]
) -> Passkey:
    from webauthn import base64url_to_bytes, verify_registration_response
    from webauthn.helpers import bytes_to_base64url

    with _refusing():
        verified = verify_registration_response(
            credential=credential,
            expected_challenge=base64url_to_bytes(challenge),
            expected_rp_id=party.id,
            expected_origin=party.origin,
            require_user_verification=True,
        )
    credential_id = bytes_to_base64url(verified.credential_id)
    # The standard's limit on an id's length.
    if len(verified.credential_id) > 1023 or _find(db, credential_id):
        raise PasskeyRefused
    passkey = Passkey(
        operator_id=ticket.operator_id,
        credential_id=credential_id,
        public_key=bytes_to_base64url(verified.credential_public_key),
        sign_count=verified.sign_count,
    )
    db.add(passkey)
    db.flush()
    return passkey


def authenticate(
    db: Session, party: RelyingParty, ticket: Ticket, challenge: str, credential: dict[str, Any]
) -> Passkey:
    from webauthn import base64url_to_bytes, verify_authentication_response
    from webauthn.helpers import bytes_to_base64url, parse_authentication_credential_json

    with _refusing():
        answer = parse_authentication_credential_json(credential)
    passkey = _find(db, bytes_to_base64url(answer.raw_id))
    # An answer may leave its user out only where the ceremony began with one.
    user = answer.response.user_handle or (ticket.operator_id or "").encode()
    if (
        passkey is None
        or not db.get_one(Operator, passkey.operator_id).active
        or ticket.operator_id not in (None, passkey.operator_id)
        or user != passkey.operator_id.encode()
    ):
        raise PasskeyRefused
    with _refusing():
        verified = verify_authentication_response(
            credential=answer,
            expected_challenge=base64url_to_bytes(challenge),
            expected_rp_id=party.id,
            expected_origin=party.origin,
            credential_public_key=base64url_to_bytes(passkey.public_key),
            credential_current_sign_count=passkey.sign_count,
            require_user_verification=True,
        )
    passkey.sign_count, passkey.used_at = verified.new_sign_count, now()
    return passkey


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    # On malformed input the library lets its parsers' own errors through.
    except Exception:
        raise PasskeyRefused from None


def _find(db: Session, credential_id: str) -> Passkey | None:
    return db.scalar(select(Passkey).filter_by(credential_id=credential_id))


def _descriptors(db: Session, operator_id: str) -> "list[PublicKeyCredentialDescriptor]":
    from webauthn import base64url_to_bytes
    from webauthn.helpers.structs import PublicKeyCredentialDescriptor

    held = passkeys_of(db, operator_id)
    return [PublicKeyCredentialDescriptor(base64url_to_bytes(each.credential_id)) for each in held]
