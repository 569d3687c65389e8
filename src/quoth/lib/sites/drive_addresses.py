"""Google's addresses: those of Drive as people paste them, and those of its APIs."""

import re

from quoth.base.errors import InvalidInput
from quoth.lib.hosts.linking import SignIn
from quoth.lib.sites.stand_ins import STAND_IN, stand_in_of

WEB = "https://drive.google.com"
# What Drive's API calls one's own My Drive.
MY_DRIVE = "root"
ID = r"[A-Za-z0-9_-]{1,200}"

_HOST = re.compile(rf"(?:(?:https?://)?(?:drive|docs)\.google\.com|{STAND_IN})(?=[/?#]|$)", re.I)
_NAMED = re.compile(rf"(?:/folders/|/d/|[?&]id=)({ID})")
_PAGES_OF_ALL = re.compile(
    r"(/a/[\w.-]+)?(/drive)?(/u/\d+)?(/(home|shared-drives|shared-with-me))?/?([?#].*)?", re.I
)


def drive_url(text: str) -> str:
    """The one spelling of a pasted address: of a folder, shared drive or file, or else of Drive as a whole."""
    text = text.strip()
    base = stand_in_of(text) or WEB
    if re.fullmatch(r"[01][A-Za-z0-9_-]{18,60}", text):
        return f"{base}/open?id={text}"
    if host := _HOST.match(text):
        rest = text[host.end() :]
        if re.search(r"/my-drive/?([?#]|$)", rest):
            return f"{base}/open?id={MY_DRIVE}"
        # After /d/e/ comes the id of a published copy, which the API does not know.
        if (named := id_in(rest)) and "/d/e/" not in rest:
            return f"{base}/open?id={named}"
        if _PAGES_OF_ALL.fullmatch(rest):
            return base
    raise InvalidInput(
        "That is not the address of a folder, shared drive or file in Google Drive.",
        f"Open it in Drive and copy the address, or give {WEB} for all that the credentials see.",
    )


def id_in(url: str) -> str | None:
    found = _NAMED.search(url)
    return found[1] if found else None


def google(url: str, service: str) -> str:
    """Where a service such as "admin.googleapis" is. No pasted address, key or reply can name another host for it."""
    stand_in = stand_in_of(url)
    return f"{stand_in}/{service}" if stand_in else f"https://{service}.com"


def google_sign_in(url: str) -> SignIn:
    """It proves an account's id. The address is asked for only to show people which account they linked."""
    return SignIn(
        f"{google(url, 'accounts.google')}/o/oauth2/v2/auth",
        f"{google(url, 'oauth2.googleapis')}/token",
        f"{google(url, 'openidconnect.googleapis')}/v1/userinfo",
        {"scope": "openid email", "prompt": "select_account"},
    )
