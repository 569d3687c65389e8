"""Linked accounts at connected hosts, and whose permissions a connection follows."""

from datetime import timedelta

from fastapi import Request, Response

from quoth.interfaces.api.cookies import Cookie
from quoth.interfaces.api.dependencies import WORKSPACE, ServedApp, SignedIn
from quoth.interfaces.api.routing import Router
from quoth.platform.identity.secrets import new_secret
from quoth.service.connections import permissions
from quoth.service.people import linking
from quoth.service.shapes import Link

ACCOUNTS = "/me/linked-accounts"
PERMISSIONS = WORKSPACE + "/connections/{connection_id}/permissions"
OAUTH_APP = WORKSPACE + "/connections/{connection_id}/oauth-app"

_ATTEMPT = Cookie("quoth-linking", timedelta(minutes=10), "lax")

router = Router(tags=["linking"])

router.serve(f"GET {ACCOUNTS}", linking.list_host_accounts)
router.serve(f"DELETE {ACCOUNTS}", linking.unlink_account, status_code=204)
router.serve(f"GET {PERMISSIONS}", permissions.get_connection_permissions)
router.serve(f"PUT {PERMISSIONS}", permissions.set_connection_permissions, status_code=204)
router.serve(f"PUT {OAUTH_APP}", permissions.set_oauth_app, status_code=204)
router.serve(f"DELETE {OAUTH_APP}", permissions.delete_oauth_app, status_code=204)


@router.post(f"{ACCOUNTS}/start")
def start_linking(app: ServedApp, me: SignedIn, body: linking.Linking, response: Response) -> Link:
    """Where to send the browser. Only that browser can finish, with the same sign-in."""
    attempt = new_secret()
    _ATTEMPT.set(app.settings, response, attempt)
    return linking.start_linking(app, me, body, attempt)


@router.post(f"{ACCOUNTS}/finish")
def finish_linking(
    app: ServedApp, me: SignedIn, body: linking.HostReply, request: Request, response: Response
) -> linking.Linked:
    """The host sends people back to a page of the web app, which calls this."""
    linked = linking.finish_linking(app, me, body, _ATTEMPT.read(app.settings, request))
    _ATTEMPT.set(app.settings, response, None)
    return linked
