"""The id of a search result, which says where some lines stand and in which version of their text."""

import re
from dataclasses import dataclass
from typing import Literal, Self, cast, get_args

from quoth.base.errors import InvalidInput
from quoth.lib.index.roles import is_prose

# Hashes are shortened in an id, which agents have to repeat.
ID_DIGITS = 16

ContentKind = Literal["code", "document", "wiki", "memory", "guide"]
CONTENT_KINDS: tuple[ContentKind, ...] = get_args(ContentKind)
FILE_KINDS: tuple[ContentKind, ...] = ("code", "document")

_ID = re.compile(r"(\w+):(\w{1,40}):([0-9a-f]{16}):([0-9a-f]{16}):([1-9]\d{0,8})-([1-9]\d{0,8}):([^\0]*)")


@dataclass(frozen=True, slots=True)
class ReferenceId:
    kind: ContentKind
    # For a wiki page or a memory, its own id. Those have no path.
    source_id: str
    # Of this file, page or memory alone, so that a push disturbs only what it touched.
    revision: str
    # SHA-256 of its whole text. Empty until that has been read.
    content_hash: str = ""
    start_line: int = 1
    end_line: int = 1
    path: str = ""

    @classmethod
    def parse(cls, given: str) -> Self:
        """Read an id. Its hashes are then only the first digits of the whole ones."""
        if parts := _ID.fullmatch(given.strip("\n")):
            kind, source_id, revision, content_hash, start, end, path = parts.groups()
            if kind in CONTENT_KINDS and int(start) <= int(end):
                return cls(
                    cast(ContentKind, kind), source_id, revision, content_hash, int(start), int(end), path
                )
        raise InvalidInput("That is not the id of a search result.", "Give a hit's id exactly as it came.")

    def __str__(self) -> str:
        hashes = f"{self.revision[:ID_DIGITS]}:{self.content_hash[:ID_DIGITS]}"
        return f"{self.kind}:{self.source_id}:{hashes}:{self.fragment}"

    @property
    def fragment(self) -> str:
        return f"{self.start_line}-{self.end_line}:{self.path}"

    @property
    def is_original(self) -> bool:
        """False for generated text and for a person's own assertions."""
        return self.kind not in ("wiki", "memory")


def kind_of_file(path: str) -> ContentKind:
    return "document" if is_prose(path) else "code"
