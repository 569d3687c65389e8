"""One's own account and API tokens, and the ways in that admins make for others."""

from fastapi import Response
from fastapi.responses import StreamingResponse

from quoth.interfaces.api.cookies import MEMBER_COOKIE
from quoth.interfaces.api.dependencies import (
    HASHES,
    ORGANISATION,
    WORKSPACE,
    ClientAddress,
    Presented,
    ServedApp,
    SignedIn,
)
from quoth.interfaces.api.routing import Router
from quoth.service.people import account, password_resets, service_accounts, tokens

router = Router(tags=["account"])

router.serve("GET /me", account.get_me, supplied={"presented": Presented})
router.serve("PATCH /me", account.update_me, supplied={"presented": Presented})
router.serve("GET /me/hand-over", account.foresee_own_deletion)
router.serve("GET /me/sign-in-methods", account.get_sign_in_methods)
router.serve(
    "POST /me/password",
    account.change_password,
    supplied={"address": ClientAddress},
    status_code=204,
    dependencies=HASHES,
)

router.serve("GET /me/tokens", tokens.list_tokens, supplied={"me": SignedIn})
router.serve("POST /me/tokens", tokens.create_token, supplied={"me": SignedIn}, status_code=201)
router.serve("DELETE /me/tokens/{token_id}", tokens.revoke_token, supplied={"me": SignedIn}, status_code=204)

router.serve("GET /me/password-resets", password_resets.list_password_resets)
router.serve(
    f"POST {ORGANISATION}/members/{{person_id}}/password-link",
    password_resets.create_password_link,
    status_code=201,
)

SERVICE_ACCOUNTS = WORKSPACE + "/service-accounts"
SERVICE_TOKENS = SERVICE_ACCOUNTS + "/{account_id}/tokens"
router.serve(f"GET {SERVICE_ACCOUNTS}", service_accounts.list_service_accounts)
router.serve(f"POST {SERVICE_ACCOUNTS}", service_accounts.create_service_account, status_code=201)
router.serve(
    f"DELETE {SERVICE_ACCOUNTS}/{{account_id}}", service_accounts.delete_service_account, status_code=204
)
router.serve(f"POST {SERVICE_TOKENS}", service_accounts.create_service_token, status_code=201)
router.serve(
    f"DELETE {SERVICE_TOKENS}/{{service_token_id}}", service_accounts.revoke_service_token, status_code=204
)


@router.get(
    "/me/export", response_class=StreamingResponse, responses={200: {"content": {"application/zip": {}}}}
)
def export_own_data(app: ServedApp, me: SignedIn) -> StreamingResponse:
    """One's account, conversations, memories, feedback, usage and private uploads."""
    headers = {"Content-Disposition": 'attachment; filename="quoth-data.zip"'}
    return StreamingResponse(account.export_own_data(app, me), media_type="application/zip", headers=headers)


@router.post("/me/deletion", status_code=204, dependencies=HASHES)
def delete_own_account(
    app: ServedApp, me: SignedIn, body: account.AccountDeletion, address: ClientAddress, response: Response
) -> None:
    """Erases the account with all that is its own. It cannot be undone."""
    account.delete_own_account(app, me, body, address)
    MEMBER_COOKIE.set(app.settings, response, None)
