"""One of Google's APIs, under one scope: its paging, its short-lived tokens and its reasons for refusing."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TypeVar

from pydantic import ConfigDict
from pydantic.alias_generators import to_camel

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Unavailable
from quoth.lib.hosts import errors
from quoth.lib.hosts.api import MAX_PAGES, Api, Query
from quoth.lib.hosts.shapes import Shape
from quoth.lib.hosts.wire import Reply, ServerRules
from quoth.lib.sites.drive_credentials import DRIVE, Credentials


class GoogleShape(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


class Paged(GoogleShape):
    next_page_token: str | None = None


T = TypeVar("T")
P = TypeVar("P", bound=Paged)


class GoogleApi:
    """What is refused for one file or group is a `Refused`. What would be refused for all is not, and ends the work."""

    def __init__(
        self,
        base_url: str,
        scope: str,
        credentials: Credentials,
        rules: ServerRules | None,
        cancellation: Cancellation,
    ) -> None:
        self.base_url = base_url
        self._scope = scope
        self._credentials = credentials
        self._rules = rules
        self._cancellation = cancellation

    @cached_property
    def http(self) -> Api:
        needs = f"Give {self._credentials.holder} access to it."
        api = Api(self.base_url, self._authorisation, needs, self._rules, self._cancellation)
        api.explain = self._explain
        return api

    def get(self, path: str, shape: type[T], query: Query) -> T:
        return self._renewing(lambda: self.http.get(path, shape, query))

    def download(self, path: str, max_bytes: int, query: Query | None = None) -> bytes:
        return self._renewing(lambda: self.http.download(path, max_bytes, query))

    def pages(self, path: str, shape: type[P], query: Query) -> Iterator[P]:
        asked = dict(query)
        for _ in range(MAX_PAGES):
            page = self.get(path, shape, asked)
            yield page
            if not page.next_page_token:
                return
            if page.next_page_token == asked.get("pageToken"):
                break
            asked["pageToken"] = page.next_page_token
        raise errors.cut_short(self.http.host)

    def close(self) -> None:
        if "http" in vars(self):
            self.http.close()

    def _authorisation(self) -> str:
        return f"Bearer {self._credentials.token(self._scope)}"

    def _renewing(self, ask: Callable[[], T]) -> T:
        """A token that Quoth bought may end early, so it is given one more try with a new one."""
        try:
            return ask()
        except Unavailable as error:
            if error.code != "host_credentials_rejected" or not self._credentials.forget_token(self._scope):
                raise
        return ask()

    def _explain(self, reply: Reply) -> Unavailable | None:
        reasons = set(re.findall(rb'"reason":\s*"(\w+)"', reply.content))
        if reasons & {b"accessNotConfigured", b"SERVICE_DISABLED"}:
            name = "Google Drive API" if self._scope == DRIVE else "Admin SDK API"
            return Unavailable(
                f"The {name} is switched off in the Google Cloud project of these credentials.",
                'Enable it there, under "APIs & Services".',
                code=errors.Denied.code,
            )
        if reasons & {b"insufficientPermissions", b"ACCESS_TOKEN_SCOPE_INSUFFICIENT"}:
            return Unavailable(
                f"The token lacks the scope {self._scope}.", "Make one that has it.", code=errors.Denied.code
            )
        if b"dailyLimitExceeded" in reasons:
            return Unavailable(
                "The Google Cloud project of these credentials has used up its requests for today.",
                "Raise its quota there, or wait.",
                code="host_failed",
            )
        if b"downloadQuotaExceeded" in reasons:
            return Unavailable(
                "Google allows no more downloads of a file for now.", "Wait a day.", code="host_failed"
            )
        if b"exportSizeLimitExceeded" in reasons:
            return errors.TooLarge("Google's API exports no document that is over 10 MB.", "Split it.")
        return None
