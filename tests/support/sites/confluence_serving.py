"""What the mocks of Confluence Cloud and Data Center share: serving, faults, OAuth, and version 1 of the API."""

import json
import mimetypes
import re
import secrets
from urllib.parse import parse_qsl, quote, urlencode

from tests.support.hosts.mock import Refusal, Served, route
from tests.support.sites.confluence_contents import OWNER, Contents

PAGING = ("start", "limit")
_EXPANSIONS = {
    *("space", "version", "ancestors", "container", "body.storage"),
    *("restrictions.read.restrictions.user", "restrictions.read.restrictions.group"),
}


class Confluence(Served, Contents):
    """Use it in a `with`, which fails at its end if a request had an unknown route or parameter."""

    kind = "confluence"
    context = None

    def __init__(self):
        Served.__init__(self)
        Contents.__init__(self)
        self.origin, self.url = self.url, self.url + self.context
        self.page_size = 250
        # How many people or groups a restriction shows at once.
        self.restriction_size = 200
        # The ids whose content was asked for.
        self.fetched = []
        # For each request: its path and the reply's status.
        self.requests = []
        # Called with each Request. It may raise a Refusal.
        self.on_request = lambda request: None
        # Called with each exchange that succeeds.
        self.check = lambda request, template, reply: None
        self.secret = secrets.token_urlsafe(24)
        self.tokens = {self.secret: OWNER}
        self._throttles = []
        self._is_cut_short = False

    def throttle(self, times=1, seconds=0):
        self._throttles += [seconds] * times

    def expire_token(self):
        """Confluence then serves its requests as it would a stranger's."""
        del self.tokens[self.secret]

    def renew_token(self):
        self.tokens[self.secret] = OWNER

    def cut_listing_short(self, is_cut=True):
        """Listings of pages fail after their first item."""
        self._is_cut_short = is_cut

    def token_for(self, login):
        self.tokens[token := secrets.token_urlsafe(24)] = login
        return token

    def serve(self, request, target):
        path = request.path
        try:
            self.on_request(request)
            if self._throttles:
                raise Refusal(429, "Rate limit exceeded", {"Retry-After": self._throttles.pop(0)})
            status, headers, content = self.serve_other(request) or self._serve_api(request)
        except Refusal as refusal:
            status, headers = refusal.status, refusal.headers
            content = json.dumps({"statusCode": status, "message": refusal.message}).encode()
        self.requests.append((path, status))
        return status, {"Content-Type": "application/json", **headers}, content

    def serve_other(self, request):
        """What lies outside the API. It also says who is asking, and may change the path."""
        raise NotImplementedError

    def _serve_api(self, request):
        if not request.path.startswith(f"{self.context}/"):
            raise Refusal(404)
        request.path = request.path.removeprefix(self.context)
        if request.user is None and not self.allows_anonymous and request.path != "/rest/api/user/current":
            raise Refusal(403, "Current user not permitted to use Confluence")
        template, status, reply = self.dispatch(request)
        if not isinstance(reply, bytes):
            self.check(request, template, reply)
            reply = json.dumps(reply).encode()
        return status, request.reply_headers, reply

    def redeem(self, request):
        status, reply = self.redeem_code(dict(parse_qsl(request.body.decode())))
        return status, {}, json.dumps(reply).encode()

    def part(self, request, items, position, can_be_cut=False):
        """One reply's share of a listing, and the link to the next. `position` is "cursor" or "start"."""
        given = request.query.get(position)
        if position == "cursor" and given and not re.fullmatch(r"at\+/\d+=", given):
            self.errors.append(f"{given} is no cursor")
        start = int(re.sub(r"\D", "", given or "0"))
        size = min(int(request.query.get("limit", 25)), self.page_size)
        if can_be_cut and self._is_cut_short:
            if start:
                raise Refusal(400, "The cursor has expired")
            size = 1
        links = {"base": self.url}
        if start + size < len(items):
            onward = f"at+/{start + size}=" if position == "cursor" else start + size
            links["next"] = f"{request.path}?{urlencode(request.query | {position: onward})}"
        results = items[start : start + size]
        return {"results": results, "start": start, "limit": size, "size": len(results), "_links": links}

    def contents_part(self, request, items, position):
        part = self.part(request, items, position, can_be_cut=True)
        return part | {"results": [self.content_v1(request, each) for each in part["results"]]}

    def current(self, request, space, *kinds):
        return [
            each
            for each in self.contents.values()
            if each.space is space and each.kind in kinds and each.status == "current"
            if self.may_read(request.user, each)
        ]

    def readable(self, request, id, *kinds):
        content = self.contents.get(id)
        if (
            content is None
            or not self.may_read(request.user, content)
            or (kinds and content.kind not in kinds)
        ):
            raise Refusal(404, "No content found")
        return content

    def viewable(self, request, space):
        if space is None or not self.may_view(request.user, space):
            raise Refusal(404, "No space found")
        return space

    def search(self, request, position):
        asked = re.fullmatch(r'space="(.+)" and type(?:=(\w+)| in \(([\w,]+)\))', request.query["cql"])
        if asked is None:
            self.errors.append(f"the query {request.query['cql']} is not known")
            raise Refusal(400)
        found = self.current(request, self.spaces.get(asked[1]), *(asked[2] or asked[3]).split(","))
        return self.contents_part(
            request, [each for each in found if each.id not in self.unindexed], position
        )

    def ancestors_of(self, content):
        return content.line()[:-1]

    def content_v1(self, request, content):
        expand = set(filter(None, request.query.get("expand", "").split(",")))
        if expand - _EXPANSIONS:
            self.errors.append(f"{expand - _EXPANSIONS} cannot be expanded")
        reply = _reference(content)
        number = int(request.query.get("version", len(content.bodies)))
        if "version" in expand:
            reply["version"] = {"number": number, "when": content.edited_at, "minorEdit": False}
        if "space" in expand:
            reply["space"] = {
                "id": int(content.space.id),
                "key": content.space.key,
                "name": content.space.name,
            }
        if "ancestors" in expand:
            reply["ancestors"] = [_reference(each) for each in self.ancestors_of(content)]
        if "container" in expand:
            reply["container"] = _reference(content.parent)
        if "body.storage" in expand:
            self.fetched.append(content.id)
            reply["body"] = {"storage": {"value": content.bodies[number - 1], "representation": "storage"}}
        if {"restrictions.read.restrictions.user", "restrictions.read.restrictions.group"} <= expand:
            reply["restrictions"] = {"read": self._restriction(content, 0, self.restriction_size)}
        if content.kind == "attachment":
            reply["extensions"] = {"mediaType": media_type(content), "fileSize": len(content.bodies[-1])}
            download = (
                f"/download/attachments/{content.parent.id}/{quote(content.title)}?version={number}&api=v2"
            )
            reply["_links"] = {"download": download}
        return reply

    @route("/rest/api/user/current")
    def _current_user(self, request):
        return (
            self.person(request.user) if request.user else {"type": "anonymous", "displayName": "Anonymous"}
        )

    @route("/rest/api/content/{id}/restriction/byOperation/{operationKey}", "expand", *PAGING)
    def _restriction_by_operation(self, request, id, operation):
        assert operation == "read"
        size = min(int(request.query.get("limit", 100)), self.restriction_size)
        return self._restriction(self.readable(request, id), int(request.query.get("start", 0)), size)

    def _restriction(self, content, start, size):
        def share(names, describe):
            results = [describe(name) for name in sorted(names)[start : start + size]]
            return {"results": results, "start": start, "limit": size, "size": len(results)}

        restrictions = {"user": share(content.users, self.person), "group": share(content.groups, self.group)}
        return {
            "operation": "read",
            "restrictions": restrictions,
            "_expandable": {"content": ""},
            "_links": {},
        }


def media_type(attachment):
    return mimetypes.guess_type(attachment.title)[0] or "application/octet-stream"


def _reference(content):
    return {"id": content.id, "type": content.kind, "status": content.status, "title": content.title}
