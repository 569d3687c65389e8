"""The `quotes` answerer: the sources' own best sentences or lines, with no model."""

import re
import textwrap
from dataclasses import replace

from quoth.answers.answering.commits import FoundCommit, find_commits
from quoth.answers.answering.markdown import PARSER, clean, fenced, literal
from quoth.answers.answering.markers import MARKER, SCHEME, join_claims
from quoth.answers.answering.relevance import Candidate, Span
from quoth.answers.answering.research import Draft, Place, Question, Research
from quoth.answers.answering.tracebacks import queries_for
from quoth.answers.answering.wiki import best_pieces, opening_of, starting_pages
from quoth.answers.context.follow_ups import Topic, own_words
from quoth.lib.index.roles import is_prose, suffix
from quoth.lib.index.words import query_terms, terms, words

MAX_ANSWER_CHARACTERS = 600
# A row with its table's header, leaving room for the fence and the marker.
MAX_TABLE_CHARACTERS = MAX_ANSWER_CHARACTERS - 80
MAX_INDENTATION = 16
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
    """Quote a wiki page, or the commits and the pieces of text that fit the question best."""
    # No model reads the context, but building it keeps the summary up to date for follow-ups and outside agents.
    question.context.for_role("router")
    asked = question.topic.asked
    if wiki_pages := starting_pages(research, asked):
        return Draft([_page_claim(research, page) for page in wiki_pages])
    history = find_commits(research, asked)
    spans = []
    if all(commit.is_guess for commit in history.commits):
        spans = _choose(research, _fitting(research, question.topic))
    if history.commits:
        # Text that speaks of the very event comes before the commit that merely wrote it down.
        spans = [span for span in spans if set(query_terms(asked)) <= set(terms(span.text))]
    claims = [_span_claim(research, span) for span in spans]
    return Draft(claims + _commit_claims(research, history.commits), history.warnings)


def _page_claim(research: Research, page: Place) -> str:
    opening = opening_of(research, page, MAX_OVERVIEW_BYTES)
    return f"{research.roots.wiki.markdown(opening)}\n\n[{research.issue(opening)}]"


def _span_claim(research: Research, span: Span) -> str:
    marker = research.issue(span.evidence(research))
    text = _render(research, span)
    return f"{text} [{marker}]" if text.startswith(">") else f"{text}\n\n[{marker}]"


def _commit_claims(research: Research, commits: list[FoundCommit]) -> list[str]:
    """A list of commits by their first lines; a lone one with the rest of its message, which says why."""
    items = []
    for found in commits:
        commit = found.commit
        # The evidence is a header, a blank line and then the message.
        _, _, message = found.message.text.partition("\n\n")
        title, _, body = message.partition("\n")
        markers = "".join(f"[{research.evidence.name(evidence)}]" for evidence in found.evidence)
        line = (
            f"{commit.date.date()}, {literal(commit.author)}, `{commit.id[:10]}`: {literal(title)} {markers}"
        )
        if len(commits) == 1:
            return [line, f"> {literal(body)}"] if body.strip() else [line]
        items.append(f"- {line}")
    return ["\n".join(items)] if items else []


def _fitting(research: Research, topic: Topic) -> list[Candidate]:
    """The ranked pieces of the passages that fit well enough, for the first query that finds any."""
    for query in queries_for(topic.asked):
        candidates = best_pieces(research, replace(topic, asked=query))
        passages = {candidate.passage for candidate in candidates if candidate.fit >= LEAST_FIT}
        is_pasted = not topic.asked.startswith(query)
        if is_pasted:
            passages = {passage for passage in passages if _word_runs(query) & _word_runs(passage.text)}
        if passages:
            return [candidate for candidate in candidates if candidate.passage in passages]
    if topic.subject and len(own_words(topic.asked)) > 2:
        # It may only have looked like a follow-up.
        return _fitting(research, Topic(topic.asked))
    return []


