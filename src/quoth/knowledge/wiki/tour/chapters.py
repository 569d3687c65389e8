"""A tour as it is kept: a plan, and chapters of sections of blocks, each block with the lines that it cites."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from sqlalchemy.orm import Session

from quoth.base.evidence import Evidence
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.wiki import markup, notes
from quoth.knowledge.wiki.notes import Note
from quoth.knowledge.wiki.pages import Dependency, digest, page_id


@dataclass(frozen=True, slots=True)
class Cited:
    lines: Dependency
    # Their text and revision, by which they are found again in a later one.
    text: str
    revision: str
    # The definition or heading around them, which a rewrite is shown if they change.
    scope: str
    holds: bool = True

    @classmethod
    def of(cls, tree: Tree, evidence: Evidence, scope: str) -> "Cited":
        key = tree.contents.files[evidence.path]
        file = (evidence.source_id, evidence.path, key, evidence.blob, evidence.version)
        lines = Dependency(*file, evidence.start_line, evidence.end_line)
        return cls(lines, evidence.text, evidence.revision.id, scope)


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph, a list or a diagram. `[2](cite:2)` in its Markdown is the second of `cited`."""

    text: str
    cited: Sequence[Cited]

    @property
    def holds(self) -> bool:
        return all(each.holds for each in self.cited)

    def with_markers(self, marker: Callable[[Cited], str]) -> str:
        return markup.REFERENCE.sub(
            lambda found: marker(self.cited[int(found["target"]) - 1]) if found["scheme"] else found[0],
            self.text,
        )


@dataclass(frozen=True, slots=True)
class Section:
    # Empty for a chapter's opening.
    heading: str
    blocks: Sequence[Block]

    @property
    def is_outdated(self) -> bool:
        return not all(block.holds for block in self.blocks)


@dataclass(frozen=True, slots=True)
class Planned:
    title: str
    # What it should explain, and the files and definitions to start from.
    brief: str
    reads: Sequence[str]
    # What a manager asked of it.
    wish: str

    @property
    def key(self) -> str:
        return self.title.casefold()


@dataclass(frozen=True, slots=True)
class Plan:
    chapters: Sequence[Planned]
    # Names the model, the steering and the folders that it was made for.
    made_for: str
    seen: Sequence[Dependency]
    # The phrases that its titles and briefs took from the map, each with the path of a file that holds it.
    origins: Mapping[str, str]

    def note(self, source_id: str) -> Note:
        data = {"chapters": [asdict(each) for each in self.chapters], "made_for": self.made_for}
        return Note(plan_id(source_id), data | {"origins": self.origins}, self.seen)


@dataclass(frozen=True, slots=True)
class Chapter:
    source_id: str
    title: str
    position: int
    # Names the model and the wish that it was written for.
    made_for: str
    sections: Sequence[Section]
    # Every file that its writer was shown or that it has words from, so that erasing any of them erases it.
    seen: Sequence[Dependency]
    # How many sentences and boxes of diagrams failed verification.
    dropped: int

    @property
    def key(self) -> str:
        return self.title.casefold()

    @property
    def note_id(self) -> str:
        return f"wnt_{digest(self.source_id, 'chapter', self.key)}"

    @property
    def page_id(self) -> str:
        return page_id(self.source_id, "chapter", self.key)

    @property
    def outdated(self) -> list[int]:
        """The positions of the sections whose cited lines have changed."""
        return [position for position, section in enumerate(self.sections) if section.is_outdated]

    def cited(self) -> Iterator[Cited]:
        return (each for section in self.sections for block in section.blocks for each in block.cited)

    def note(self) -> Note:
        lines = list(dict.fromkeys([*self.seen, *(each.lines for each in self.cited())]))
        positions = {each: position for position, each in enumerate(lines)}

        def stored(block: Block) -> list[Any]:
            return [
                block.text,
                [[positions[c.lines], c.text, c.revision, c.scope, c.holds] for c in block.cited],
            ]

        sections = [[section.heading, [*map(stored, section.blocks)]] for section in self.sections]
        about = {name: getattr(self, name) for name in ("title", "position", "made_for", "dropped")}
        return Note(self.note_id, about | {"sections": sections}, lines)

    @classmethod
    def from_note(cls, note: Note) -> "Chapter":
        def block(text: str, cited: list[Any]) -> Block:
            return Block(text, [Cited(note.lines[position], *rest) for position, *rest in cited])

        sections = [
            Section(name, [block(*each) for each in blocks]) for name, blocks in note.data["sections"]
        ]
        seen = [lines for lines in note.lines if lines.is_only_seen]
        about = {name: value for name, value in note.data.items() if name != "sections"}
        return cls(note.lines[0].source_id, sections=sections, seen=seen, **about)


@dataclass(frozen=True, slots=True)
class Tour:
    # None before the first run, and after a file that it was made from has been erased.
    plan: Plan | None = None
    chapters: Sequence[Chapter] = field(default_factory=list)

    @property
    def planned(self) -> Sequence[Planned]:
        return self.plan.chapters if self.plan else ()

    @property
    def unwritten(self) -> list[Planned]:
        written = {chapter.key for chapter in self.chapters}
        return [each for each in self.planned if each.key not in written]

    @property
    def outdated_sections(self) -> int:
        return sum(len(chapter.outdated) for chapter in self.chapters)


def plan_id(source_id: str) -> str:
    return f"wnt_{digest(source_id, 'outline')}"


def load(db: Session, source_id: str) -> Tour:
    """With its chapters in the plan's order. Those of an earlier plan come last."""
    plan, order = None, {}
    if note := notes.load(db, "outline", [source_id]).get(plan_id(source_id)):
        planned = [Planned(**each) for each in note.data["chapters"]]
        plan = Plan(planned, note.data["made_for"], note.lines, note.data["origins"])
        order = {each.key: position for position, each in enumerate(plan.chapters)}
    chapters = map(Chapter.from_note, notes.load(db, "chapter", [source_id]).values())
    return Tour(plan, sorted(chapters, key=lambda c: (order.get(c.key, len(order)), c.position, c.key)))


def save(db: Session, chapter: Chapter) -> None:
    notes.save(db, "chapter", chapter.source_id, [chapter.note()])
