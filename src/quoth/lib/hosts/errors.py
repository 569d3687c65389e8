"""What can go wrong with a host. No message quotes a reply, which may repeat the credentials."""

from datetime import datetime

from quoth.base.errors import Unavailable


class Throttled(Unavailable):
    """The host wants a longer pause than is worth waiting for."""

    code = "host_throttled"
    until: datetime

    def __init__(self, host: str, until: datetime) -> None:
        super().__init__(
            f"{host} takes no more requests with these credentials until {until:%H:%M} UTC.",
            "If this happens often, give Quoth credentials that nothing else uses, or choose less to import.",
        )
        self.until = until


class Refused(Unavailable):
    """The host accepted the credentials, and still did not give this one thing."""


class Denied(Refused):
    code = "host_denied"


class Missing(Refused):
    """Deleted, moved or hidden: hosts do not say which."""

    code = "host_not_found"


class TooLarge(Unavailable):
    code = "host_reply_too_large"


class CutShort(Unavailable):
    code = "host_listing_incomplete"


def moved(host: str) -> Missing:
    return Missing(
        f"{host} no longer shows this where it was.",
        "It was renamed, moved or deleted, or the credentials have lost access to it.",
    )


def rejected(host: str) -> Unavailable:
    return Unavailable(
        f"{host} did not accept the credentials.",
        "They may have expired or been revoked. Give the connection new ones.",
        code="host_credentials_rejected",
    )


def failed(host: str, status: int) -> Unavailable:
    family = Refused if status < 500 else Unavailable
    return family(f"{host} answered with status {status}.", "Try again later.", code="host_failed")


def no_organisation(url: str, name: str) -> Unavailable:
    host, is_a_page, _ = f"{url}/".lower().partition(f"/{name}/".lower())
    remedy = (
        f"Give the host's address without the organisation: {url[: len(host)]}"
        if is_a_page and "//" in host
        else "Check the address, the kind of host and the name, and that the token's owner is a member. "
        "If it was renamed, connect the new name before you disconnect the old."
    )
    return Unavailable(
        f"{url} shows these credentials no organisation called {name}.",
        remedy,
        code="host_organisation_not_found",
    )


def cut_short(host: str) -> CutShort:
    return CutShort(
        f"A listing from {host} was cut short, or changed while it was read.",
        "Nothing was removed. Try again.",
    )


def not_understood(host: str) -> Unavailable:
    return Unavailable(
        f"A reply from {host} is not what its API should give.",
        "Check the address and the kind of host, and that no sign-in page stands in front of it.",
        code="host_reply_invalid",
    )
