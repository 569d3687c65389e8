"""The operator console's routes, a file per page."""

from fastapi import APIRouter

from quoth.interfaces.api.console import (
    audit,
    feedback,
    hosts,
    jobs,
    models,
    operators,
    organisations,
    review,
    sign_in,
)

router = APIRouter(prefix="/admin", tags=["console"])
for _page in (sign_in, jobs, review, feedback, models, organisations, hosts, operators, audit):
    router.include_router(_page.router)
