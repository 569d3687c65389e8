"""Choosing the code for a kind of site."""

from quoth.base.cancellation import Cancellation
from quoth.base.errors import InvalidInput
from quoth.lib.hosts.linking import SignIn
from quoth.lib.hosts.wire import ServerRules
from quoth.lib.sites.confluence import Confluence
from quoth.lib.sites.confluence_addresses import ConfluenceAddress
from quoth.lib.sites.drive import Drive
from quoth.lib.sites.drive_addresses import drive_url, google_sign_in
from quoth.lib.sites.notion import Notion
from quoth.lib.sites.notion_addresses import notion_url
from quoth.lib.sites.protocol import Site, SiteKind
from quoth.lib.sites.website import Website
from quoth.lib.sites.website_addresses import website_url


def site_url(kind: SiteKind, url: str) -> str:
    """A pasted address in its one spelling. It still names the space, page or folder that it named."""
    if kind == "confluence":
        return str(ConfluenceAddress.of(url))
    if kind == "drive":
        return drive_url(url)
    if kind == "notion":
        return notion_url(url)
    if kind == "website":
        return website_url(url)
    raise _unknown(kind)


def open_site(
    kind: SiteKind,
    url: str,
    credentials: str | None,
    *,
    rules: ServerRules | None = None,
    cancellation: Cancellation | None = None,
) -> Site:
    """Nothing is sent until something is asked. The site is for one thread, and must be closed."""
    cancellation = cancellation or Cancellation()
    if kind == "confluence":
        return Confluence(url, credentials, rules, cancellation)
    if kind == "drive":
        return Drive(drive_url(url), credentials or "", rules, cancellation)
    if kind == "notion":
        return Notion(notion_url(url), credentials or "", rules, cancellation)
    if kind == "website":
        return Website(website_url(url), credentials, rules, cancellation)
    raise _unknown(kind)


def site_sign_in(kind: SiteKind, url: str) -> SignIn:
    """Where people link their accounts, for a site that tells its readers."""
    if kind == "confluence":
        return ConfluenceAddress.of(url).sign_in()
    if kind == "drive":
        return google_sign_in(url)
    raise _unknown(kind)


def _unknown(kind: str) -> InvalidInput:
    return InvalidInput(f"Quoth cannot connect a site of the kind {kind}.", "Choose another kind.")
