"""What a search returns."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

SCAN_STOPPED = "scan_stopped"
INDEX_BUILDING = "index_building"
VECTORS_INCOMPLETE = "vectors_incomplete"

MAX_FILE_COUNTS = 50


@dataclass(frozen=True, slots=True)
class NamedBlock:
    """A definition, or a heading with its section. `name_line` is the line that holds the name."""

    name: str
    kind: str
    start_line: int
    end_line: int
    name_line: int = 0


@dataclass(frozen=True, slots=True)
class Match:
    target: int
    path: str
    start_line: int
    end_line: int
    text: str
    score: float
    scope: NamedBlock | None


class FileCount(NamedTuple):
    target: int
    path: str
    count: int  # type: ignore[assignment]


@dataclass(frozen=True)
class Results:
    matches: list[Match]
    total: int
    total_is_exact: bool
    file_counts: list[FileCount] = field(default_factory=list)
    truncated: bool = False
    degraded: list[str] = field(default_factory=list)
    damaged: list[Path] = field(default_factory=list)


@dataclass(frozen=True)
class TermWeights:
    """How many chunks there are, and how many hold each term."""

    documents: int
    frequency: dict[str, int]
