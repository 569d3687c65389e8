"""An identity provider's side of SCIM."""

USER, GROUP = (f"urn:ietf:params:scim:schemas:core:2.0:{kind}" for kind in ("User", "Group"))


class Scim:
    """Switches SCIM on for the admin's organisation, or replaces its token."""

    def __init__(self, server, admin):
        made = server.signed_in(admin).post(
            f"{admin.organisation}/workspaces/{admin.actor.workspace_id}/directory-token"
        )
        self.url, self.token, self._http = f"{server.url}/scim/v2", made["token"], admin.http

    def request(self, method, path, body=None, **params):
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Content-Type": "application/scim+json; charset=utf-8",
        }
        return self._http.request(method, f"{self.url}/{path}", json=body, params=params, headers=headers)

    def call(self, method, path, body=None, **params):
        reply = self.request(method, path, body, **params)
        assert reply.is_success and reply.headers["Content-Type"] == "application/scim+json", reply.text
        return reply.json() if reply.content else None

    def refusal(self, method, path, body=None, **params):
        reply = self.request(method, path, body, **params)
        assert reply.json()["status"] == str(reply.status_code), reply.text
        return reply.status_code

    def add_user(self, name, /, **attributes):
        return self.call("POST", "Users", user(name, **attributes))["id"]

    def add_group(self, name, *members):
        group = {"schemas": [GROUP], "displayName": name, "members": [{"value": each} for each in members]}
        return self.call("POST", "Groups", group)["id"]

    def patch(self, path, *operations):
        return self.call("PATCH", path, patch(*operations))

    def find(self, kind, wanted, **params):
        return [each["id"] for each in self.call("GET", kind, filter=wanted, **params)["Resources"]]


def user(name, /, **attributes):
    return {"schemas": [USER], "userName": name, **attributes}


def patch(*operations):
    return {"schemas": ["urn:ietf:params:scim:api:messages:2.0:PatchOp"], "Operations": list(operations)}
