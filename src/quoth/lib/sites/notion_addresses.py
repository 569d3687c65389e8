"""Notion's addresses: of pages as people paste them, and of the files that were uploaded to it."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from quoth.base.errors import InvalidInput
from quoth.lib.sites.stand_ins import STAND_IN, stand_in_of

WEB = "https://www.notion.so"
_ID = r"[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}"
_PASTED = re.compile(
    rf"(?:(?:https?|notion)://)?(?:[\w-]+\.)?notion\.(?:so|com|site)(?=[/?#]|$)|{_ID}$", re.I
)
_LAST_IN_PATH = re.compile(rf"({_ID})/?$", re.I)
# A row that is open beside its database.
_PEEKED = re.compile(rf"[?&]p=({_ID})", re.I)
# Only these are ever downloaded: any other address is one that the page's author typed.
_STORES = (
    r"https://(?:prod-files-secure[a-z0-9-]*\.s3(?:\.[a-z0-9-]+)?\.amazonaws\.com"
    r"|s3[.-]us-west-2\.amazonaws\.com/secure\.notion-static\.com|file\.notion\.(?:so|com))"
)
_SIGNED = re.compile(rf"(?:{_STORES}|{STAND_IN})(?:/[\w-]+)*/({_ID})/([^/?#\s]+)(?:\?\S*)?")
# The other form names the block that knows the signed address.
_INDIRECT = re.compile(rf'file://\{{"source":"attachment:({_ID}):([^"]+)".*"id":"({_ID})"')


@dataclass(frozen=True, slots=True)
class Upload:
    # It is another whenever the file is replaced.
    id: str
    name: str
    # One of these is given.
    signed_url: str | None = field(default=None, repr=False)
    block_id: str | None = None


def notion_url(text: str) -> str:
    """The one spelling of a pasted address: of a page or database, or else of Notion as a whole."""
    text = text.strip()
    if not (stand_in_of(text) or _PASTED.match(text)):
        raise InvalidInput(
            "That is not an address at Notion.",
            f"Paste the link to a page or database, or {WEB} for all that is shared with the integration.",
        )
    peeked = _PEEKED.search(text)
    named = plain_id(peeked[1]) if peeked else id_in(text)
    if named is None and re.search(r"notion\.site/[^?#]", text, re.I):
        raise InvalidInput(
            "That is a page's public address, which does not tell its id.",
            'Open the page in Notion itself, and choose "Copy link".',
        )
    # Taking it for the whole workspace would import more than was meant.
    if named is None and re.search(r"[0-9a-f]{12}|notion\.\w+/[^/?#]+/[^?#]", text, re.I):
        raise InvalidInput("The id at the end of that address is not whole.", "Copy the link again.")
    return (stand_in_of(text) or WEB) + (f"/{named}" if named else "")


def id_in(url: str) -> str | None:
    """The id of the page or database that an address names."""
    found = _LAST_IN_PATH.search(re.split("[?#]", url, maxsplit=1)[0][-40:])
    return plain_id(found[1]) if found else None


def plain_id(text: str) -> str:
    """Notion writes ids with and without hyphens, and takes both."""
    return text.replace("-", "").lower()


def upload_at(address: str) -> Upload | None:
    """None for a file that is kept elsewhere."""
    if found := _SIGNED.fullmatch(address):
        return Upload(plain_id(found[1]), unquote(found[2]), signed_url=address)
    if found := _INDIRECT.match(unquote(address)):
        return Upload(plain_id(found[1]), found[2], block_id=plain_id(found[3]))
    return None
