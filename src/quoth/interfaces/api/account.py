"""One's own account: name, password, sign-ins and API tokens."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field
from sqlalchemy import select

from quoth.app import App
from quoth.base.errors import Forbidden, InvalidInput
from quoth.base.zipping import zipped
from quoth.interfaces.api.cookies import MEMBER_COOKIE
from quoth.interfaces.api.dependencies import HASHES, Presented, Quoth, SignedIn, client_address
from quoth.platform.identity import accounts, tokens
from quoth.platform.identity.tokens import Credential
from quoth.platform.store.tables.tenancy import (
    Organisation,
    OrganisationMember,
    Person,
    Workspace,
    WorkspaceMember,
)
from quoth.service.operations import deletion, personal_data
from quoth.service.shapes import Body, Name, Secret, Shape

router = APIRouter(tags=["account"])


class MyOrganisation(Shape):
    id: str
    name: str
    role: str


class MyWorkspace(MyOrganisation):
    organisation_id: str


class Me(Shape):
    id: str
    name: str
    email: str | None
    organisations: list[MyOrganisation]
    workspaces: list[MyWorkspace]
    csrf_token: str | None = Field(
        description="With a cookie, send it as X-CSRF-Token on every request but a GET."
    )


class Profile(Body):
    name: Name


class PasswordChange(Body):
    current: Secret
    new: Secret


class AccountDeletion(Body):
    email: Secret = Field(description="The account's address, typed again.")
    password: Secret | None = Field(default=None, description="Needed if the account has one.")


class TokenRequest(Body):
    name: Name
    days: Annotated[int, Field(ge=1, le=tokens.MAX_API_TOKEN_DAYS)] = tokens.API_TOKEN_DAYS


class TokenInfo(Shape):
    id: str
    name: str
    created_at: datetime
    expires_at: datetime


class NewToken(TokenInfo):
    token: str


def describe_me(app: App, presented: Credential) -> Me:
    with app.database.read() as db:
        person = db.get_one(Person, presented.holder(db).person_id)
        organisations = select(Organisation.id, Organisation.name, OrganisationMember.role).join(
            OrganisationMember
        )
        workspaces = select(
            Workspace.id, Workspace.name, Workspace.organisation_id, WorkspaceMember.role
        ).join(WorkspaceMember)
        return Me(
            id=person.id,
            name=person.name,
            email=person.email,
            organisations=[
                MyOrganisation.model_validate(row)
                for row in db.execute(
                    organisations.filter_by(person_id=person.id).order_by(Organisation.name)
                )
            ],
            workspaces=[
                MyWorkspace.model_validate(row)
                for row in db.execute(workspaces.filter_by(person_id=person.id).order_by(Workspace.name))
            ],
            csrf_token=presented.csrf_token,
        )


@router.get("/me")
def get_me(app: Quoth, presented: Presented, _: SignedIn) -> Me:
    return describe_me(app, presented)


@router.patch("/me")
def update_me(app: Quoth, presented: Presented, me: SignedIn, body: Profile) -> Me:
    with app.database.write() as db:
        db.get_one(Person, me.person_id).name = body.name
    return describe_me(app, presented)


@router.post("/me/password", status_code=204, dependencies=HASHES)
def change_password(app: Quoth, me: SignedIn, body: PasswordChange, request: Request) -> None:
    accounts.change_password(app.database, me, body.current, body.new, client_address(request))


@router.get(
    "/me/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}}
)
def export_own_data(app: Quoth, me: SignedIn) -> StreamingResponse:
    """One's account, conversations, memories, feedback, usage and private uploads."""
    files = personal_data.files_of(app.database, app.storage, me.person_id)
    headers = {"Content-Disposition": 'attachment; filename="quoth-data.zip"'}
    return StreamingResponse(zipped(files), media_type="application/zip", headers=headers)


@router.post("/me/deletion", status_code=204, dependencies=HASHES)
def delete_own_account(
    app: Quoth, me: SignedIn, body: AccountDeletion, request: Request, response: Response
) -> None:
    """Erases the account with all that is its own. It cannot be undone."""
    if me.kind != "cookie":
        raise Forbidden("A token cannot delete its account.", "Sign in with a browser.")
    with app.database.read() as db:
        person = db.get_one(Person, me.person_id)
    if body.email.strip().lower() != person.email:
        raise InvalidInput("That is not this account's address.", "Type it as it is shown on this page.")
    if person.password_hash is not None:
        accounts.confirm_password(app.database, person, body.password or "", client_address(request))
    deletion.delete_person(app.database, person.id, by_themselves=True)
    MEMBER_COOKIE.set(app.settings, response, None)


@router.post("/sign-out", status_code=204)
def sign_out(app: Quoth, me: SignedIn, response: Response, everywhere: bool = False) -> None:
    """Ends this browser's sign-in, or all of them. API tokens are revoked one by one."""
    with app.database.write() as db:
        if everywhere:
            tokens.revoke_all(db, me.person_id, "cookie")
        elif me.kind == "cookie":
            tokens.revoke(db, me.person_id, me.token_id)
    MEMBER_COOKIE.set(app.settings, response, None)


@router.get("/me/tokens")
def list_tokens(app: Quoth, me: SignedIn) -> list[TokenInfo]:
    with app.database.read() as db:
        return [TokenInfo.model_validate(token) for token in tokens.tokens_of(db, me.person_id, "api")]


@router.post("/me/tokens", status_code=201)
def create_token(app: Quoth, presented: Presented, me: SignedIn, body: TokenRequest) -> NewToken:
    if me.kind != "cookie":
        # Otherwise a stolen token could outlive its expiry and its revocation.
        raise Forbidden("A token cannot create tokens.", "Sign in with a browser.")
    with app.database.write() as db:
        token, secret = tokens.issue_api_token(db, presented.holder(db).person_id, body.name, body.days)
        return NewToken(**TokenInfo.model_validate(token).model_dump(), token=secret)


@router.delete("/me/tokens/{token_id}", status_code=204)
def revoke_token(app: Quoth, me: SignedIn, token_id: str) -> None:
    with app.database.write() as db:
        tokens.revoke(db, me.person_id, token_id)
