"""The contract that every kind of knowledge meets: versioned references, and an authority that opens them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol, cast, get_args

from quoth.base.errors import InvalidInput
from quoth.base.evidence import version_of
from quoth.base.locator import Locator
from quoth.platform.access.predicate import Actor
from quoth.platform.metering.gateway import Caller

VERSION = "knowledge-evidence-v1"
# Hashes are shortened in an id, which agents have to repeat.
ID_DIGITS = 16

Kind = Literal["code", "document", "wiki", "memory", "guide"]
KINDS: tuple[Kind, ...] = get_args(Kind)
Ownership = Literal["all", "personal", "team"]
Assessment = Literal["unassessed", "disputed"]

_ID = re.compile(r"(\w+):(\w{1,40}):([0-9a-f]{16}):([0-9a-f]{16}):([1-9]\d{0,8})-([1-9]\d{0,8}):([^\0]*)")


@dataclass(frozen=True, slots=True)
class Address:
    """Lines of a file, a page or a memory, at whatever version."""

    kind: Kind
    source_id: str
    path: str
    start_line: int
    end_line: int

    @property
    def fragment(self) -> str:
        return f"{self.start_line}-{self.end_line}:{self.path}"


@dataclass(frozen=True, slots=True)
class Reference:
    # All of the rest but the locator, as the one string that requests take.
    id: str
    kind: Kind
    source_id: str
    # Of this file, page or memory alone, so that a push disturbs only what it touched.
    source_revision: str
    fragment_id: str
    # SHA-256 of its whole text, not of a preview.
    content_hash: str
    locator: Locator | None


@dataclass(frozen=True)
class Body:
    """The whole text at an address, as its authority holds it now."""

    address: Address
    title: str
    source: str
    revision: str
    text: str
    locator: Locator | None = None
    assessment: Assessment = "unassessed"
    # The ids of the references that a generated text was made from.
    dependencies: Sequence[str] = ()

    @property
    def reference(self) -> Reference:
        at, content_hash = self.address, version_of(self.text)
        whole = reference_id(at, self.revision, content_hash)
        return Reference(whole, at.kind, at.source_id, self.revision, at.fragment, content_hash, self.locator)

    @property
    def span(self) -> tuple[int, int]:
        """Where the addressed lines start and end in the text."""
        lines = self.text.split("\n", self.address.end_line)[: self.address.end_line]
        start = sum(len(line) + 1 for line in lines[: self.address.start_line - 1])
        return min(start, len(self.text)), sum(len(line) + 1 for line in lines) - 1


@dataclass(frozen=True, slots=True)
class Cited:
    """What an id says."""

    address: Address
    revision: str
    content_hash: str


def reference_id(at: Address, revision: str, content_hash: str) -> str:
    return f"{at.kind}:{at.source_id}:{revision[:ID_DIGITS]}:{content_hash[:ID_DIGITS]}:{at.fragment}"


def parse_id(given: str) -> Cited:
    parts = _ID.fullmatch(given.strip("\n"))
    if parts is None or parts[1] not in KINDS or int(parts[5]) > int(parts[6]):
        raise InvalidInput("That is not the id of a search result.", "Give a hit's id exactly as it came.")
    return Cited(
        Address(cast(Kind, parts[1]), parts[2], parts[7], int(parts[5]), int(parts[6])), parts[3], parts[4]
    )


@dataclass(frozen=True, slots=True)
class Asking:
    actor: Actor
    caller: Caller
    query: str
    scope: Ownership
    kinds: frozenset[Kind]
    # Paths by source id; None stands for a whole source. Without it, nothing is narrowed.
    documents: dict[str, set[str] | None] | None
    limit: int


@dataclass(frozen=True, slots=True)
class Candidates:
    # Best first, each with the revision that the index saw.
    found: list[tuple[Address, str]] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)


class Authority(Protocol):
    kinds: tuple[Kind, ...]

    def search(self, asking: Asking) -> Candidates: ...

    def open(self, actor: Actor, addresses: Sequence[Address]) -> dict[Address, Body]:
        """Those that exist and that the actor may read now."""
