"""What the sign-on provider says of someone, and whether that lets them in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from quoth.base.errors import Forbidden
from quoth.base.names import has_hidden, tidy_name
from quoth.base.settings import Settings
from quoth.platform.identity.accounts import check_email

_GOOGLE = "https://accounts.google.com"


@dataclass(frozen=True, slots=True)
class Identity:
    issuer: str
    subject: str
    # Verified by the provider or in a trusted domain, and in an allowed one.
    email: str
    name: str
    groups: frozenset[str]


def identity_from(settings: Settings, statements: Sequence[Mapping[str, Any]]) -> Identity:
    """From the validated ID token, and after it the UserInfo reply if there is one."""
    claims = {name: value for statement in reversed(statements) for name, value in statement.items()}
    email = next(
        (s["email"] for s in statements if s.get("email") and _vouches_for_address(settings, s)), None
    )
    # Outside ASCII, lower-casing can turn one address into another.
    if not isinstance(email, str) or not email.isascii() or not claims["sub"]:
        raise Forbidden(
            "The sign-on provider gave no verified e-mail address.",
            "Verify your address there, or ask whoever runs Quoth about QUOTH_OIDC_TRUSTED_DOMAINS.",
            code="email_unverified",
        )
    email = check_email(email)
    local_part, _, domain = email.partition("@")
    allowed = _domains(settings.oidc_domains)
    # A private Google account can keep a former employer's address. Only `hd` says that a company manages it.
    is_unmanaged = claims["iss"] == _GOOGLE and domain != "gmail.com" and not claims.get("hd")
    if "*" not in allowed and (domain not in allowed or is_unmanaged):
        raise Forbidden(f"{email} may not sign in here.", "Use your work account.", code="domain_not_allowed")
    name = tidy_name(str(claims.get("name") or "")) or local_part
    # Read as "no groups", this would also take someone out of a group that is denied access.
    elsewhere = claims.get("_claim_names") or {}
    if settings.oidc_groups and settings.oidc_groups_claim in set(elsewhere) - claims.keys():
        raise Forbidden(
            "The sign-on provider left your groups out, as you are in too many.",
            "Ask whoever runs it to send only the groups that are assigned to Quoth.",
            code="groups_left_out",
        )
    groups = claims.get(settings.oidc_groups_claim) or []
    groups = groups if isinstance(groups, list) else [groups]
    # Marked, since with a hidden character dropped, one group would pass for another.
    names = frozenset(
        tidy_name(group, "\ufffd") if has_hidden(group) else group for group in map(str, groups)
    )
    return Identity(claims["iss"], str(claims["sub"]), email, name[:100], names)


def _vouches_for_address(settings: Settings, statement: Mapping[str, Any]) -> bool:
    """An address and the word that it is verified count only together. Some providers send that word as text."""
    if str(statement.get(settings.oidc_verified_claim)).lower() in ("true", "1"):
        return True
    return str(statement["email"]).lower().partition("@")[2] in _domains(settings.oidc_trusted_domains)


def _domains(listed: Sequence[str]) -> set[str]:
    return {each.lower().removeprefix("@") for each in listed}
