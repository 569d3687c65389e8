"""Evidence: lines of text at a revision. Tools, citations and shares all use this one type."""

import hashlib
from dataclasses import dataclass
from typing import Literal

from quoth.locator import Locator

MAX_EVIDENCE_LINES = 1000
MAX_EVIDENCE_BYTES = 96 * 1024

RefKind = Literal["branch", "tag"]
RevisionKind = Literal["commit", "snapshot", "documents", "guide"]
EvidenceKind = Literal["source", "guide"]


@dataclass(frozen=True, slots=True)
class Revision:
    """An immutable manifest of a source, with the names that people know it by."""

    id: str
    kind: RevisionKind
    ref_name: str | None = None
    ref_kind: RefKind | None = None
    # For a snapshot of uncommitted changes: the commit that they were made on.
    base: str | None = None

    def __str__(self) -> str:
        ref = f" ({self.ref_kind} {self.ref_name})" if self.ref_name else ""
        if self.kind == "snapshot":
            base = f" on {self.base[:10]}" if self.base else ""
            return f"snapshot {self.id[:10]} of uncommitted changes{base}{ref}"
        noun = {"commit": "commit", "documents": "revision", "guide": "edition"}[self.kind]
        return f"{noun} {self.id[:10]}{ref}"


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: EvidenceKind
    source_id: str
    source: str
    revision: Revision
    path: str
    # The hash of the file's whole text, and the store's name for its original bytes.
    version: str
    blob: str
    start_line: int
    end_line: int
    text: str
    locator: Locator | None = None
    table_header: str | None = None


def version_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
