"""A website's address, and which links lead to somewhere below it."""

import mimetypes
import re
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

import httpx2

from quoth.base.errors import InvalidInput

MAX_ADDRESS_CHARACTERS = 2000
_PAGE_NAME = re.compile(r"[^/]*\.(?:x?html?|php|aspx?|jsp)\Z", re.I)
# A server may decode these before it resolves the path, which would lead out of the prefix.
_HIDDEN_STEP_UP = re.compile(r"(?:^|[/\\])\.\.(?:[/\\;]|$)")
_ASSET_TYPES = re.compile(r"(?:image|audio|video|font)/|.*(?:css|javascript|zip|tar|epub|msdos|debian)")


def website_url(text: str) -> str:
    """The one spelling of a typed or pasted address."""
    text = text.strip()
    url = _parsed(text if "://" in text else f"https://{text}")
    if url is None or not re.fullmatch(r"[\w.:-]+", url.raw_host.decode()):
        raise InvalidInput(
            "That is not the address of a website.",
            "Give one like https://docs.example.com/guide/, with no password in it.",
        )
    return _spelled(url)


@dataclass(frozen=True, slots=True)
class Prefix:
    """The folder that an address names, or that holds the page which it names."""

    origin: str
    # With no slash at the end.
    folder: str

    @classmethod
    def of(cls, address: str) -> "Prefix":
        url = httpx2.URL(address)
        return cls(_origin(url), _PAGE_NAME.sub("", _path(url)).rstrip("/"))

    def __str__(self) -> str:
        return f"{self.origin}{self.folder}/"

    def holds(self, address: str) -> bool:
        path = address.partition("?")[0]
        return f"{path}/".startswith(str(self)) and not _HIDDEN_STEP_UP.search(unquote(unquote(path)))

    def folders_above(self, address: str) -> tuple[str, ...]:
        """The names of those between the prefix and a page. An index page stands for its folder."""
        below = _without_index(address.partition("?")[0]).removeprefix(self.origin + self.folder)
        return tuple(unquote(name) for name in below.strip("/").split("/")[:-1] if name)


def resolved(base: str, link: str) -> str | None:
    """Where a link leads, in one spelling. None if that is no web address."""
    url = _parsed(base, link.strip()) if len(link) <= MAX_ADDRESS_CHARACTERS else None
    return None if url is None else _spelled(url)


def same_page_key(address: str) -> str:
    """Equal for a folder and its index page."""
    return address if "?" in address else _without_index(address)


def last_name(address: str) -> str:
    url = httpx2.URL(same_page_key(address))
    return url.path.rstrip("/").rpartition("/")[2] or url.host


def is_asset(address: str) -> bool:
    """Whether its name says that it is a picture, a script, an archive or the like, and not worth a request."""
    kind, compression = mimetypes.guess_type(address.partition("?")[0])
    return bool(compression or _ASSET_TYPES.match(kind or ""))


def _parsed(base: str, link: str = "") -> httpx2.URL | None:
    with suppress(httpx2.InvalidURL, ValueError):
        url = httpx2.URL(base).join(link)
        is_web = url.scheme in ("http", "https") and url.raw_host and 0 <= (url.port or 0) < 65536
        if is_web and not url.userinfo and len(str(url)) <= MAX_ADDRESS_CHARACTERS:
            return url
    return None


def _spelled(url: httpx2.URL) -> str:
    query = "&".join(each for each in url.query.decode().split("&") if each and not each.startswith("utm_"))
    return _origin(url) + _path(url) + (f"?{query}" if query else "")


def _origin(url: httpx2.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _path(url: httpx2.URL) -> str:
    return url.raw_path.decode().partition("?")[0]


def _without_index(path: str) -> str:
    return re.sub(r"/index\.html?\Z", "/", path)
