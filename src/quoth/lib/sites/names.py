"""What people call each kind of site."""

from quoth.lib.sites.protocol import SiteKind

SITE_NAMES: dict[SiteKind, str] = {
    "confluence": "Confluence",
    "notion": "Notion",
    "drive": "Google Drive",
    "website": "A website",
}
