"""Prometheus metrics. They span organisations, so no person's token opens them: only the operator's own."""

import hmac

from fastapi import Request, Response

from quoth.base.errors import Unauthenticated
from quoth.interfaces.api.dependencies import Quoth
from quoth.platform.metering.metrics import CONTENT_TYPE


def metrics(app: Quoth, request: Request) -> Response:
    token = app.settings.metrics_token
    scheme, _, presented = request.headers.get("authorization", "").partition(" ")
    if not (
        token
        and scheme.lower() == "bearer"
        and hmac.compare_digest(presented.encode(), token.get_secret_value().encode())
    ):
        raise Unauthenticated(
            "Metrics need the operator's token.", "Set QUOTH_METRICS_TOKEN, and send it as a bearer token."
        )
    return Response(request.app.state.metrics.render(), media_type=CONTENT_TYPE)
