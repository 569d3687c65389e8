"""What a website asks of crawlers, and tells them: robots.txt, robots tags and sitemaps."""

import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lxml import etree
from protego import Protego

from quoth.base.errors import Unavailable
from quoth.lib.hosts.api import Api
from quoth.lib.hosts.errors import Refused, Throttled
from quoth.lib.sites.website_addresses import Prefix, resolved

AGENT = "quoth"
# As much as RFC 9309 has a crawler read.
MAX_ROBOTS_BYTES = 500 * 1024
MAX_SITEMAP_BYTES = 50 << 20
MAX_SITEMAPS = 100
MAX_DELAY_SECONDS = 60
_FOR_ONE_AGENT = re.compile(r"\s*(?!max-|unavailable_after)([\w-]+)\s*:(.*)", re.S)


class Robots:
    def __init__(self, api: Api, prefix: Prefix) -> None:
        """Fetch robots.txt. A site without one allows everything, and one that fails to give it nothing."""
        try:
            text = api.download("/robots.txt", MAX_SITEMAP_BYTES)[:MAX_ROBOTS_BYTES]
        except Unavailable as error:
            if error.code == "host_failed" and not isinstance(error, Refused):
                raise Unavailable(
                    f"{api.host} fails to give its robots.txt, so it may not be read now.",
                    "Try again later.",
                    code="host_failed",
                ) from None
            if not isinstance(error, Refused) and error.code != "host_credentials_rejected":
                raise
            text = b""
        self._rules = Protego.parse(text.decode("utf-8-sig", "replace"))
        self._api, self._prefix = api, prefix
        self.delay = self._rules.crawl_delay(AGENT) or 0
        if not 0 <= self.delay <= MAX_DELAY_SECONDS:
            raise Unavailable(
                f"The robots.txt of {api.host} asks for over {MAX_DELAY_SECONDS} seconds between requests.",
                f"Have it give the user agent {AGENT} a shorter Crawl-delay.",
                code="site_forbids_crawling",
            )

    def allow(self, address: str) -> bool:
        return self._rules.can_fetch(address, AGENT)

    def mapped_addresses(self) -> Iterator[str]:
        """Those below the prefix that the site's own sitemaps name. One that cannot be read names none."""
        prefix = self._prefix
        usual = [f"{prefix}sitemap.xml", f"{prefix.origin}/sitemap.xml"]
        waiting, asked = deque([*usual, *self._rules.sitemaps]), set[str]()
        while waiting and len(asked) < MAX_SITEMAPS:
            sitemap = resolved(prefix.origin, waiting.popleft()) or ""
            if sitemap in asked or not sitemap.startswith(f"{prefix.origin}/") or not self.allow(sitemap):
                continue
            asked.add(sitemap)
            is_index, addresses = self._read_sitemap(sitemap)
            if is_index:
                waiting += addresses[:MAX_SITEMAPS]
            else:
                found = (resolved(sitemap, address) for address in addresses)
                yield from (address for address in found if address and prefix.holds(address))

    def _read_sitemap(self, address: str) -> tuple[bool, list[str]]:
        """Whether it is a list of other sitemaps, and its addresses."""
        try:
            data = self._api.download_url(address, MAX_SITEMAP_BYTES)
        except Throttled:
            raise
        except Unavailable:
            return False, []
        with suppress(zlib.error, etree.XMLSyntaxError):
            if data.startswith(b"\x1f\x8b"):
                data = zlib.decompressobj(wbits=31).decompress(data, MAX_SITEMAP_BYTES)
            if data.lstrip().startswith(b"http"):
                return False, data.decode(errors="replace").split()
            root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
            places = [place.text or "" for place in root.iterfind("*/{*}loc")]
            return etree.QName(root).localname == "sitemapindex", places
        return False, []


def directives_in(values: Iterable[str]) -> set[str]:
    """Those of robots tags and X-Robots-Tag headers that are meant for Quoth, such as "noindex"."""
    found: set[str] = set()
    for value in map(str.lower, values):
        named = _FOR_ONE_AGENT.fullmatch(value)
        if named is None or named[1] == AGENT:
            found.update(re.split(r"[,\s]+", named[2] if named else value))
    return found | {"noindex", "nofollow"} if "none" in found else found
