"""The `quotes` answerer: the sources' own best sentences or lines, with no model."""

import re
import textwrap
from dataclasses import replace

from quoth.answers.answering.commits import Finding, find_commits
from quoth.answers.answering.markdown import PARSER, clean, fenced, literal
from quoth.answers.answering.markers import MARKER, SCHEME, join_claims
from quoth.answers.answering.readings import readings
from quoth.answers.answering.relevance import Candidate, Span
from quoth.answers.answering.research import Draft, Question, Research
from quoth.answers.answering.wiki import best_pieces, opening_of, starting_pages
from quoth.answers.context.follow_ups import Topic, own_words
from quoth.lib.index.roles import is_prose, suffix
from quoth.lib.index.words import query_terms, terms, words

MAX_ANSWER_CHARACTERS = 600
MAX_OVERVIEW_BYTES = 5000
MAX_QUOTATIONS = 2
MAX_INTRODUCED = 4
# With less than this share of the question in one place, there is no answer.
LEAST_FIT = 0.38
# A pasted message or line of code that comes from the sources shares this many words in a row with them.
PASTED_WORDS = 3
# How far a further piece may score below the best one; further if it only continues a quotation.
WORTH_ADDING = 1.2
WORTH_CONTINUING = 3.5
# A linked marker, with the blank lines around it.
MARKER_CHARACTERS = len(f"\n\n[1]({SCHEME}//cit_0123456789abcdef)\n\n")


def quotes(research: Research, question: Question) -> Draft:
    # No model reads it, but it keeps the summary up to date for follow-ups and outside agents.
    question.context.for_role("router")
    if places := starting_pages(research, question.topic.asked):
        openings = (opening_of(research, place, MAX_OVERVIEW_BYTES) for place in places)
        return Draft(
            [f"{research.roots.wiki.markdown(each)}\n\n[{research.issue(each)}]" for each in openings]
        )
    history = find_commits(research, question.topic.asked)
    findings = history.commits
    spans = _choose(research, _fitting(research, question.topic)) if all(f.is_guess for f in findings) else []
    if findings:
        # Text that speaks of the very event comes before the commit that merely wrote it down.
        asked = set(query_terms(question.topic.asked))
        spans = [span for span in spans if asked <= set(terms(span.text))]
    claims = []
    for span in spans:
        marker, text = research.issue(span.evidence(research)), _render(research, span)
        claims.append(f"{text} [{marker}]" if text.startswith(">") else f"{text}\n\n[{marker}]")
    return Draft(claims + _commit_claims(research, findings), history.warnings)


def _commit_claims(research: Research, findings: list[Finding]) -> list[str]:
    """A list of commits by their first lines; a lone one with the rest of its message, which says why."""
    items = []
    for finding in findings:
        commit, cited = finding.commit, filter(None, (finding.message, finding.hunk))
        title, _, body = finding.message.text.partition("\n\n")[2].partition("\n")
        markers = "".join(f"[{research.evidence.name(evidence)}]" for evidence in cited)
        line = (
            f"{commit.date.date()}, {literal(commit.author)}, `{commit.id[:10]}`: {literal(title)} {markers}"
        )
        if len(findings) == 1:
            return [line, f"> {literal(body)}"] if body.strip() else [line]
        items.append(f"- {line}")
    return ["\n".join(items)] if items else []


def _fitting(research: Research, topic: Topic) -> list[Candidate]:
    for reading in readings(topic.asked):
        candidates = best_pieces(research, replace(topic, asked=reading))
        passages = {candidate.passage for candidate in candidates if candidate.fit >= LEAST_FIT}
        if not topic.asked.startswith(reading):
            passages = {passage for passage in passages if _runs(reading) & _runs(passage.text)}
        if passages:
            return [candidate for candidate in candidates if candidate.passage in passages]
    # It may only have looked like a follow-up.
    return _fitting(research, Topic(topic.asked)) if topic.subject and len(own_words(topic.asked)) > 2 else []


def _runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[start : start + PASTED_WORDS]) for start in range(len(found) - PASTED_WORDS + 1)}


