"""The guide's pages, as scripts/guide.py wrote them."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from quoth.base.evidence import version_of

FILE = Path(__file__).with_name("pages.json")


@dataclass(frozen=True, slots=True)
class Page:
    path: str
    title: str
    # Of the source file's text.
    sha256: str
    text: str


@dataclass(frozen=True, slots=True)
class Guide:
    # Changes whenever any page does.
    edition: str
    pages: dict[str, Page]


@cache
def shipped_guide() -> Guide:
    pages = [
        Page(entry["path"], entry["title"], entry["sha256"], "\n".join(entry["lines"]))
        for entry in json.loads(FILE.read_bytes())["pages"]
    ]
    edition = version_of("".join(page.path + page.sha256 for page in pages))
    return Guide(edition, {page.path: page for page in pages})
