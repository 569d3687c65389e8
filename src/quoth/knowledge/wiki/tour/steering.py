"""What a manager asks of a tour: written in the app, or else in a file of the source."""

import re
from dataclasses import dataclass, field

from quoth.knowledge.sources.storage import Contents
from quoth.knowledge.wiki import markup

FILE = ".quoth/tour.md"
MAX_CHARACTERS = 8000
MAX_CHAPTERS = 30

_CHAPTER = re.compile(r"^ {0,3}##(?!#)[ \t]*(\S.*)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Steering:
    text: str = ""
    # The file that it was read from, if any.
    path: str | None = None
    # What stands before the first `##` heading, and what stands under each.
    guidance: str = ""
    chapters: dict[str, str] = field(default_factory=dict)

    def wish_for(self, title: str) -> str:
        return f"{self.guidance}\n{self.chapters.get(title, '')}".strip()


def steering_of(outline: str | None, contents: Contents) -> Steering:
    """`outline` is what was saved in the app."""
    if outline:
        return parsed(outline)
    path = next((path for path in contents.files if path.lower() == FILE), None)
    return parsed(dict(contents.texts([path]))[path], path) if path else Steering()


def parsed(text: str, path: str | None = None) -> Steering:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").strip()
    guidance, *parts = _CHAPTER.split(text)
    chapters: dict[str, tuple[str, str]] = {}
    for heading, wish in zip(parts[::2], parts[1::2], strict=True):
        if title := markup.title_of(heading.rstrip("# \t")):
            chapters.setdefault(title.casefold(), (title, wish.strip()))
    return Steering(text, path, guidance.strip(), dict(chapters.values()))


def fault_of(steering: Steering) -> str | None:
    if len(steering.text) > MAX_CHARACTERS or len(steering.chapters) > MAX_CHAPTERS:
        limits = f"{MAX_CHARACTERS:,} characters and {MAX_CHAPTERS} chapters"
        return f"{steering.path or 'The outline'} is too long: an outline holds up to {limits}."
    return None
