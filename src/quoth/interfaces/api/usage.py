"""Usage, credits and monthly limits."""

from datetime import date
from typing import Any

from fastapi import Response

from quoth.interfaces.api.dependencies import ORGANISATION, Admin, ServedApp, SignedIn
from quoth.interfaces.api.routing import Router
from quoth.service import usage

_CSV: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/csv": {}}}}}

router = Router(prefix=ORGANISATION, tags=["usage"])

router.serve("GET /usage", usage.get_usage)
router.serve("GET /my-usage", usage.get_own_usage)
router.serve("GET /my-allowance", usage.get_own_allowance)
router.serve("GET /credits", usage.get_credits)
router.serve("PUT /monthly-limit", usage.set_default_monthly_limit, status_code=204)
router.serve("PUT /members/{person_id}/monthly-limit", usage.set_monthly_limit, status_code=204)


@router.get("/usage.csv", **_CSV)
def export_usage(
    app: ServedApp,
    admin: Admin,
    since: date | None = None,
    until: date | None = None,
    person: str | None = None,
) -> Response:
    return _download(usage.export_usage(app, admin, since, until, person))


@router.get("/my-usage.csv", **_CSV)
def export_own_usage(
    app: ServedApp, me: SignedIn, organisation_id: str, since: date | None = None, until: date | None = None
) -> Response:
    return _download(usage.export_own_usage(app, me, organisation_id, since, until))


def _download(content: bytes) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="usage.csv"'}
    return Response(content, media_type="text/csv", headers=headers)
