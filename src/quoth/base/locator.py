"""Where a passage stands in a document, in the terms that its readers use."""

from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Locator:
    """Only what the file or its site says; a field that it does not give stays None."""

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
    # For a connected site: the original, at this section if the site can link to one.
    url: str | None = None
    # For a connected site: the page's title, the titles above it from the top, and its last edit in ISO 8601.
    title: str | None = None
    ancestors: tuple[str, ...] | None = None
    edited_at: str | None = None

    def __post_init__(self) -> None:
        # JSON gives them back as a list.
        if self.ancestors is not None:
            object.__setattr__(self, "ancestors", tuple(self.ancestors))

    @property
    def page_path(self) -> str | None:
        """A site's page by its place in the hierarchy, as in "Handbook › Travel › Expenses"."""
        return " › ".join((*(self.ancestors or ()), self.title)) if self.title else None

    @property
    def edited_on(self) -> str | None:
        return self.edited_at and self.edited_at.partition("T")[0]

    def __str__(self) -> str:
        if self.url and self.heading and not self.title:
            return self.heading
        parts = [
            _range("page", self.page, self.last_page),
            _range("slide", self.slide, self.last_slide),
            f"sheet {self.sheet}" if self.sheet is not None else "",
            _range("row", self.row, self.last_row),
            _range("cell", self.cell, self.last_cell),
        ]
        numbered = ", ".join(part for part in parts if part)
        is_in_section = self.heading and self.heading != self.title
        place = numbered or (f"section “{self.heading}”" if is_in_section else "")
        return ", ".join(filter(None, (self.member, place)))

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}


def _range(unit: str, first: int | None, last: int | None) -> str:
    if first is None:
        return ""
    return f"{unit} {first}" if last in (None, first) else f"{unit}s {first}–{last}"
