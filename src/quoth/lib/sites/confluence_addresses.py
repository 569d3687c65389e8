"""Confluence's addresses, as people paste them."""

import base64
import re
from dataclasses import dataclass
from urllib.parse import parse_qs, quote, quote_plus, unquote, unquote_plus, urlsplit

from quoth.base.errors import InvalidInput
from quoth.lib.hosts.addresses import host_url
from quoth.lib.hosts.linking import SignIn
from quoth.lib.sites.stand_ins import stand_in_of

_CLOUD = re.compile(r"[a-z0-9-]+\.(?:atlassian\.net|jira\.com)")
# Where Confluence's own routes begin. What stands before is the context path.
_ROUTE = re.compile(r"/(?:(?:spaces|display|pages|x|rest|download|plugins|admin)(?:/|$)|[\w-]+\.action)")
_CONTENT = re.compile(
    r"/spaces/[^/]+/(?:pages(?:/edit(?:-v2)?)?|folder|blog(?:/\d{4}/\d\d/\d\d|/edit(?:-v2)?)?)/(\d{1,19})(?:/|$)",
    re.A,
)
_SPACE = re.compile(r"/(spaces|display)/((?:~|%7[eE])[^/]+|[^/.]+)(?:/(.*))?")


@dataclass(frozen=True, slots=True)
class ConfluenceAddress:
    """A site, and perhaps a space or a page in it."""

    # With the context path, as in https://acme.atlassian.net/wiki.
    site: str
    space_key: str | None = None
    content_id: str | None = None
    # Data Center's older addresses name a page by its title in its space.
    title: str | None = None

    @classmethod
    def of(cls, text: str) -> "ConfluenceAddress":
        text = text.strip()
        try:
            parts = urlsplit(text if "://" in text else f"https://{text}")
            if _CLOUD.fullmatch(parts.netloc.lower()):
                site, route = f"https://{parts.netloc.lower()}/wiki", parts.path.removeprefix("/wiki")
            else:
                start = found.start() if (found := _ROUTE.search(parts.path)) else len(parts.path)
                # Like GitLab, it can be served from a folder.
                site = host_url("gitlab", f"{parts.scheme}://{parts.netloc}{parts.path[:start]}")
                route = parts.path[start:]
        except (ValueError, InvalidInput):
            raise InvalidInput(
                "That is not the address of a Confluence site.",
                "Give one like https://acme.atlassian.net/wiki, with no password in it.",
            ) from None
        return cls._within(site, route.rstrip("/"), {k: v[0] for k, v in parse_qs(parts.query).items()})

    @classmethod
    def _within(cls, site: str, route: str, query: dict[str, str]) -> "ConfluenceAddress":
        if found := _CONTENT.match(route):
            return cls(site, content_id=found[1])
        if re.fullmatch(r"\d{1,19}", query.get("pageId", ""), re.A):
            return cls(site, content_id=query["pageId"])
        if found := re.fullmatch(r"/x/([\w-]{1,11})", route, re.A):
            return cls(site, content_id=_id_in_short_link(found[1]))
        if key := query.get("spaceKey") or query.get("key"):
            return cls(site, key, title=query.get("title"))
        if found := _SPACE.fullmatch(route):
            style, key, rest = found.groups("")
            if style == "display" and "/" not in rest:
                return cls(site, unquote(key), title=unquote_plus(rest) or None)
            if style == "spaces" and re.fullmatch(r"|overview.*|pages|blog|settings.*", rest):
                return cls(site, unquote(key))
        # Taking an address that names something for the whole site would import more than was meant.
        elif not re.match(r"/(?:x|l|external|pages|download)/", route):
            return cls(site)
        raise InvalidInput(
            "Quoth cannot tell which Confluence page that address names.",
            "Open the page or its space, and copy the address from the browser's address bar.",
        )

    def __str__(self) -> str:
        if self.content_id:
            return f"{self.site}/pages/viewpage.action?pageId={self.content_id}"
        if not self.space_key:
            return self.site
        key = quote(self.space_key, safe="")
        if self.title:
            return f"{self.site}/display/{key}/{quote_plus(self.title)}"
        return f"{self.site}/{'spaces' if self.is_cloud else 'display'}/{key}"

    @property
    def origin(self) -> str:
        parts = urlsplit(self.site)
        return stand_in_of(self.site) or f"{parts.scheme}://{parts.netloc}"

    @property
    def is_cloud(self) -> bool:
        return self._is_atlassians or stand_in_of(self.site) is not None

    def atlassian(self, service: str) -> str:
        """The origin of Cloud's "api" or "auth". A stand-in serves those itself."""
        return f"https://{service}.atlassian.com" if self._is_atlassians else self.origin

    def sign_in(self) -> SignIn:
        if not self.is_cloud:
            oauth = f"{self.site}/rest/oauth2/latest"
            return SignIn(
                f"{oauth}/authorize",
                f"{oauth}/token",
                f"{self.site}/rest/api/user/current",
                {"scope": "READ"},
            )
        auth, api = self.atlassian("auth"), self.atlassian("api")
        query = {"scope": "read:me", "audience": "api.atlassian.com", "prompt": "consent"}
        return SignIn(f"{auth}/authorize", f"{auth}/oauth/token", f"{api}/me", query)

    @property
    def _is_atlassians(self) -> bool:
        return _CLOUD.fullmatch(urlsplit(self.site).netloc) is not None


def _id_in_short_link(code: str) -> str:
    """The code is the id's bytes, lowest first, in a base 64 of Confluence's own, without its last zeros."""
    return str(int.from_bytes(base64.b64decode(f"{code:A<11}=", altchars=b"_-"), "little"))
