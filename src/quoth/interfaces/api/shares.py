"""Sharing an answer, and reading what has been shared with one."""

from quoth.interfaces.api.dependencies import ORGANISATION, WORKSPACE
from quoth.interfaces.api.routing import Router
from quoth.service import shares

router = Router(tags=["shares"])

router.serve(f"POST {WORKSPACE}/turns/{{turn_id}}/share", shares.share_answer, status_code=201)
router.serve(f"DELETE {WORKSPACE}/turns/{{turn_id}}/share", shares.unshare_answer, status_code=204)
router.serve("GET /me/shares", shares.list_own_shares)
router.serve("DELETE /me/shares/{share_id}", shares.end_own_share, status_code=204)
router.serve(f"GET {ORGANISATION}/shares", shares.list_organisation_shares)
router.serve(f"DELETE {ORGANISATION}/shares/{{link_id}}", shares.end_organisation_share, status_code=204)

router.serve("POST /shares/open", shares.redeem_share)
router.serve("GET /shares", shares.list_shares)
router.serve("GET /shares/{share_id}", shares.get_share)
