"""One SCIM request, served by scim2-server over Quoth's tables. Import this late: the library is slow to import."""

import re
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import scim2_models as scim
from scim2_models import (
    PatchOp,
    PatchOperation,
    Resource,
    ResourceType,
    ResponseParameters,
    ScimPolicy,
)
from scim2_server.conditions import Conditions
from scim2_server.handler import ScimHandler
from scim2_server.requests import ScimRequest
from scim2_server.responses import ScimResponse
from scim2_server.service import ScimService

from quoth.app import App
from quoth.platform.access.audit import act_as_directory
from quoth.platform.store.tables.base import now
from quoth.service.directory.connecting import address, find_directory
from quoth.service.directory.resources import Group, User
from quoth.service.directory.tables import PAGE, Tables

MAX_OPERATIONS = 1000

_PROVIDER = scim.ScimProvider(
    models=[User, Group],
    config=scim.ServiceProviderConfig(
        patch=scim.Patch(supported=True),
        # Authentik also takes this number for the most operations to put in one PATCH.
        bulk=scim.Bulk(supported=False, max_operations=100, max_payload_size=0),
        filter=scim.Filter(supported=True, max_results=PAGE),
        change_password=scim.ChangePassword(supported=False),
        sort=scim.Sort(supported=False),
        etag=scim.ETag(supported=False),
        authentication_schemes=[
            scim.AuthenticationScheme(
                type=scim.AuthenticationScheme.Type.oauthbearertoken,
                name="Bearer token",
                description="The organisation's SCIM token.",
            )
        ],
    ),
    # The last two are how Entra removes and adds an entry of a list.
    policy=ScimPolicy(
        unknown=ScimPolicy.Unknown.ignore,
        remove_value_as_filter=ScimPolicy.RemoveValue.apply,
        unmatched_path_filter=ScimPolicy.UnmatchedPathFilter.create,
    ),
)


def serve(
    app: App, secret: str, method: str, path: str, query: Mapping[str, str], body: bytes
) -> ScimResponse:
    """All of a request's changes are made, or none."""
    is_change = method != "GET" and not path.endswith(".search")
    try:
        with app.database.write() if is_change else app.database.read() as db:
            directory = find_directory(db, secret)
            if is_change:
                directory.changed_at = now()
                act_as_directory(db)
            request = ScimRequest(method, address(app, db), path, query, body=body)
            return _Handler(Tables(db, directory)).handle(request)
    except RecursionError:
        return _SERVICE.error_response(scim.InvalidFilterException(detail="The filter is nested too deeply."))
    except scim.SCIMException as error:
        return _SERVICE.error_response(error)


class _Service(ScimService):
    def query_response(
        self,
        base_url: str,
        resource: Resource[Any],
        response_parameters: ResponseParameters[Any],
        conditions: Conditions,
    ) -> ScimResponse:
        """An empty group lists its members too, as Authentik adds nobody to one that does not."""
        response = super().query_response(base_url, resource, response_parameters, conditions)
        is_whole = not (response_parameters.attributes or response_parameters.excluded_attributes)
        if isinstance(resource, Group) and response.body and is_whole:
            response.body.setdefault("members", [])
        return response

    def patch_response(
        self, base_url: str, resource: Resource[Any], response_parameters: ResponseParameters[Any]
    ) -> ScimResponse:
        """Okta and Entra document a patched user in the reply, and nothing for a group."""
        respond = super().replacement_response if isinstance(resource, User) else super().patch_response
        return respond(base_url, resource, response_parameters)


_SERVICE = _Service(_PROVIDER)


class _Handler(ScimHandler):
    def __init__(self, tables: Tables) -> None:
        super().__init__(_SERVICE, tables)
        self._groups = tables.groups

    def patch_resource(
        self, resource_type: ResourceType, resource_id: str, patch_op: "PatchOp[Any]", conditions: Conditions
    ) -> Resource[Any]:
        """Members who are named join and leave directly. The library would walk the whole group for each."""
        operations = patch_op.operations or []
        if len(operations) > MAX_OPERATIONS:
            raise scim.TooManyException(detail=f"A request may have {MAX_OPERATIONS} operations.")
        if resource_type.name != "Group":
            return super().patch_resource(resource_type, resource_id, patch_op, conditions)
        # This refuses a group that is not this directory's.
        self.storage.get(resource_type, resource_id)
        for is_direct, run in groupby(operations, lambda each: _members_named(each) is not None):
            if is_direct:
                for each in run:
                    self._groups.change_members(
                        resource_id, _members_named(each) or set(), joining=each.op == "add"
                    )
            else:
                rest = patch_op.model_copy(update={"operations": list(run)})
                super().patch_resource(resource_type, resource_id, rest, conditions)
        return self.storage.get(resource_type, resource_id)


def _members_named(operation: "PatchOperation[Any]") -> set[str] | None:
    """The ids that an operation adds to a group or removes from it. None for any other operation."""
    path, value = str(operation.path), operation.value
    if operation.op == "remove" and (one := re.fullmatch(r'members\[value eq "(\w+)"\]', path)):
        return {one[1]}
    if operation.op == "replace" or path.lower() != "members" or not isinstance(value, list):
        return None
    ids = [each.get("value") if isinstance(each, dict) else None for each in value]
    return set(map(str, ids)) if all(ids) else None
