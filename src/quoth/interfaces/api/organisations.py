"""What an organisation's admins manage."""

from quoth.interfaces.api.dependencies import ORGANISATION
from quoth.interfaces.api.downloads import CSV, csv_download
from quoth.interfaces.api.routing import Router
from quoth.service.people import audit_log, members, organisations, workspaces

router = Router(prefix=ORGANISATION, tags=["organisations"])

router.serve("PATCH", organisations.rename_organisation, status_code=204)
router.serve("GET /qa-switch", organisations.get_qa_switch)
router.serve("PUT /qa-switch", organisations.set_qa_switch)
router.serve("GET /overview", organisations.get_overview)
router.serve("GET /audit", audit_log.list_audit_events)
router.serve("GET /audit.csv", csv_download(audit_log.export_audit_events, "audit.csv"), **CSV)

router.serve("GET /workspaces", workspaces.list_workspaces)
router.serve("POST /workspaces", workspaces.create_workspace, status_code=201)
router.serve("GET /workspaces/{workspace_id}/contents", workspaces.get_workspace_contents)
router.serve("DELETE /workspaces/{workspace_id}", workspaces.delete_workspace, status_code=204)

router.serve("GET /members", members.list_organisation_members)
router.serve("PATCH /members/{person_id}", members.update_organisation_member, status_code=204)
router.serve("GET /members/{person_id}/hand-over", members.foresee_organisation_removal)
router.serve("DELETE /members/{person_id}", members.remove_organisation_member, status_code=204)
