"""Opening a citation, one's own or in a shared answer, and checking citations against their sources."""

from fastapi import Response

from quoth.interfaces.api.admission import SEARCHES
from quoth.interfaces.api.dependencies import WORKSPACE, Member, ServedApp
from quoth.interfaces.api.downloads import file_response
from quoth.interfaces.api.routing import Router
from quoth.service import citations, shares
from quoth.service.conversations import ShownTurn

router = Router(tags=["evidence"])

CITATION = WORKSPACE + "/citations/{citation_id}"

router.serve(f"GET {CITATION}", citations.open_citation)
router.serve(f"GET {CITATION}/turn", citations.get_citing_turn, response_model=ShownTurn)
router.serve(f"POST {WORKSPACE}/citation-checks", citations.check_citations, dependencies=SEARCHES)
router.serve("GET /shares/{share_id}/evidence/{marker}", shares.open_share_evidence)


@router.get(f"{CITATION}/original", response_class=Response)
def download_cited_original(app: ServedApp, actor: Member, citation_id: str) -> Response:
    """The very version that was cited, even if the document has been replaced since."""
    return file_response(citations.download_cited_original(app, actor, citation_id))
