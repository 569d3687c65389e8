"""The cookies that Quoth sets. No script can read one."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from fastapi import Request, Response

from quoth.base.settings import Settings
from quoth.platform.identity import operators, tokens


@dataclass(frozen=True, slots=True)
class Cookie:
    name: str
    lifetime: timedelta
    same_site: Literal["lax", "strict"]

    def read(self, settings: Settings, request: Request) -> str | None:
        return request.cookies.get(self._full_name(settings)) or None

    def set(self, settings: Settings, response: Response, secret: str | None) -> None:
        """None clears it."""
        response.set_cookie(
            self._full_name(settings),
            secret or "",
            int(self.lifetime.total_seconds()) if secret else 0,
            secure=_is_https(settings),
            httponly=True,
            samesite=self.same_site,
        )

    def _full_name(self, settings: Settings) -> str:
        # The prefix makes browsers refuse the cookie from a sibling domain or over plain HTTP.
        return f"__Host-{self.name}" if _is_https(settings) else self.name


MEMBER_COOKIE = Cookie("quoth", tokens.COOKIE_LIFETIME, "lax")
OPERATOR_COOKIE = Cookie("quoth-operator", operators.SESSION_LIFETIME, "strict")


def _is_https(settings: Settings) -> bool:
    return (settings.public_url or "").startswith("https:")
