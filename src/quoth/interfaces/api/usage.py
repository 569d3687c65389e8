"""Usage, credits and monthly limits."""

from quoth.interfaces.api.dependencies import ORGANISATION
from quoth.interfaces.api.downloads import CSV, csv_download
from quoth.interfaces.api.routing import Router
from quoth.service import usage

router = Router(prefix=ORGANISATION, tags=["usage"])

router.serve("GET /usage", usage.get_usage)
router.serve("GET /my-usage", usage.get_own_usage)
router.serve("GET /my-allowance", usage.get_own_allowance)
router.serve("GET /credits", usage.get_credits)
router.serve("PUT /monthly-limit", usage.set_default_monthly_limit, status_code=204)
router.serve("PUT /members/{person_id}/monthly-limit", usage.set_monthly_limit, status_code=204)
router.serve("GET /usage.csv", csv_download(usage.export_usage, "usage.csv"), **CSV)
router.serve("GET /my-usage.csv", csv_download(usage.export_own_usage, "usage.csv"), **CSV)
