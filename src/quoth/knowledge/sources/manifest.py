"""A manifest: every path of a source at one revision, with its content or why it has none."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import NamedTuple

from quoth.base.evidence import Revision

REASONS = {
    "excluded": "It matches an --exclude pattern.",
    "secret": "Files of this name hold credentials.",
    "private_key": "It holds a private key.",
    "symlink": "It is a symbolic link, and links are never followed.",
    "submodule": "It is another repository (a submodule). Add it as a source of its own.",
    "lfs": "It is stored in Git LFS, so the repository holds only a pointer.",
    "binary": "It is binary, not text.",
    "special": "It is not a regular file.",
    "unreadable": "It cannot be opened. Check its permissions.",
}
# Not even the names of these are shown to a model.
WITHHELD = frozenset({"excluded", "secret", "private_key"})


class Entry(NamedTuple):
    # The store's name for the original bytes.
    blob: str = ""
    size: int = 0
    # Names the text: the blob itself for plain text, else the hash of what a reader made of it.
    key: str | None = None
    skipped: str | None = None
    # Why it was skipped, or which parts of it could not be read.
    note: str | None = None
    # The failure may have been the machine's, so `quoth sync` tries again.
    retry: bool = False

    @property
    def is_converted(self) -> bool:
        return self.key not in (None, self.blob)

    @property
    def reason(self) -> str:
        return self.note or REASONS.get(self.skipped or "", "")


@dataclass(frozen=True)
class Manifest:
    revision: Revision
    # The versions of the readers and the screening rules that made the entries.
    made_by: str
    excludes: list[str]
    entries: dict[str, Entry]

    @cached_property
    def keys(self) -> dict[str, str]:
        return {path: entry.key for path, entry in self.entries.items() if entry.key is not None}

    @cached_property
    def directories(self) -> dict[str, dict[str, Entry | None]]:
        """Each directory's children, by name; None stands for a directory."""
        listing: dict[str, dict[str, Entry | None]] = {"": {}}
        for path, entry in self.entries.items():
            if entry.skipped in WITHHELD:
                continue
            parent, _, name = path.rpartition("/")
            is_new = parent not in listing
            listing.setdefault(parent, {})[name] = entry
            while is_new:
                parent, _, name = parent.rpartition("/")
                is_new = parent not in listing
                listing.setdefault(parent, {})[name] = None
        return listing

    def to_bytes(self) -> bytes:
        fields = [asdict(self.revision), self.made_by, self.excludes, dict(sorted(self.entries.items()))]
        return json.dumps(fields, separators=(",", ":")).encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Manifest":
        revision, made_by, excludes, entries = json.loads(data)
        return cls(Revision(**revision), made_by, excludes, {p: Entry(*row) for p, row in entries.items()})
