"""A mock of Drive's API, Workspace's directory and Google's sign-in, checked against Google's Discovery documents."""

import base64
import hashlib
import json
import re
import secrets
from functools import cache
from urllib.parse import parse_qsl

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from tests.support.hosts.mock import Refusal, route
from tests.support.sites import google_description
from tests.support.sites.drive_contents import DOMAIN, FOLDER, NATIVE, OWNER, Contents, address_of
from tests.support.sites.serving import StandIn

_DRIVE = "/www.googleapis/drive/v3"
_DIRECTORY = "/admin.googleapis/admin/directory/v1"
_SCOPES = ("drive.readonly", "admin.directory.user.readonly", "admin.directory.group.member.readonly")
SCOPES = frozenset(f"https://www.googleapis.com/auth/{each}" for each in _SCOPES)
SERVICE_ACCOUNT = "reader@project.iam.gserviceaccount.com"
_PAGING = ("fields", "pageToken")
_OFFICE = "application/vnd.openxmlformats-officedocument."
_EXPORTS = {
    f"{NATIVE}document": "text/markdown",
    f"{NATIVE}spreadsheet": f"{_OFFICE}spreadsheetml.sheet",
    f"{NATIVE}presentation": f"{_OFFICE}presentationml.presentation",
}


@cache
def _private_key():
    return rsa.generate_private_key(65537, 2048)


