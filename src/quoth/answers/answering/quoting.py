"""Answering with the sources' own words: the best whole thoughts if they are good enough, or else the closest."""

from dataclasses import replace

from quoth.answers.answering.candidates import Candidate, is_running_text
from quoth.answers.answering.display import as_markdown
from quoth.answers.answering.markdown import literal
from quoth.answers.answering.relevance import CONFIDENT, confidence
from quoth.answers.answering.research import Draft, Research
from quoth.answers.answering.thoughts import blocks_of
from quoth.answers.answering.tracebacks import queries_for
from quoth.answers.answering.values import values_behind
from quoth.answers.answering.wiki import best_thoughts
from quoth.answers.context.follow_ups import Topic, own_words
from quoth.base.evidence import Evidence
from quoth.base.sequences import distinct
from quoth.lib.index.roles import Role, is_prose, role_of
from quoth.lib.index.words import terms, words

MAX_ANSWER_CHARACTERS = 1350
MAX_QUOTATIONS = 4
MAX_CLOSEST = 3
MAX_CLOSEST_CHARACTERS = 1500
# How far a further thought may score below the best one.
WORTH_ADDING = 5.0
# A pasted message or line of code that comes from the sources shares this many words in a row with them.
PASTED_WORDS = 3
# The code that prints a message has at least this many such runs. The rest is values that it fills in.
LEAST_RUNS = 3
ODDS_OF_ORIGIN = 1.0


def quote_passages(research: Research, topic: Topic) -> Draft:
    """Quotations that answer the question or, below the confidence needed, the places that came closest."""
    ranked = _ranked(research, topic)
    if confidence(ranked) < CONFIDENT:
        return Draft(closest=closest_places(research, ranked))
    chosen = _chosen(ranked)
    first, *others = (_claim(research, candidate) for candidate in chosen)
    values = (quotation(research, lines) for lines in values_behind(research, topic.asked, chosen))
    return Draft([first, *values, *others])


def closest_places(research: Research, ranked: list[Candidate]) -> list[Evidence]:
    """The passages of the best few thoughts. A generated page is no place to send someone who has no answer."""
    places: list[Evidence] = []
    for candidate in _unrepeated(ranked):
        if len(places) < MAX_CLOSEST and candidate.place.root not in research.wiki_roots:
            is_short = len(candidate.passage.text) <= MAX_CLOSEST_CHARACTERS and not candidate.header
            places = distinct([*places, (candidate.widened() if is_short else candidate).evidence(research)])
    return places


def quotation(research: Research, evidence: Evidence) -> str:
    """A claim that shows these lines, and cites them."""
    blocks = blocks_of(evidence.text, is_prose=is_running_text(evidence.path, evidence.text))
    header = (evidence.table_header or "").partition("\n")[0]
    return cited(as_markdown(evidence.text, blocks, evidence.path, header), research.issue(evidence))


def _claim(research: Research, candidate: Candidate) -> str:
    shown = as_markdown(
        candidate.passage.text, candidate.thought.blocks, candidate.place.path, candidate.header
    )
    evidence = candidate.evidence(research)
    if research.trees[candidate.place.root].is_threads:
        shown = f"{_whose(research, candidate, evidence)}:\n\n{shown}"
    return cited(shown, research.issue(evidence))


def _whose(research: Research, candidate: Candidate, evidence: Evidence) -> str:
    """The thread and the comment that a quotation is from. It stands outside the quotation, which anyone could write."""
    thread = research.open(candidate.place).lines[0].removeprefix("# ")
    return literal(" — ".join(distinct([thread, str(evidence.locator or thread)])))


def cited(shown: str, evidence_id: str) -> str:
    ends_in_prose = shown.rpartition("\n")[2].startswith(">")
    return f"{shown} [{evidence_id}]" if ends_in_prose else f"{shown}\n\n[{evidence_id}]"


def _ranked(research: Research, topic: Topic) -> list[Candidate]:
    """The thoughts for the first query that is answered, or else for the question itself."""
    ranked: list[Candidate] = []
    for query in queries_for(topic.asked):
        if topic.asked.startswith(query):
            found = best_thoughts(research, replace(topic, asked=query))
        else:
            found = _holding_pasted(query, best_thoughts(research, Topic(query)))
        if confidence(found) >= CONFIDENT:
            return found
        ranked = ranked or found
    if topic.subject and topic.request != "example" and len(own_words(topic.asked)) > 2:
        # It may only have looked like a follow-up. For an example, this would just repeat the last answer.
        return max(ranked, _ranked(research, Topic(topic.asked)), key=confidence)
    return ranked


def _holding_pasted(message: str, ranked: list[Candidate]) -> list[Candidate]:
    """Those that share words in a row with a message. Code that spells most of it out is where it comes from."""
    runs = _word_runs(message)
    origins, others = [], []
    for candidate in ranked:
        shared, path = len(runs & _word_runs(candidate.text)), candidate.place.path
        if shared >= max(LEAST_RUNS, len(runs) / 2) and role_of(path) == Role.SOURCE and not is_prose(path):
            origins.append(replace(candidate, odds=max(candidate.odds, ODDS_OF_ORIGIN)))
        elif shared:
            others.append(candidate)
    return origins + others


def _word_runs(text: str) -> set[tuple[str, ...]]:
    found = words(text)
    return {tuple(found[start : start + PASTED_WORDS]) for start in range(len(found) - PASTED_WORDS + 1)}


def _chosen(ranked: list[Candidate]) -> list[Candidate]:
    """The best thought, and those nearly as good for as long as the answer stays short."""
    best, *others = _unrepeated(ranked)
    chosen, room = [best], MAX_ANSWER_CHARACTERS - len(best.text)
    for candidate in others[: MAX_QUOTATIONS - 1]:
        if best.score - candidate.score <= WORTH_ADDING and len(candidate.text) <= room:
            chosen.append(candidate)
            room -= len(candidate.text)
    return chosen


def _unrepeated(ranked: list[Candidate]) -> list[Candidate]:
    """Without copies of a text that came earlier."""
    first: dict[tuple[str, ...], Candidate] = {}
    for candidate in ranked:
        first.setdefault(tuple(terms(candidate.text)), candidate)
    return list(first.values())
