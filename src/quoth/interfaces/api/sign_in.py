"""Getting in: signing in, password links and invitations. These routes are open, and each needs a secret."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from quoth.app import App
from quoth.interfaces.api.account import Me, describe_me
from quoth.interfaces.api.cookies import MEMBER_COOKIE
from quoth.interfaces.api.dependencies import (
    HASHES,
    MaybeSignedIn,
    Quoth,
    client_address,
    optional_credential,
)
from quoth.platform.access import invitations
from quoth.platform.identity import accounts
from quoth.platform.identity.tokens import Credential
from quoth.platform.store.tables.tenancy import Workspace
from quoth.service.shapes import Body, Name, Secret, Shape

router = APIRouter(tags=["sign-in"])


class SignIn(Body):
    email: Secret
    password: Secret


class LinkToken(Body):
    token: Secret


class NewPassword(LinkToken):
    password: Secret
    # Only for an account that has no address yet, which is the owner's at first.
    email: Secret | None = None
    name: Name | None = None


class Acceptance(LinkToken):
    # Only for someone who has no account yet. Anyone else signs in first.
    name: Name | None = None
    password: Secret | None = None


class PasswordLinkDetails(Shape):
    email: str | None


class InvitationDetails(Shape):
    email: str
    workspace_id: str
    workspace: str
    has_account: bool


@router.post("/sign-in", dependencies=HASHES)
def sign_in(app: Quoth, body: SignIn, request: Request, response: Response) -> Me:
    return _signed_in(
        app, response, accounts.sign_in(app.database, body.email, body.password, client_address(request))
    )


@router.post("/password-link/inspect")
def inspect_password_link(app: Quoth, body: LinkToken) -> PasswordLinkDetails:
    with app.database.read() as db:
        return PasswordLinkDetails(email=accounts.person_for_link(db, body.token).email)


@router.post("/password-link/use", dependencies=HASHES)
def use_password_link(app: Quoth, body: NewPassword, response: Response) -> Me:
    return _signed_in(
        app,
        response,
        accounts.use_password_link(app.database, body.token, body.password, body.email, body.name),
    )


@router.post("/invitation/inspect")
def inspect_invitation(app: Quoth, body: LinkToken) -> InvitationDetails:
    with app.database.read() as db:
        invitation = invitations.find_invitation(db, body.token)
        return InvitationDetails(
            email=invitation.email,
            workspace_id=invitation.workspace_id,
            workspace=db.get_one(Workspace, invitation.workspace_id).name,
            has_account=accounts.find_person(db, invitation.email) is not None,
        )


@router.post("/invitation/accept", dependencies=HASHES)
def accept_invitation(
    app: Quoth,
    body: Acceptance,
    response: Response,
    holder: MaybeSignedIn,
    presented: Annotated[Credential | None, Depends(optional_credential)],
) -> Me:
    cookie = invitations.accept(
        app.database, body.token, holder.person_id if holder else None, body.name, body.password
    )
    if cookie is not None:
        return _signed_in(app, response, cookie)
    assert presented is not None
    return describe_me(app, presented)


def _signed_in(app: App, response: Response, cookie: str) -> Me:
    MEMBER_COOKIE.set(app.settings, response, cookie)
    return describe_me(app, Credential("cookie", cookie))
