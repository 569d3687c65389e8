"""One value that a document states, with the words that say what it is the value of."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

# Raise it when the same text would give other statements.
VERSION = 6


class Reading(NamedTuple):
    """A value in a form that can be compared with another of the same unit."""

    # "money", "count", "seconds", "bytes", "percent", "day", "clock", "version" and so on.
    unit: str
    # The ends of a range, or the same number twice. For a day: year (or 0), then month and day, as YYYYMMDD.
    low: float = 0
    high: float = 0
    # The unit as written, or a version's digits.
    written: str = ""
    # What else it may mean: 03/04 with day and month swapped, a megabyte of 1,024 kilobytes.
    other: float = 0
    # How far off an exact figure may be, if this one is rounded or approximate.
    slack: float = 0
    # "max" or "min" for a limit; "over" or "under" for an open end.
    bound: str = ""
    # A rate's period in seconds.
    per: float = 0


@dataclass(frozen=True, slots=True)
class Statement:
    start_line: int
    end_line: int
    # The sentence, list item or table row, verbatim.
    text: str
    # "amount", "date" or "version".
    kind: str
    value: str
    reading: Reading
    # The words that name the value, as written, and the heading or title above them.
    label: str
    heading: str
    # The rest are terms with spaces between, which store and load quickly. Those of its clause, in order:
    terms: str
    # Those of the rest of its sentence, its headings and what leads up to it.
    context: str
    # Those of its document's title, then "/", then those of its file's name.
    title: str
    # Those of the document's opening words and, if it is short, after "/" the rest. Only its first statement has them.
    opening: str
    # Those of its title, if the document is an entry about one thing.
    entity: str
    # Proper names, of its clause and of its document's title.
    names: str
    # What is counted.
    noun: str
    # "aspect:choice" for each thing that narrows it, such as "year:2024" or "tier:pro".
    scope: str

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _FIELDS} | {"reading": list(self.reading)}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        revived: dict[str, Any] = {**stored, "reading": Reading(*stored["reading"])}
        return cls(**revived)


_FIELDS = [field.name for field in fields(Statement)]
