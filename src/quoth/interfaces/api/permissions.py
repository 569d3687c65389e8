"""Knowledge bases, their roles, and who may read each source."""

from quoth.interfaces.api.dependencies import WORKSPACE
from quoth.interfaces.api.routing import Router
from quoth.service.people import knowledge_bases, questions_only, source_access

BASE = "/knowledge-bases/{knowledge_base_id}"
ROLE = BASE + "/roles/{kind}/{holder_id}"
READER = "/sources/{source_id}/readers/{kind}/{holder_id}"
SHARE = "/sources/{source_id}/shared-into/{knowledge_base_id}"

router = Router(prefix=WORKSPACE, tags=["permissions"])

router.serve("GET /knowledge-bases", knowledge_bases.list_knowledge_bases)
router.serve("POST /knowledge-bases", knowledge_bases.create_knowledge_base, status_code=201)
router.serve(f"PATCH {BASE}", knowledge_bases.update_knowledge_base)
router.serve(f"DELETE {BASE}", knowledge_bases.delete_knowledge_base, status_code=204)
router.serve(f"GET {BASE}/roles", knowledge_bases.list_roles)
router.serve(f"PUT {ROLE}", knowledge_bases.set_role, status_code=204)
router.serve(f"DELETE {ROLE}", knowledge_bases.clear_role, status_code=204)
router.serve(f"GET {BASE}/access", questions_only.get_knowledge_base_access)
router.serve(f"POST {BASE}/end-browsing", questions_only.end_browsing, status_code=204)

router.serve("GET /members/{person_id}/access", source_access.get_member_access)
router.serve("GET /sources/{source_id}/access", source_access.get_source_access)
router.serve("GET /sources/{source_id}/people", source_access.list_source_people)
router.serve(
    "PUT /sources/{source_id}/open-to-questions", source_access.open_source_to_questions, status_code=204
)
router.serve(f"PUT {READER}", source_access.grant_source, status_code=204)
router.serve(f"DELETE {READER}", source_access.revoke_source, status_code=204)
router.serve(f"PUT {SHARE}", source_access.share_source, status_code=204)
router.serve(f"DELETE {SHARE}", source_access.unshare_source, status_code=204)
