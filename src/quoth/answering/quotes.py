"""The `quotes` answerer: the sources' own best sentences or lines, with no model."""

import re
import textwrap
from dataclasses import dataclass

from quoth.answering.markdown import PARSER, clean, fenced
from quoth.answering.markers import MARKER, SCHEME
from quoth.answering.relevance import Candidate, Passage, rank_pieces
from quoth.answering.workbench import Draft, Place, Question, Workbench
from quoth.knowledge.finding import Query
from quoth.search.roles import is_prose, suffix

MAX_ANSWER_CHARACTERS = 600
MAX_QUOTATIONS = 3
PASSAGES = 12
# A further piece must score this well against the best one; less if it only continues a quotation.
WORTH_ADDING = 0.7
WORTH_CONTINUING = 0.4
# A linked marker, with the blank lines around it.
MARKER_CHARACTERS = len(f"\n\n[1]({SCHEME}//cit_0123456789abcdef)\n\n")


@dataclass(frozen=True, slots=True)
class _Quotation:
    """Consecutive pieces of one passage."""

    passage: Passage
    first: int
    last: int

    @property
    def span(self) -> tuple[int, int]:
        return self.passage.pieces[self.first].start, self.passage.pieces[self.last].end

    @property
    def lines(self) -> tuple[int, int]:
        start, end = self.span
        first = self.passage.start_line + self.passage.text.count("\n", 0, start)
        return first, first + self.passage.text.count("\n", start, end - 1)


def quotes(bench: Workbench, question: Question) -> Draft:
    roots = bench.first_roots
    matches = bench.search(roots, Query(question.text, limit=PASSAGES)).matches
    passages = [Passage.of(Place(roots[match.target], match.path), match) for match in matches]
    claims = []
    for quotation in _choose(bench, rank_pieces(question.text, passages, bench.roots.term_weights)):
        marker = bench.issue(bench.open(quotation.passage.place).excerpt(*quotation.lines))
        text = _render(bench, quotation)
        claims.append(f"{text} [{marker}]" if text.startswith(">") else f"{text}\n\n[{marker}]")
    return Draft(claims)


def _choose(bench: Workbench, candidates: list[Candidate]) -> list[_Quotation]:
    chosen: list[_Quotation] = []
    said = set()
    for candidate in candidates:
        share = candidate.score / candidates[0].score
        if share < WORTH_CONTINUING:
            break
        grown = _with(chosen, candidate)
        is_new = len(grown) > len(chosen)
        if is_new and (share < WORTH_ADDING or len(grown) > MAX_QUOTATIONS or candidate.terms in said):
            continue
        if (
            sum(len(_render(bench, quotation)) + MARKER_CHARACTERS for quotation in grown)
            <= MAX_ANSWER_CHARACTERS
        ):
            chosen = grown
            said.add(candidate.terms)
    return chosen


def _with(chosen: list[_Quotation], candidate: Candidate) -> list[_Quotation]:
    """The quotations with this piece added, and joined to those that it touches."""
    number = candidate.number
    touching = [q for q in chosen if q.passage is candidate.passage and q.first - 1 <= number <= q.last + 1]
    if not touching:
        return [*chosen, _Quotation(candidate.passage, number, number)]
    ends = [number, *(end for q in touching for end in (q.first, q.last))]
    joined = _Quotation(candidate.passage, min(ends), max(ends))
    return [joined if q is touching[0] else q for q in chosen if q not in touching[1:]]


def _render(bench: Workbench, quotation: _Quotation) -> str:
    """A block quote where Markdown would leave the words alone, and otherwise a code block."""
    passage, (start, end) = quotation.passage, quotation.span
    path = passage.place.path
    text = clean(passage.text[start:end])
    kinds = {piece.kind for piece in passage.pieces[quotation.first : quotation.last + 1]}
    header = bench.open(passage.place).document.table_header(quotation.lines[0]) if is_prose(path) else None
    if header is not None:
        header = clean(header).partition("\n")[0]
        return fenced(f"{header}\n{text}" if len(header) + len(text) < MAX_ANSWER_CHARACTERS - 80 else text)
    if kinds <= {"sentence", "heading"}:
        flowing = " ".join(re.sub(r"^#+ ", "", text, flags=re.MULTILINE).split())
        if kinds == {"sentence"} and _is_plain(flowing):
            return f"> {flowing}"
    indentation = passage.text[passage.text.rfind("\n", 0, start) + 1 : start]
    text = textwrap.dedent(indentation + text if indentation.isspace() else text)
    language = (
        suffix(path) if kinds == {"code"} and suffix(path).isalnum() and suffix(path) != "mermaid" else ""
    )
    return fenced(text, language)


def _is_plain(text: str) -> bool:
    tokens = PARSER.parse(text)
    if [token.type for token in tokens] != ["paragraph_open", "inline", "paragraph_close"]:
        return False
    children = tokens[1].children or []
    shown = "".join(
        child.markup + child.content + child.markup if child.type == "code_inline" else child.content
        for child in children
    )
    has_markup = any(child.type not in ("text", "code_inline") for child in children)
    return shown == text and not has_markup and not MARKER.search(text) and SCHEME not in text.lower()