class Drive(StandIn, Contents):
    """A Refusal's message is Google's reason."""

    kind = "drive"
    authorise_path = "/stand-in/accounts.google/o/oauth2/v2/auth"

    def __init__(self):
        StandIn.__init__(self)
        Contents.__init__(self)
        # For each token: whose it is, and its scopes.
        self.tokens = {self.token: (address_of(OWNER), SCOPES)}
        self.delegated = set(SCOPES)
        # What the credentials' administrator role may read.
        self.privileges = {"users", "groups"}

    def key(self, subject=None):
        """A service account's JSON file."""
        pem = _private_key().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        key = {"type": "service_account", "client_email": SERVICE_ACCOUNT, "private_key": pem.decode()}
        key |= {"token_uri": f"{self.url}/never-asked", **({"subject": subject} if subject else {})}
        return json.dumps(key, indent=2)

    def token_for(self, login, scopes=("openid", "email")):
        self.tokens[token := f"ya29.{secrets.token_urlsafe(24)}"] = (address_of(login), frozenset(scopes))
        return token

    def throttling(self, seconds):
        return Refusal(403, "userRateLimitExceeded", {} if seconds is None else {"Retry-After": seconds})

    def error_body(self, refusal):
        if refusal.message in ("invalid_grant", "unauthorized_client"):
            return {"error": refusal.message}
        return {
            "error": {"code": refusal.status, "errors": [{"domain": "global", "reason": refusal.message}]}
        }

    def answer(self, request):
        if request.path == "/oauth2.googleapis/token":
            return self._grant(dict(parse_qsl(request.body.decode())))
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if request.path.startswith("/usercontent/"):
            self.errors += ["The token went to the host of downloads"] if token else []
            return self.files[request.path.rpartition("/")[2]].data
        if self.is_expired or token not in self.tokens:
            raise Refusal(401, "authError")
        request.user, scopes = self.tokens[token]
        template = next((each[2] for each in self._routes if each[1].fullmatch(request.path)), "")
        if not template.startswith((_DRIVE, _DIRECTORY)):
            return self.dispatch(request)[2]
        method = google_description.methods()[template[1:]]
        if scopes.isdisjoint(method.scopes):
            raise Refusal(403, "insufficientPermissions")
        self.errors += method.request_faults(request.query)
        reply = self.dispatch(request)[2]
        if isinstance(reply, bytes):
            return reply
        self.errors += method.reply_faults(reply)
        return google_description.masked(reply, google_description.mask_of(request.query["fields"]))

    def _grant(self, form):
        if form["grant_type"] == "authorization_code":
            status, reply = self.redeem_code(form)
            if status != 200:
                raise Refusal(status, "invalid_grant")
            return reply
        if self.is_expired:
            raise Refusal(400, "invalid_grant")
        if form["grant_type"] == "refresh_token":
            assert form.keys() == {"grant_type", "client_id", "client_secret", "refresh_token"}
            return {"access_token": self.token_for(OWNER, SCOPES), "expires_in": 3599}
        assert form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        signed = form["assertion"].rpartition(".")[0]
        _, claims, signature = (
            base64.urlsafe_b64decode(each + "==") for each in form["assertion"].split(".")
        )
        _private_key().public_key().verify(signature, signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        claims = json.loads(claims)
        assert (claims["iss"], claims["aud"]) == (SERVICE_ACCOUNT, f"{self.url}/oauth2.googleapis/token")
        assert 0 < claims["exp"] - claims["iat"] <= 3600
        scopes = set(claims["scope"].split())
        if "sub" in claims and not scopes <= self.delegated:
            raise Refusal(401, "unauthorized_client")
        return {
            "access_token": self.token_for(claims.get("sub", SERVICE_ACCOUNT), scopes),
            "expires_in": 3599,
        }

    @route("/openidconnect.googleapis/v1/userinfo")
    def _user_info(self, request):
        return {"sub": self.accounts[request.user], "email": request.user, "email_verified": True}

    @route(f"{_DRIVE}/about", "fields")
    def _about(self, request):
        return {"user": {"emailAddress": request.user}}

    @route(f"{_DRIVE}/drives", "pageSize", *_PAGING)
    def _drives(self, request):
        drives = [each for each in self.files.values() if each.drive is each and each.is_visible]
        return self._listing(request, "drives", drives, self._drive, request.query.get("pageSize", 10))

    @route(f"{_DRIVE}/drives/{{driveId}}", "fields")
    def _get_drive(self, request, id):
        return self._drive(self._visible(id))

    @route(
        f"{_DRIVE}/files",
        *("q", "corpora", "driveId", "supportsAllDrives", "includeItemsFromAllDrives", "pageSize", *_PAGING),
    )
    def _list_files(self, request):
        query = request.query
        asked = re.fullmatch(
            r"\((sharedWithMe = true|'\S+' in parents( or '\S+' in parents)*)\)(.*)", query["q"]
        )
        assert asked[3] == " and trashed = false"
        parents = set(re.findall(r"'(\S+)'", asked[1]))
        files = [
            each
            for each in self.files.values()
            if (each.parent and each.parent.id in parents if parents else self._is_shared_with_me(each))
            if each.is_visible and not any(above.is_trashed for above in each.line())
            if not each.drive
            or query.get("includeItemsFromAllDrives") == query.get("supportsAllDrives") == "true"
        ]
        # Drive gives no more than this at once when it is asked for permissions.
        size = min(int(query.get("pageSize", 100)), 100 if "permissions(" in query["fields"] else 1000)
        return self._listing(request, "files", files, self._file, size) | {
            "incompleteSearch": self.is_cut_short
        }

    @route(f"{_DRIVE}/files/{{fileId}}", "supportsAllDrives", "fields", "alt")
    def _get_file(self, request, id):
        file = self._visible(self.my_drive if id == "root" else id, request)
        if request.query.get("alt") != "media":
            return self._file(file)
        if file.mime_type.startswith(NATIVE) or not file.can_download:
            raise Refusal(403, "fileNotDownloadable")
        self.fetched.append(id)
        return file.data

    @route(f"{_DRIVE}/files/{{fileId}}/export", "mimeType")
    def _export(self, request, id):
        file = self._visible(id)
        assert request.query["mimeType"] == _EXPORTS[file.mime_type]
        if file.is_over_export_limit:
            raise Refusal(403, "exportSizeLimitExceeded")
        self.fetched.append(id)
        return file.data

    @route("/docs.google/feeds/download/Export", "id")
    def _export_link(self, request):
        elsewhere = f"{self.url}/usercontent/{self._visible(request.query['id']).id}"
        raise Refusal(307, headers={"Location": elsewhere})

    @route(f"{_DRIVE}/files/{{fileId}}/permissions", "supportsAllDrives", "pageSize", *_PAGING)
    def _permissions(self, request, id):
        file = self._visible(id, request)
        if not file.can_share:
            raise Refusal(403, "insufficientFilePermissions")
        return self._listing(request, "permissions", self.permissions_of(file), dict, 100)

    @route(f"{_DIRECTORY}/users", "domain", "maxResults", *_PAGING)
    def _users(self, request):
        if "users" not in self.privileges or request.query["domain"] != DOMAIN:
            raise Refusal(403, "forbidden")

        def user(address):
            return {
                "id": self.accounts[address],
                "primaryEmail": address,
                "suspended": address in self.suspended,
            }

        own = [each for each in self.accounts if each.endswith(f"@{DOMAIN}")]
        return self._listing(request, "users", own, user, request.query.get("maxResults", 100))

    @route(f"{_DIRECTORY}/groups/{{groupKey}}/members", "includeDerivedMembership", "maxResults", *_PAGING)
    def _members(self, request, group):
        if "groups" not in self.privileges:
            raise Refusal(403, "forbidden")
        if group not in self.groups:
            raise Refusal(404, "notFound")
        members = sorted(self.groups[group])
        for member in members if request.query.get("includeDerivedMembership") == "true" else ():
            members += sorted(self.groups.get(member, set()) - set(members))

        def described(address):
            return {"type": "GROUP" if address in self.groups else "USER", "email": address}

        return self._listing(request, "members", members, described, request.query.get("maxResults", 200))

    def _listing(self, request, name, items, describe, size):
        part, cursor = self.part(items, request.query.get("pageToken"), size)
        return {name: [describe(each) for each in part], **({"nextPageToken": cursor} if cursor else {})}

    def _is_shared_with_me(self, file):
        return file.parent is not None and not file.parent.is_visible

    def _visible(self, id, request=None):
        file = self.files.get(id)
        is_unasked = request and file and file.drive and request.query.get("supportsAllDrives") != "true"
        if file is None or not file.is_visible or is_unasked:
            raise Refusal(404, "notFound")
        return file

    def _drive(self, file):
        return {"id": file.id, "name": file.name, "restrictions": file.restrictions}

    def _file(self, file):
        permissions = self.permissions_of(file)
        reply = {
            "id": file.id,
            "name": "Drive" if file.drive is file else file.name,
            "mimeType": file.mime_type,
            "trashed": any(each.is_trashed for each in file.line()),
            "modifiedTime": f"{file.edited_at:%Y-%m-%dT%H:%M:%S}.000Z",
            "webViewLink": f"https://drive.google.com/file/d/{file.id}/view",
            "capabilities": {"canDownload": file.can_download, "canListChildren": file.mime_type == FOLDER},
            "inheritedPermissionsDisabled": file.is_limited,
            "permissionIds": [each["id"] for each in permissions],
        }
        if file.parent and file.parent.is_visible:
            reply["parents"] = [file.parent.id]
        if file.drive:
            reply |= {"driveId": file.drive.id, "hasAugmentedPermissions": bool(file.permissions)}
        elif file.can_share:
            reply["permissions"] = permissions
        if file.target:
            reply["shortcutDetails"] = {"targetId": file.target.id}
        if file.mime_type in _EXPORTS:
            link = f"{self.url}/docs.google/feeds/download/Export?id={file.id}"
            reply["exportLinks"] = {_EXPORTS[file.mime_type]: link}
        if not file.mime_type.startswith(NATIVE):
            reply |= {"md5Checksum": hashlib.md5(file.data).hexdigest(), "size": str(len(file.data))}
        return reply