def _choose(research: Research, candidates: list[Candidate]) -> list[Span]:
    chosen: list[Span] = []
    said = set()
    for candidate in candidates:
        behind = candidates[0].score - candidate.score
        if behind > WORTH_CONTINUING:
            break
        # A sentence's neighbours explain it, but the next row or statement is about something else.
        if behind > WORTH_ADDING and not candidate.explains:
            continue
        for span in _spans(candidate):
            grown = _with(chosen, span)
            is_new = len(grown) > len(chosen)
            if is_new and chosen and not candidate.explains and candidates[0].explains:
                break
            if is_new and (behind > WORTH_ADDING or len(grown) > MAX_QUOTATIONS or candidate.terms in said):
                break
            if (
                sum(len(_render(research, span)) + MARKER_CHARACTERS for span in grown)
                <= MAX_ANSWER_CHARACTERS
            ):
                chosen = grown
                said.add(candidate.terms)
                break
    return chosen


def _spans(candidate: Candidate) -> list[Span]:
    """Ways to quote a piece, fullest first: from its title, and on to what it introduces."""
    passage, number = candidate.passage, candidate.number
    alone = Span(passage, number, number)

    def introduces(position: int) -> bool:
        piece = passage.pieces[position]
        so_far = replace(alone, last=position).text
        is_open = passage.pieces[number].kind == "definition" and so_far.count("(") > so_far.count(")")
        return piece.kind in ("heading", "definition") or is_open or so_far.endswith((":", "：", "{"))

    last = number
    while last + 1 < len(passage.pieces) and last < number + MAX_INTRODUCED and introduces(last):
        last += 1
    onward = [replace(alone, last=end) for end in range(last, number - 1, -1)]
    return onward if candidate.title is None else [replace(onward[0], first=candidate.title), *onward]


def _with(chosen: list[Span], span: Span) -> list[Span]:
    """The quotations with this one added, and joined to those that it touches."""
    touching = [
        other
        for other in chosen
        if other.passage is span.passage and other.first - 1 <= span.last and span.first <= other.last + 1
    ]
    if not touching:
        return [*chosen, span]
    ends = [end for other in (span, *touching) for end in (other.first, other.last)]
    joined = Span(span.passage, min(ends), max(ends))
    return [joined if other is touching[0] else other for other in chosen if other not in touching[1:]]


def _render(research: Research, span: Span) -> str:
    """A block quote where Markdown would leave the words alone, and otherwise a code block."""
    passage, text = span.passage, clean(span.text)
    path = passage.place.path
    kinds = {piece.kind for piece in passage.pieces[span.first : span.last + 1]}
    header = research.open(passage.place).document.table_header(span.start_line) if is_prose(path) else None
    if header is not None:
        header = clean(header).partition("\n")[0]
        return fenced(f"{header}\n{text}" if len(header) + len(text) < MAX_ANSWER_CHARACTERS - 80 else text)
    is_prose_only = kinds <= {"heading", "sentence"} and passage.text.count("```", 0, span.start) % 2 == 0
    if research.trees[passage.place.root].kind == "guide" and is_prose_only:
        # Quoth's own Markdown, which is there to be rendered.
        return "> " + " ".join(re.sub(r"^(?:#+ .*\n|- )", "", text).split())
    if kinds == {"sentence"} and _is_plain(flowing := " ".join(text.split())) and not _has_layout(text):
        return f"> {flowing}"
    indentation = passage.text[passage.text.rfind("\n", 0, span.start) + 1 : span.start]
    text = textwrap.dedent(re.sub(r"\S", " ", indentation) + text if len(indentation) < 16 else text)
    has_language = (
        not is_prose(path) and re.fullmatch("[a-z0-9]{1,8}", suffix(path)) and suffix(path) != "mermaid"
    )
    return fenced(text, suffix(path) if has_language else "")


def _has_layout(text: str) -> bool:
    """Whether joining its lines would lose something: a list, or an indented example."""
    return re.search(r"\n\s*(?:[-*+]|\d+[.)]) |\n\r?\n(?:  |\t)", text) is not None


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
    return shown == text == join_claims([text]) and not has_markup and not MARKER.search(text)
