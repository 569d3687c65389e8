"""A host's JSON API: typed replies, paging, throttling and conditional requests."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlencode

import httpx2
from pydantic import TypeAdapter, ValidationError

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Unavailable
from quoth.lib.hosts import errors
from quoth.lib.hosts.protocol import RateLimit
from quoth.lib.hosts.remembering import LISTINGS, Page, Remembered
from quoth.lib.hosts.wire import Reply, ServerRules, Wire

T = TypeVar("T")
Query = Mapping[str, str | int]

PAGE_SIZE = 100
MAX_PAGES = 20_000
# A longer wait would hold a worker, so the job comes back instead.
LONGEST_WAIT = timedelta(seconds=10)
# What GitHub asks for when it names no time.
USUAL_WAIT = timedelta(minutes=1)
MAX_WAIT = timedelta(hours=1)
RENEWED_SOON = timedelta(minutes=1)
RETRY_SECONDS = 0.5
ATTEMPTS = 3
MAX_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
# Only the query is taken from a link, so that none can lead to another origin.
_NEXT_QUERY = re.compile(r'<[^>?]*\?([!-;=?-~]*)>\s*;\s*rel="next"')
_THROTTLED = re.compile(rb"secondary rate limit|[rR]ateLimitExceeded")
_LAST_PAGE = re.compile(r'[?&]page=(\d{1,9})(?:&[^>]*)?>\s*;\s*rel="last"')


class Api:
    """`authorisation` gives that header's present value. `needs` is the remedy for a request that is denied."""

    def __init__(
        self,
        base_url: str,
        authorisation: Callable[[], str | None],
        needs: str,
        rules: ServerRules | None,
        cancellation: Cancellation,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._wire = Wire(base_url, rules, cancellation)
        self.host, self.base_url = self._wire.host, base_url
        self._authorisation = authorisation
        self._needs = needs
        self._rules = rules
        self._cancellation = cancellation
        self._usual_headers = {"Accept": "application/json", **(headers or {})}
        self.last_headers: Mapping[str, str] = {}
        self.on_rejection: Callable[[], None] = lambda: None
        # May give a better error than the usual one, for a service whose reasons are in the reply.
        self.explain: Callable[[Reply], Unavailable | None] = lambda reply: None
        self.rate_limit: RateLimit | None = None
        # The share of that limit which is left for others.
        self.reserve = 0.0

    @property
    def now(self) -> datetime:
        """The time of the last reply, by the host's clock."""
        return parse_date(self.last_headers.get("date")) or datetime.now(UTC)

    def get(self, path: str, shape: type[T], query: Query | None = None) -> T:
        value: T = self._page(f"{path}?{urlencode(query)}" if query else path, shape, LISTINGS).value
        return value

    def post(self, path: str, shape: type[T], form: Query | None = None) -> T:
        headers = self._headers() | ({"Content-Type": "application/x-www-form-urlencoded"} if form else {})
        return self._parse(self._send("POST", path, headers, urlencode(form or {}).encode()), shape)

    def post_json(self, path: str, shape: type[T], body: object) -> T:
        headers = self._headers() | {"Content-Type": "application/json"}
        return self._parse(self._send("POST", path, headers, json.dumps(body).encode()), shape)

    def download(self, path: str, max_bytes: int, query: Query | None = None) -> bytes:
        """A file's bytes. Past `max_bytes`, it raises `TooLarge`."""
        target = f"{path}?{urlencode(query)}" if query else path
        return self.download_url(self.base_url + target, max_bytes)

    def download_url(self, url: str, max_bytes: int) -> bytes:
        """The same from any address that the rules allow. The credentials go only below the API's own."""
        base_url = self.base_url
        for _ in range(MAX_REDIRECTS):
            if url.startswith(f"{base_url}/"):
                headers = self._headers() | {"Accept": "*/*"}
                reply = self._send("GET", url.removeprefix(base_url), headers, file_bytes=max_bytes)
            else:
                reply = self._get_elsewhere(url, max_bytes)
            if reply.status not in _REDIRECTS:
                return reply.content
            url = str(self._address(url, reply.headers.get("location", "")))
        raise errors.not_understood(self.host)

    def reply_to(self, target: str, headers: Mapping[str, str], max_bytes: int) -> Reply:
        """Whatever a GET is given, unless that is a throttle."""
        return self._last_reply("GET", target, {**self._headers(), **headers}, None, max_bytes)

    def is_public(self, path: str) -> bool:
        """Whether someone who is not signed in is given this."""
        reply = self._wire.send("GET", path, self._usual_headers)
        if reply.status >= 500:
            raise self._explain(reply)
        return reply.status == 200

    def pages(
        self, path: str, shape: Any, query: Query, memory: Remembered = LISTINGS, *, counted: bool = True
    ) -> Iterator[Page]:
        """Every page of a listing that links each to the next."""
        first_query = urlencode({**query, "per_page": PAGE_SIZE})
        first = page = self._page(f"{path}?{first_query}", shape, memory)
        yield first
        asked = {first_query}
        while page.next_query is not None:
            if page.next_query in asked or len(asked) == MAX_PAGES:
                raise errors.cut_short(self.host)
            asked.add(page.next_query)
            page = self._page(f"{path}?{page.next_query}", shape, memory)
            yield page
        filled = max(1, len(asked) - (page.value == []))
        # The first page's count may be a remembered one, from before the listing shrank.
        if counted and filled < first.page_count:
            first = self._page(f"{path}?{first_query}", shape, memory, afresh=True)
            if filled < first.page_count:
                raise errors.cut_short(self.host)

    def linked(
        self,
        path: str,
        item: type[T],
        query: Query | None = None,
        memory: Remembered = LISTINGS,
        *,
        counted: bool = True,
    ) -> Iterator[T]:
        """Every item of such a listing. If it is `counted`, it raises at the end when its total was higher."""
        count, total = 0, 0
        for page in self.pages(path, _list_of(item), query or {}, memory, counted=counted):
            yield from page.value
            count, total = count + len(page.value), max(total, page.total or 0)
        if counted and count < total:
            raise errors.cut_short(self.host)

    def numbered(
        self, path: str, item: type[T], query: Query | None = None, *, counted: bool = True
    ) -> Iterator[T]:
        """Every item of a listing that may have no links, and pages smaller than were asked for.

        Unless it is `counted`, its total may include items that it leaves out.
        """
        count, total = 0, 0
        for number in range(1, MAX_PAGES):
            target = f"{path}?{urlencode({**(query or {}), 'limit': PAGE_SIZE, 'page': number})}"
            page = self._page(target, _list_of(item), LISTINGS)
            yield from page.value
            count, total = count + len(page.value), max(total, page.total or 0)
            if page.total is not None and count >= total:
                return
            if not page.value and (page.total is None or not counted):
                return
            if not page.value:
                break
        raise errors.cut_short(self.host)

    def close(self) -> None:
        self._wire.close()

    def _headers(self) -> dict[str, str]:
        authorisation = self._authorisation()
        return self._usual_headers | ({"Authorization": authorisation} if authorisation else {})

    def _address(self, start: str, link: str) -> httpx2.URL:
        """Where a link leads, which must be as secure as the API is."""
        with suppress(httpx2.InvalidURL):
            url = httpx2.URL(start).join(link)
            if url.host and url.scheme in ("https", httpx2.URL(self.base_url).scheme):
                return url.copy_with(fragment=None)
        raise errors.not_understood(self.host)

    def _get_elsewhere(self, link: str, max_bytes: int) -> Reply:
        url = self._address(self.base_url, link)
        origin = f"{url.scheme}://{url.netloc.decode()}"
        with closing(Api(origin, lambda: None, self._needs, self._rules, self._cancellation)) as other:
            # A link that has expired says nothing of the credentials, nor that the file has gone.
            other.explain = lambda reply: errors.failed(other.host, reply.status)
            return other._send("GET", url.raw_path.decode(), {"Accept": "*/*"}, file_bytes=max_bytes)

    def _page(self, target: str, shape: Any, memory: Remembered, *, afresh: bool = False) -> Page:
        headers = self._headers()
        asker = hashlib.sha256(headers.get("Authorization", "").encode()).digest()
        key = (asker, self.base_url, target, shape)
        earlier = None if afresh else memory.get(key)
        if earlier is not None and earlier.etag is not None:
            headers["If-None-Match"] = earlier.etag
        reply = self._send("GET", target, headers)
        if reply.status == 304 and earlier is not None:
            # A total can change while one page does not.
            return replace(earlier, total=_total(reply))
        link = _NEXT_QUERY.search(reply.headers.get("link", ""))
        last = _LAST_PAGE.search(reply.headers.get("link", ""))
        value = self._parse(reply, shape)
        page = Page(
            value, reply.headers.get("etag"), link and link[1], _total(reply), int(last[1]) if last else 0
        )
        # A last page that is full stays the same when another comes after it.
        may_gain_a_link = link is None and isinstance(value, list) and len(value) >= PAGE_SIZE
        if page.etag is not None and not may_gain_a_link:
            memory.put(key, page, len(target) + len(_adapter(shape).dump_json(page.value)))
        return page

    def _parse(self, reply: Reply, shape: type[T]) -> T:
        try:
            value: T = _adapter(shape).validate_json(reply.content)  # type: ignore[arg-type]
        except ValidationError:
            raise errors.not_understood(self.host) from None
        return value

    def _send(
        self,
        method: str,
        target: str,
        headers: Mapping[str, str],
        body: bytes | None = None,
        *,
        file_bytes: int | None = None,
    ) -> Reply:
        """With `file_bytes`, the most that a file may have, a redirect is a good reply too."""
        reply = self._last_reply(method, target, headers, body, file_bytes)
        if reply.status in (200, 201, 304) or (file_bytes and reply.status in _REDIRECTS):
            return reply
        if reply.status == 401:
            self.on_rejection()
        raise self.explain(reply) or self._explain(reply)

    def _last_reply(
        self, method: str, target: str, headers: Mapping[str, str], body: bytes | None, max_bytes: int | None
    ) -> Reply:
        """Asks again after a short throttle or a server's error."""
        self._keep_reserve()
        for attempt in range(1, ATTEMPTS + 1):
            reply = self._wire.send(method, target, headers, body, max_bytes)
            self.last_headers = reply.headers
            self._note_rate_limit(reply)
            if (wait := self._wait_asked_by(reply)) is not None:
                if wait > LONGEST_WAIT or attempt == ATTEMPTS:
                    raise errors.Throttled(self.host, datetime.now(UTC) + wait)
                self._cancellation.sleep(wait.total_seconds())
            elif reply.status >= 500 and attempt < ATTEMPTS:
                self._cancellation.sleep(RETRY_SECONDS * attempt)
            else:
                break
        return reply

    def _keep_reserve(self) -> None:
        limit = self.rate_limit
        if limit is None or limit.remaining >= self.reserve * limit.limit:
            return
        # What is about to be renewed need not be kept.
        if (wait := min(limit.resets_at - self.now, MAX_WAIT)) > RENEWED_SOON:
            raise errors.Throttled(self.host, datetime.now(UTC) + wait)

    def _wait_asked_by(self, reply: Reply) -> timedelta | None:
        """None unless the reply throttles, which GitHub and Google also do with a 403, and Notion with a 529."""
        if reply.status not in (403, 429, 503, 529):
            return None
        # Confluence Data Center names a time to wait in every reply.
        if reply.status == 403 and "x-ratelimit-fillrate" in reply.headers:
            return None
        after = reply.headers.get("retry-after")
        limit = _rate_limit(reply)
        if (seconds := _number(after)) is not None:
            wait = timedelta(seconds=seconds)
        elif (time := parse_date(after)) is not None:
            wait = time - self.now
        elif limit is not None and limit.remaining == 0:
            wait = limit.resets_at - self.now + timedelta(seconds=1)
        elif reply.status == 429 or _THROTTLED.search(reply.content):
            wait = USUAL_WAIT
        else:
            return None
        return max(timedelta(), min(wait, MAX_WAIT))

    def _note_rate_limit(self, reply: Reply) -> None:
        # GitHub's search has a small allowance of its own.
        if reply.headers.get("x-ratelimit-resource", "core") == "core":
            self.rate_limit = _rate_limit(reply) or self.rate_limit

    def _explain(self, reply: Reply) -> Unavailable:
        if reply.status == 401:
            return errors.rejected(self.host)
        if reply.status == 403 and "x-github-sso" in reply.headers:
            return Unavailable(
                "The organisation requires single sign-on, for which the token is not authorised.",
                'Choose "Configure SSO" beside the token in GitHub\'s settings.',
                code="host_credentials_rejected",
            )
        if reply.status == 403:
            return errors.Denied(
                f"{self.host} does not let these credentials read all that is needed.", self._needs
            )
        if reply.status in (301, 302, 307, 308, 404, 410, 451):
            return errors.moved(self.host)
        return errors.failed(self.host, reply.status)


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)


def _list_of(item: Any) -> Any:
    return list[item]


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) <= 10 else None


def parse_date(text: str | None) -> datetime | None:
    with suppress(ValueError):
        return parsedate_to_datetime(text or "").replace(tzinfo=UTC)
    return None


def _total(reply: Reply) -> int | None:
    return _number(reply.headers.get("x-total-count") or reply.headers.get("x-total"))


def _rate_limit(reply: Reply) -> RateLimit | None:
    for prefix in ("x-ratelimit", "ratelimit"):
        remaining, limit, reset = (
            _number(reply.headers.get(f"{prefix}-{name}")) for name in ("remaining", "limit", "reset")
        )
        if remaining is not None and limit is not None and reset is not None:
            return RateLimit(remaining, limit, datetime.fromtimestamp(reset, UTC))
    return None
