"""One's own account and API tokens."""

from fastapi import Response
from fastapi.responses import StreamingResponse

from quoth.interfaces.api.cookies import MEMBER_COOKIE
from quoth.interfaces.api.dependencies import HASHES, ClientAddress, Presented, ServedApp, SignedIn
from quoth.interfaces.api.routing import Router
from quoth.service.people import account, tokens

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
