"""Where a passage stands in a document, in the terms that its readers use."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Locator:
    """Only what the file itself says; a field that it does not give stays None."""

    page: int | None = None
    last_page: int | None = None
    slide: int | None = None
    last_slide: int | None = None
    sheet: str | None = None
    row: int | None = None
    last_row: int | None = None
    cell: int | None = None
    last_cell: int | None = None
    heading: str | None = None
    # In a zip or a mail: the file or the message that the rest is about, as in "message 3/offer.pdf".
    member: str | None = None
    # For an issue or a pull request: the page of that comment at its host. `heading` says whose it is.
    url: str | None = None

    def __str__(self) -> str:
        if self.url and self.heading:
            return self.heading
        parts = [
            _range("page", self.page, self.last_page),
            _range("slide", self.slide, self.last_slide),
            f"sheet {self.sheet}" if self.sheet is not None else "",
            _range("row", self.row, self.last_row),
            _range("cell", self.cell, self.last_cell),
        ]
        numbered = ", ".join(part for part in parts if part)
        place = numbered or (f"section “{self.heading}”" if self.heading else "")
        return ", ".join(filter(None, (self.member, place)))

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def _range(unit: str, first: int | None, last: int | None) -> str:
    if first is None:
        return ""
    return f"{unit} {first}" if last in (None, first) else f"{unit}s {first}–{last}"
