"""The thoughts that may answer a question: those of the passages that its words or its meaning find."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from quoth.answers.answering.research import Place, Research
from quoth.answers.answering.thoughts import Block, Thought, thoughts_of
from quoth.answers.context.follow_ups import Topic
from quoth.base.evidence import Evidence
from quoth.knowledge.retrieval.finding import Query
from quoth.lib.documents.threads import unquoted
from quoth.lib.index.fusion import fuse
from quoth.lib.index.passages import compact
from quoth.lib.index.results import Match
from quoth.lib.index.roles import is_prose, suffix

SEARCHED = 40
PASSAGES = 20
MAX_HEADER_CHARACTERS = 300
MAX_EXAMPLE_LINES = 200
MAX_WHOLE_LINE = 4000

# A statement of Python, JavaScript, Go, Java, Rust, C, Ruby or PHP, with a list in brackets or the start of one.
_IMPORT = re.compile(
    r"^(?:from \S+ import|import|use|using|require|#include)\b[^\n({]*(?:[({][^)}]*(?:[)}].*)?)?",
    re.MULTILINE,
)
_DESTINATION = re.compile(r"(?<=\])\([^()\s]*\)")


@dataclass(frozen=True, eq=False)
class Candidate:
    """One thought of a passage that was found."""

    place: Place
    passage: Match
    # The passage's place among those found, from 1.
    rank: int
    thought: Thought
    # For a row: the first line of its table.
    header: str = ""
    # Once it is ranked: its share of the question's words, how well it answers, and the logarithm of the odds
    # that it is an answer if it comes first.
    share: float = 0
    score: float = 0
    odds: float = 0

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.odds))

    @property
    def text(self) -> str:
        return self.passage.text[self.thought.start : self.thought.end]

    @property
    def start_line(self) -> int:
        return self.passage.start_line + self.passage.text.count("\n", 0, self.thought.start)

    @property
    def in_context(self) -> str:
        """The text as it is scored: under its file's name and its heading, definition or header."""
        scope = self.passage.scope
        around = scope.name if scope and scope.start_line < self.start_line <= scope.end_line else ""
        name = PurePosixPath(self.place.path).stem
        title = " > ".join(dict.fromkeys(filter(None, (name, self.thought.title or around))))
        return compact(f"{title}\n{self.header[:MAX_HEADER_CHARACTERS]}\n{_DESTINATION.sub('', self.text)}")

    @property
    def is_imports(self) -> bool:
        """Whether it only brings names in from elsewhere."""
        return not is_prose(self.place.path) and not _IMPORT.sub("", self.text).strip()

    def holds(self, place: Place, line: int) -> bool:
        return place == self.place and 0 <= line - self.start_line <= self.text.count("\n")

    def widened(self) -> "Candidate":
        """Its whole passage."""
        return replace(self, thought=Thought((Block(0, len(self.passage.text), "code"),)))

    def evidence(self, research: Research) -> Evidence:
        """Its lines, or only itself out of a line too long to show, such as a whole file of JSON."""
        file, breaks = research.open(self.place), self.text.count("\n")
        lines = file.excerpt(self.start_line, self.start_line + breaks)
        is_part = not breaks and len(self.text) < MAX_WHOLE_LINE < len(lines.text)
        return replace(lines, text=self.text) if is_part else lines


def find_candidates(
    research: Research, topic: Topic, roots: Sequence[str], globs: Sequence[str]
) -> list[Candidate]:
    """In the order of their passages."""

    def search(within: Sequence[str]) -> list[Match]:
        query = Query(topic.query, globs=within, limit=SEARCHED, rerank=False)
        return research.search(roots, query).matches

    matches = search(globs or topic.globs)
    if topic.globs and not (globs or topic.within or matches):
        matches = search(())
    matches = _by_words_and_meaning(matches)[:PASSAGES]
    if not research.roots.finder.embeddings.is_builtin:
        # An endpoint's cosines are on a scale of their own.
        matches = [replace(match, similarity=None) for match in matches]
    return [
        candidate
        for rank, match in enumerate(matches, 1)
        for candidate in _cut(research, Place(roots[match.target], match.path), match, rank)
    ]


def _by_words_and_meaning(matches: list[Match]) -> list[Match]:
    """Search leans on words, and a reworded question shares few with its answer."""
    embedded = [match for match in matches if match.similarity is not None]
    nearest = iter(sorted(embedded, key=lambda match: -(match.similarity or 0)))
    # A passage that has no vector yet keeps its place.
    return fuse([matches, [match if match.similarity is None else next(nearest) for match in matches]])


def is_running_text(path: str, text: str) -> bool:
    """False for code, and for delimited files and templates that keep their own lines."""
    may_keep_lines = suffix(path) in ("csv", "tsv", "html", "htm")
    return is_prose(path) and not (may_keep_lines and not re.search(r"^[|#]|[.。]$", text, re.MULTILINE))


def _lead_in(research: Research, place: Place, match: Match) -> str:
    """In reStructuredText, only the lines above an indented passage tell whether it is code."""
    if suffix(match.path) != "rst" or not match.text[:1].isspace():
        return ""
    above = research.open(place).lines[
        max(0, match.start_line - 1 - MAX_EXAMPLE_LINES) : match.start_line - 1
    ]
    start = max((number for number, line in enumerate(above) if line[:1].strip()), default=0)
    return "".join(f"{line}\n" for line in above[start:])


def _cut(research: Research, place: Place, match: Match, rank: int) -> Iterator[Candidate]:
    if research.trees[place.root].is_threads:
        match = replace(match, text=unquoted(match.text))
    before = _lead_in(research, place, match)
    for thought in thoughts_of(match.text, is_prose=is_running_text(match.path, match.text), before=before):
        header = None
        if thought.blocks[0].kind == "row":
            line = match.start_line + match.text.count("\n", 0, thought.start)
            header = research.open(place).document.table_header(line)
        yield Candidate(place, match, rank, thought, (header or "").partition("\n")[0])
