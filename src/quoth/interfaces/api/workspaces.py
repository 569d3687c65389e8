"""A workspace's members, invitations and groups."""

from quoth.interfaces.api.dependencies import WORKSPACE
from quoth.interfaces.api.routing import Router
from quoth.service.people import groups, invitations, members, unmanaged, workspaces

router = Router(prefix=WORKSPACE, tags=["workspaces"])

router.serve("PATCH", workspaces.rename_workspace, status_code=204)

router.serve("GET /members", members.list_members)
router.serve("PATCH /members/{person_id}", members.set_member_role, status_code=204)
router.serve("GET /members/{person_id}/hand-over", members.foresee_removal)
router.serve("DELETE /members/{person_id}", members.remove_member, status_code=204)

router.serve("GET /unmanaged-knowledge-bases", unmanaged.list_unmanaged_bases)
router.serve(
    "PUT /unmanaged-knowledge-bases/{knowledge_base_id}/manager/{person_id}",
    unmanaged.hand_over_unmanaged_base,
    status_code=204,
)

router.serve("GET /invitations", invitations.list_invitations)
router.serve("POST /invitations", invitations.invite, status_code=201)
router.serve("DELETE /invitations/{invitation_id}", invitations.withdraw_invitation, status_code=204)

router.serve("GET /groups", groups.list_groups)
router.serve("POST /groups", groups.create_group, status_code=201)
router.serve("PATCH /groups/{group_id}", groups.rename_group, status_code=204)
router.serve("DELETE /groups/{group_id}", groups.delete_group, status_code=204)
router.serve("PUT /groups/{group_id}/members/{person_id}", groups.add_group_member, status_code=204)
router.serve("DELETE /groups/{group_id}/members/{person_id}", groups.remove_group_member, status_code=204)