def _word_runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[start : start + PASTED_WORDS]) for start in range(len(found) - PASTED_WORDS + 1)}


def _choose(research: Research, candidates: list[Candidate]) -> list[Span]:
    """The quotations: the best piece, and the next best ones for as long as the answer stays short."""
    chosen: list[Span] = []
    quoted_terms = set()
    for candidate in candidates:
        best = candidates[0]
        behind = best.score - candidate.score
        if behind > WORTH_CONTINUING:
            break
        # A sentence's neighbours explain it, but the next row or statement is about something else.
        if behind > WORTH_ADDING and not candidate.explains:
            continue
        may_stand_apart = (
            behind <= WORTH_ADDING
            and len(chosen) < MAX_QUOTATIONS
            and candidate.terms not in quoted_terms
            and (candidate.explains or not best.explains or not chosen)
        )
        for span in _spans(candidate):
            grown = _joined(chosen, span)
            if len(grown) > len(chosen) and not may_stand_apart:
                break
            length = sum(len(_render(research, each)) + MARKER_CHARACTERS for each in grown)
            if length <= MAX_ANSWER_CHARACTERS:
                chosen = grown
                quoted_terms.add(candidate.terms)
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


def _joined(chosen: list[Span], span: Span) -> list[Span]:
    """The quotations with this one added, and joined to those that it touches."""
    touching = [
        other
        for other in chosen
        if other.passage is span.passage and other.first - 1 <= span.last and span.first <= other.last + 1
    ]
    if not touching:
        return [*chosen, span]
    first = min(each.first for each in (span, *touching))
    last = max(each.last for each in (span, *touching))
    # The joined quotation takes the place of the first one that it holds.
    kept = [other for other in chosen if other not in touching[1:]]
    kept[kept.index(touching[0])] = Span(span.passage, first, last)
    return kept


def _render(research: Research, span: Span) -> str:
    """The span as Markdown: a block quote where that would leave the words alone, and otherwise a code block."""
    passage, text = span.passage, clean(span.text)
    path = passage.place.path
    header = research.open(passage.place).document.table_header(span.start_line) if is_prose(path) else None
    if header is not None:
        header = clean(header).partition("\n")[0]
        has_room = len(header) + len(text) < MAX_TABLE_CHARACTERS
        return fenced(f"{header}\n{text}" if has_room else text)

    kinds = {piece.kind for piece in passage.pieces[span.first : span.last + 1]}
    is_in_fence = passage.text.count("```", 0, span.start) % 2 == 1
    is_from_guide = research.trees[passage.place.root].kind == "guide"
    if is_from_guide and kinds <= {"heading", "sentence"} and not is_in_fence:
        # Quoth's own Markdown, which is there to be rendered.
        return "> " + " ".join(re.sub(r"^(?:#+ .*\n|- )", "", text).split())
    one_line = " ".join(text.split())
    if kinds == {"sentence"} and _is_plain(one_line) and not _has_layout(text):
        return f"> {one_line}"

    # A span can start inside a line. Blanks in place of what came before keep its later lines aligned.
    line_start = passage.text.rfind("\n", 0, span.start) + 1
    before = passage.text[line_start : span.start]
    if len(before) < MAX_INDENTATION:
        text = re.sub(r"\S", " ", before) + text
    return fenced(textwrap.dedent(text), _language_of(path))


def _language_of(path: str) -> str:
    """The name for a code block's fence. Never `mermaid`, which would be drawn and not shown."""
    name = suffix(path)
    return name if not is_prose(path) and re.fullmatch("[a-z0-9]{1,8}", name) and name != "mermaid" else ""


def _has_layout(text: str) -> bool:
    """Whether joining its lines would lose something: a list, or an indented example."""
    return re.search(r"\n\s*(?:[-*+]|\d+[.)]) |\n\r?\n(?:  |\t)", text) is not None


def _is_plain(text: str) -> bool:
    """Whether this line would be shown just as it is written, with no markup or marker acted on."""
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
