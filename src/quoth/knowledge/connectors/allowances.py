"""Where sources added over HTTP may point: public hosts, and the hosts and folders that an operator lists."""

import ipaddress
import os
import re
import socket
from collections.abc import Collection
from pathlib import Path
from typing import Literal

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from quoth.base.errors import Forbidden, InvalidInput, NotFound
from quoth.lib.git.server_remote import Address
from quoth.platform.access.lookups import organisation_of
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Allowance, Source

Kind = Literal["host", "folder"]

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def allow(db: Session, kind: Kind, value: str, organisation_id: str | None = None) -> str:
    """List a host or a folder for one organisation, or for all. Returns it as it is stored."""
    value = _normal(kind, value)
    if kind == "folder" and not Path(value).is_dir():
        raise NotFound(f"There is no folder {value}.", "Check the path.")
    db.execute(delete(Allowance).filter_by(kind=kind, value=value, organisation_id=organisation_id))
    db.add(Allowance(kind=kind, value=value, organisation_id=organisation_id))
    return value


def disallow(db: Session, kind: Kind, value: str) -> None:
    rows = db.scalars(select(Allowance).filter_by(kind=kind, value=_normal(kind, value))).all()
    if not rows:
        raise NotFound(f"{value} is not listed.", "`quoth admin allowed` shows what is.")
    for row in rows:
        db.delete(row)


def allowed(db: Session, kind: Kind, organisation_id: str) -> list[str]:
    applies = or_(Allowance.organisation_id.is_(None), Allowance.organisation_id == organisation_id)
    return sorted(set(db.scalars(select(Allowance.value).where(Allowance.kind == kind, applies))))


def allowed_for(database: Database, kind: Kind, source: Source) -> list[str]:
    """What is listed for the organisation that owns a source."""
    with database.read() as db:
        return allowed(db, kind, organisation_of(db, source.knowledge_base_id))


def check_host(address: Address, listed: Collection[str]) -> tuple[str, ...]:
    """Refuse a host that is neither public nor listed.

    Returns the IP addresses to connect to; none for a listed host, which may be wherever it likes.
    """
    host = f"[{address.host}]" if ":" in address.host else address.host
    if host in listed or f"{host}:{address.port}" in listed:
        return ()
    try:
        found = tuple(
            dict.fromkeys(str(info[4][0]) for info in socket.getaddrinfo(address.host, address.port))
        )
    except (OSError, UnicodeError):
        found = ()
    # One answer for both, so that nobody can map the names of the server's own network.
    if not found or not all(map(is_public, found)):
        raise Forbidden(
            f"{address.host} is not a public host, and is not one that an operator has listed.",
            f"Check its spelling, or have an operator run `quoth admin allow-host {host}`.",
            code="host_not_allowed",
        )
    return found


def is_public(ip: str) -> bool:
    address = ipaddress.ip_address(ip.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not address.is_multicast and not address.is_reserved


def check_folder(path: str, roots: Collection[str], home: Path) -> Path:
    """Refuse a folder that is not under a listed one, and return its real path.

    Every sync checks again, in case a link has taken its place.
    """
    folder = Path(os.path.realpath(path))
    is_listed = Path(path).is_absolute() and any(folder.is_relative_to(root) for root in roots)
    # A repository's own files hold its credentials, and only a walk from above would pass them over.
    if not is_listed or folder.is_relative_to(home) or not {".git", ".hg", ".svn"}.isdisjoint(folder.parts):
        raise Forbidden(
            "That folder is not under one that an operator has listed.",
            "Have an operator run `quoth admin allow-folder PATH`.",
            code="folder_not_allowed",
        )
    return folder


def _normal(kind: Kind, value: str) -> str:
    if kind == "folder":
        return os.path.realpath(Path(value).expanduser())
    if not re.fullmatch(r"([a-z0-9._-]+|\[[0-9a-f:.]+\])(:\d{1,5})?", value := value.strip().lower()):
        raise InvalidInput(f"{value!r} is not a host.", "Give a name or an address, with a port if you like.")
    return value
