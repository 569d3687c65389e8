"""Evidence: lines of text at a revision. Tools, citations and shares all use this one type."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from quoth.base.locator import Locator

MAX_EVIDENCE_LINES = 1000
MAX_EVIDENCE_BYTES = 96 * 1024

RefKind = Literal["branch", "tag"]
RevisionKind = Literal["commit", "snapshot", "documents", "guide", "wiki"]
# "commit" is a commit's message, "diff" a hunk, and "past" lines of a file at a commit that was asked for.
# "search" says what an exact search looked for, and how many lines matched.
EvidenceKind = Literal["source", "guide", "wiki", "commit", "diff", "past", "search"]
# These take direct access to the source, and never go out of date while their commit is in its history.
HISTORY_KINDS = ("commit", "diff", "past")
# These are read from one source. The other kinds come from a provider of trees.
SOURCE_KINDS = ("source", "search", *HISTORY_KINDS)


@dataclass(frozen=True, slots=True)
class Revision:
    """An immutable manifest of a source, with the names that people know it by."""

    id: str
    kind: RevisionKind
    ref_name: str | None = None
    ref_kind: RefKind | None = None
    # For a snapshot of uncommitted changes: the commit that they were made on.
    base: str | None = None

    @property
    def ref(self) -> str:
        return f"{self.ref_kind}:{self.ref_name}" if self.ref_name else ""

    def __str__(self) -> str:
        if self.kind == "wiki":
            return "generated from the sources, and no original"
        ref = f" ({self.ref_kind} {self.ref_name})" if self.ref_name else ""
        if self.kind == "snapshot":
            base = f" on {self.base[:10]}" if self.base else ""
            return f"snapshot {self.id[:10]} of uncommitted changes{base}{ref}"
        noun = {"commit": "commit", "documents": "revision", "guide": "edition"}[self.kind]
        return f"{noun} {self.id[:10]}{ref}"


@dataclass(frozen=True, slots=True)
class Count:
    """An exact search and its result, with all that it takes to make it again."""

    pattern: str
    is_regex: bool
    ignore_case: bool
    globs: Sequence[str]
    exclude: Sequence[str]
    # The files and folders that the question was limited to.
    only: Sequence[str]
    lines: int


@dataclass(frozen=True, slots=True)
class Provenance:
    """What a message, a hunk or a count rests on, besides its own commit and path."""

    # For a hunk: the commit that it starts from, unless that is the parent, and a renamed file's old path.
    base: str | None = None
    old_path: str | None = None
    # For a message: some of the paths that its commit changed. For a count: the files with most matches.
    paths: tuple[str, ...] = ()
    count: Count | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Provenance":
        count = Count(**stored["count"]) if stored.get("count") else None
        return cls(stored["base"], stored["old_path"], tuple(stored["paths"]), count)


@dataclass(frozen=True, slots=True)
class Evidence:
    kind: EvidenceKind
    source_id: str
    source: str
    revision: Revision
    path: str
    # The hash of the file's whole text, and the store's name for its original bytes, or a wiki page's id.
    version: str
    blob: str
    start_line: int
    end_line: int
    text: str
    locator: Locator | None = None
    table_header: str | None = None
    provenance: Provenance | None = None
    # "branch:NAME" or "tag:NAME", if it was read there and not where the source itself stood.
    ref: str = ""
    # The encoding that its file was read in, if that was only a weak guess.
    guessed_encoding: str | None = None
    # For a site's page: Quoth's id for it, which outlasts its path and its source.
    site_page_id: str | None = None

    @property
    def is_lines_of_a_file(self) -> bool:
        """Whether its text is a file's own lines, so that some of them can be cited. A hunk or a message is not."""
        return bool(self.blob)

    @property
    def revision_label(self) -> str:
        base = self.provenance and self.provenance.base
        return f"commits {base[:10]}..{self.revision.id[:10]}" if base else str(self.revision)


def is_excluded(path: str, provenance: dict[str, Any] | None, is_allowed: Callable[[str], bool]) -> bool:
    """Whether a stored passage goes when paths are left out: a message with all of its own, the rest with any."""
    rests_on = Provenance.from_json(provenance) if provenance else Provenance()
    if rests_on.paths and not rests_on.count:
        return not any(map(is_allowed, rests_on.paths))
    return not all(map(is_allowed, filter(None, (path, rests_on.old_path, *rests_on.paths))))


def encoding_warning(path: str, guessed_encoding: str | None) -> str | None:
    """What is said of a file whose encoding is ambiguous, and beside all that is cited from it."""
    if guessed_encoding is None:
        return None
    return (
        f"The encoding of {path} is ambiguous. It was read as {guessed_encoding}, so signs and letters "
        "outside ASCII may be wrong. The source's encoding setting settles it."
    )


def version_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
