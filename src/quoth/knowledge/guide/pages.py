"""The guide's pages, as scripts/guide.py wrote them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from quoth.base.evidence import version_of

FILE = Path(__file__).with_name("pages.json")
# Subjects that had a page of their own in a release, which stored citations name, and the page that has each now.
MERGED_INTO = {
    "disagreements.md": "wiki.md",
    "documents.md": "sources.md",
    "history.md": "answers.md",
    "knowledge.md": "search.md",
    "memory.md": "context.md",
    "metering.md": "models.md",
    "operators.md": "server.md",
    "python.md": "api.md",
    "scaling.md": "deployment.md",
    "security.md": "permissions.md",
    "settings.md": "commands.md",
    "sign-on.md": "permissions.md",
    "vectors.md": "search.md",
    "web.md": "answers.md",
}


@dataclass(frozen=True, slots=True)
class GuidePage:
    path: str
    title: str
    # Of the source file's text.
    sha256: str
    text: str


@dataclass(frozen=True, slots=True)
class ShippedGuide:
    # Changes whenever any page does.
    edition: str
    pages: dict[str, GuidePage]


@cache
def shipped_guide() -> ShippedGuide:
    pages = [
        GuidePage(entry["path"], entry["title"], entry["sha256"], "\n".join(entry["lines"]))
        for entry in json.loads(FILE.read_bytes())["pages"]
    ]
    edition = version_of("".join(page.path + page.sha256 for page in pages))
    return ShippedGuide(edition, {page.path: page for page in pages})
