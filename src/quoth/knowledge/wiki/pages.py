"""What a page is, to the compiler and to readers."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from quoth.base.evidence import version_of
from quoth.knowledge.wiki import markup

PageKind = Literal[
    "overview",
    "folder",
    "file",
    "passage",
    "term",
    "subject",
    "topic",
    "entity",
    "decision",
    "digest",
    "coverage",
    "tour",
    "chapter",
]
Author = Literal["compiler", "model", "person"]
DisputeLabel = Literal["equivalent", "different_scope", "superseded", "contradictory", "to_be_checked"]

# What a citation of the wiki gives as its source.
NAME = "Wiki"
# In the key of a page of which searches see only some lines, between its hash and one of those lines' positions.
IN_PART = "+"
LEXICON: tuple[PageKind, ...] = ("term", "entity")
# The pages whose title is only the name of a source, a folder or a file.
NAMED_BY_PLACE: tuple[PageKind, ...] = ("overview", "folder", "file", "coverage")


class Dependency(NamedTuple):
    """Lines of a file at one version. `key` and `blob` are the manifest's names for its text and its bytes."""

    source_id: str
    path: str
    key: str
    blob: str
    version: str
    start_line: int
    end_line: int

    @property
    def file(self) -> str:
        return file_name(self.source_id, self.path, self.key)

    def lines(self, start_line: int, end_line: int) -> "Dependency":
        return Dependency(*self[:5], start_line, end_line)

    def only_seen(self) -> "Dependency":
        """The file as one that a model saw and did not cite. Erasing it erases the text; changing it does not."""
        return self.lines(0, 0)

    @property
    def is_only_seen(self) -> bool:
        return self.start_line == 0


@dataclass(frozen=True, slots=True)
class PageHead:
    """A page without its text."""

    id: str
    knowledge_base_id: str
    # None for a cross-source page.
    source_id: str | None
    kind: PageKind
    topic: str
    title: str
    # Unique in its knowledge base, and safe as a file's path.
    path: str
    number: int
    # The hash of the text.
    version: str
    version_id: str
    written_by: Author
    is_held: bool
    disagreements: int
    links: list[str]
    # One for each file, from the first line that the page uses to the last. Then those that were only seen.
    dependencies: tuple[Dependency, ...]
    # For a stale page that outlasts changes: the positions of the only lines that searches and answers may use.
    usable_lines: frozenset[int] | None = None

    @property
    def key(self) -> str:
        """Names the text that searches see."""
        if self.usable_lines is None:
            return self.version
        return f"{self.version}{IN_PART}{digest(sorted(self.usable_lines))}"

    @property
    def outlasts_changes(self) -> bool:
        """Whether it is still read, and in part searched, while it is stale: an edited page, or a tour's chapter."""
        return self.is_held or (self.kind == "chapter" and self.written_by != "person")

    def usable(self, text: str) -> str:
        """Its text with the lines that may not be used left blank, so that the others keep their numbers."""
        if self.usable_lines is None:
            return text
        return "\n".join(line if n in self.usable_lines else "" for n, line in enumerate(text.split("\n")))

    @property
    def revision(self) -> str:
        """Names this version of this page."""
        return revision_of(self.id, self.number)


class Difference(NamedTuple):
    one: Dependency
    other: Dependency

    @property
    def id(self) -> str:
        return difference_id(*((side.file, side.start_line, side.end_line) for side in self))


@dataclass
class PageDraft:
    """A page as the compiler writes it."""

    # A source's id, or for a cross-source page its knowledge base's.
    owner: str
    kind: PageKind
    subject: str
    title: str
    written_by: Author = "compiler"
    blocks: list[str] = field(default_factory=list)
    citations: dict[Dependency, int] = field(default_factory=dict)
    used: dict[tuple[str, str], Dependency] = field(default_factory=dict)
    # Each with its key, and how many of them are neither dismissed nor settled.
    differences: list[tuple[str, Difference]] = field(default_factory=list)
    disagreements: int = 0
    seen: set[Dependency] = field(default_factory=set)

    @cached_property
    def id(self) -> str:
        return page_id(self.owner, self.kind, self.subject)

    @property
    def text(self) -> str:
        return "\n\n".join([f"# {markup.plain(self.title)}", *self.blocks]) + "\n"

    @property
    def dependencies(self) -> list[Dependency]:
        used = list(self.used.values())
        return [*used, *sorted(self.seen - {lines.only_seen() for lines in used})]

    def has_seen(self, files: Iterable[Dependency]) -> None:
        self.seen.update(lines.only_seen() for lines in files)

    def add(self, *blocks: str) -> None:
        self.blocks += filter(None, blocks)

    def section(self, heading: str, *blocks: str) -> None:
        if any(blocks):
            self.add(f"## {heading}", *blocks)

    def depend_on(self, lines: Dependency) -> None:
        known = self.used.get(lines[:2], lines)
        first, last = min(known.start_line, lines.start_line), max(known.end_line, lines.end_line)
        self.used[lines[:2]] = lines.lines(first, last)

    def cite(self, lines: Dependency) -> str:
        self.depend_on(lines)
        number = self.citations.setdefault(lines, len(self.citations) + 1)
        return f"[{number}](cite:{number})"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def difference_id(*sides: tuple[str, int, int]) -> str:
    """From each side's file and lines."""
    return f"wdp_{digest(*sorted(sides))}"


def page_id(owner: str, kind: PageKind, subject: str) -> str:
    return f"wpg_{digest(owner, kind, subject)}"


def revision_of(page_id: str, number: int) -> str:
    return version_of(f"{page_id}:{number}")


def file_name(source_id: str, path: str, key: str) -> str:
    return digest(source_id, path, key)


def path_of(page: str, kind: PageKind, title: str) -> str:
    return f"{kind}/{markup.slug(title)}-{page[-10:]}.md"


def passage_id(source_id: str, path: str, line: int) -> str:
    """The page of the chunk that holds a line. It is a view, so its id says where to look."""
    return f"{source_id}_{digest(path)}_{line}"
