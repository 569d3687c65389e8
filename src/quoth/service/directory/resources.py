"""The attributes that Quoth keeps of SCIM's users and groups. All others, passwords too, are dropped unread."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Protocol

from scim2_models import (
    URN,
    CaseExact,
    ComplexAttribute,
    InvalidValueException,
    Meta,
    Mutability,
    Name,
    Required,
    Resource,
    Uniqueness,
)
from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute

from quoth.platform.store.tables.identity import DirectoryGroup, DirectoryUser

MAX_CHARACTERS = 400


class Email(ComplexAttribute):
    # Plain text, as the library's own type refuses a company's private domains.
    value: str | None = None
    type: str | None = None
    primary: bool | None = None


class User(Resource[Any]):
    """A member of the organisation."""

    __schema__ = URN("urn:ietf:params:scim:schemas:core:2.0:User")

    user_name: Annotated[str | None, Uniqueness.server, Required.true] = None
    name: Name | None = None
    display_name: str | None = None
    emails: list[Email] | None = None
    active: bool | None = None


class Member(ComplexAttribute):
    value: Annotated[str | None, Mutability.immutable, CaseExact.true] = None


class Group(Resource[Any]):
    """A group in the workspace."""

    __schema__ = URN("urn:ietf:params:scim:schemas:core:2.0:Group")

    display_name: Annotated[str | None, Uniqueness.server, Required.true] = None
    members: list[Member] | None = None


class Collection(Protocol):
    """One directory's users, or its groups, within one transaction."""

    @property
    def ids(self) -> Select[str]:
        """All of them, in an order that stays the same from page to page."""

    @property
    def columns(self) -> Mapping[str, InstrumentedAttribute[Any]]:
        """By lower-cased attribute, the columns that find a resource without reading them all."""

    def load(self, ids: Sequence[str]) -> list[Any]: ...

    def create(self, resource: Any) -> str: ...

    def update(self, resource: Any) -> None: ...

    def delete(self, resource_id: str) -> None: ...


def meta_of(kind: str, row: DirectoryUser | DirectoryGroup) -> Meta:
    return Meta(resource_type=kind, created=row.created_at, last_modified=row.changed_at)


def require_storable(*texts: str | None) -> None:
    for text in filter(None, texts):
        if len(text) > MAX_CHARACTERS or any(character < " " for character in text):
            raise InvalidValueException(
                detail=f"A name or an id may have {MAX_CHARACTERS} characters, and no control characters."
            )
