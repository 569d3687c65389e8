"""How well each thought answers a question, and how likely the best one is to be an answer at all.

The cross-encoder reads the likeliest thoughts, and the embedder the best of those. Without them, only the
question's words count. benchmarks/everyday.py measures the result.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter

from quoth.answers.answering.candidates import Candidate, find_candidates
from quoth.answers.answering.research import Research
from quoth.answers.answering.thoughts import name_defined
from quoth.answers.context.follow_ups import Topic, own_words
from quoth.base.errors import Unavailable
from quoth.base.sequences import distinct
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.encoders.reranking import BuiltinReranker
from quoth.lib.index.roles import Role, is_prose, role_of
from quoth.lib.index.words import is_unspaced, query_terms, terms

# The confidence that a quotation needs, and that a passage needs for a model to make claims from it.
CONFIDENT = 0.55
PLAUSIBLE = 0.25

# Characters that each encoder is given for one question. The embedder gets more when it works alone.
READ = 13_000
EMBEDDED = 4000
EMBEDDED_ALONE = 9000
MAX_QUESTION_TERMS = 200

# A score is in points: hundredths of a cosine with the question. This share of it is its whole passage's.
PASSAGE_SHARE = 0.4
POINTS_PER_LOGIT = 0.6
# For each factor of e that its passage is down the list.
POINTS_PER_RANK = 0.4
# Tests, change logs and imports name many things and explain few.
ONLY_MENTIONS = 4.0
# For a row whose table is headed by other years than the question's. The encoders hardly tell years apart.
OTHER_YEAR = 6.0
# For the definition of a name that the question writes as code.
DEFINES_NAME = 3.0
# What the cross-encoder starts from when there is no embedder.
USUAL_POINTS = 85.0
# By words alone, holding all of the question is worth this many.
POINTS_FOR_WORDS = 20.0
# A thought that leads the third best by this many points stands out. One of many alike is less often the answer.
CLEAR_LEAD = 4.0
ODDS_PER_POINT_OF_LEAD = 0.22
# As if the sources had this many more passages, so that a word is not "rare" for missing from a single file.
SMOOTHING_PASSAGES = 20

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|_")


def rank_thoughts(
    research: Research, topic: Topic, roots: Sequence[str] | None = None, globs: Sequence[str] = ()
) -> list[Candidate]:
    """Search, and score the thoughts of the passages found. Best first."""
    roots = roots or research.first_roots
    if not (found := find_candidates(research, topic, roots, globs)):
        return []
    ranked = _best_first(_by_words(research, roots, topic, found))
    embeddings = research.roots.finder.embeddings
    try:
        ranked = _best_first(_by_meaning(embeddings.local_embedder, embeddings.local_reranker, topic, ranked))
    except Unavailable:
        research.degrade("embedder_unavailable")
    return _less_for_rivals(ranked)


def confidence(ranked: Sequence[Candidate]) -> float:
    """How likely it is that the first few of these hold the answer, from 0 to 1."""
    return ranked[0].confidence if ranked else 0


def _less_for_rivals(ranked: list[Candidate]) -> list[Candidate]:
    """Only the best thought is doubted for the others, since it alone decides whether there is an answer."""
    scores = list({each.text: each.score for each in reversed(ranked)}.values())
    if len(scores) < 3:
        return ranked
    best, third = ranked[0], sorted(scores)[-3]
    lacking = max(0, CLEAR_LEAD - (best.score - third))
    return [replace(best, odds=best.odds - ODDS_PER_POINT_OF_LEAD * lacking), *ranked[1:]]


def _by_words(
    research: Research, roots: Sequence[str], topic: Topic, candidates: list[Candidate]
) -> Iterable[Candidate]:
    groups = [_weigh(research, roots, group[:MAX_QUESTION_TERMS]) for group in _term_groups(topic) if group]

    def share_in(text: str) -> float:
        held = set(terms(text))
        shares = [math.fsum(weights[term] for term in weights.keys() & held) for weights in groups]
        # A follow-up is answered neither by the last answer again, nor by something off its subject.
        return sum(shares) / len(shares) if shares and all(shares) else 0

    for candidate in candidates:
        share = share_in(f"{candidate.place.path} {candidate.in_context}")
        score = POINTS_FOR_WORDS * (share - 0.2 * math.log(candidate.rank)) + _for_its_kind(candidate, topic)
        # Half of the question is just enough.
        yield replace(candidate, share=share, score=score, odds=4.1 * share - 1.84)


def _by_meaning(
    embedder: BuiltinEmbedder | None, reranker: BuiltinReranker | None, topic: Topic, ranked: list[Candidate]
) -> list[Candidate]:
    question = " ".join((topic.asked, topic.subject, *topic.names)).strip()
    # The cross-encoder knows English words, and not identifiers.
    in_words = _JOINT.sub(" ", question)
    logits: dict[Candidate, float] = {}
    if reranker and reranker.can_read(question) and reranker.can_read(" ".join(c.text for c in ranked[:3])):
        ranked = _first(ranked, READ)
        scores = reranker.score(in_words, [_JOINT.sub(" ", each.in_context) for each in ranked])
        logits = dict(zip(ranked, scores, strict=True))
    elif embedder is None:
        return ranked

    def besides_cosine(candidate: Candidate) -> float:
        points = POINTS_PER_LOGIT * logits.get(candidate, 0) + _for_its_kind(candidate, topic)
        return points - POINTS_PER_RANK * math.log(candidate.rank)

    if embedder is None:
        return [_scored(each, USUAL_POINTS + besides_cosine(each)) for each in ranked]
    if logits:
        # Where the cross-encoder makes nothing of a reworded question, the order of the search decides.
        ranked = _first(_best_first(ranked, lambda c: besides_cosine(c) - 0.6 * math.log(c.rank)), EMBEDDED)
    else:
        ranked = _first(ranked, EMBEDDED_ALONE)
    return [
        _scored(candidate, 100 * cosine + besides_cosine(candidate))
        for candidate, cosine in zip(ranked, _cosines(embedder, question, ranked), strict=True)
    ]


def _cosines(embedder: BuiltinEmbedder, question: str, candidates: list[Candidate]) -> Iterable[float]:
    [asked] = embedder.embed([question], query=True)
    vectors = embedder.embed([candidate.in_context for candidate in candidates])
    for candidate, vector in zip(candidates, vectors, strict=True):
        own = sum(a * b for a, b in zip(asked, vector, strict=True))
        yield own + PASSAGE_SHARE * ((candidate.passage.similarity or own) - own)


def _scored(candidate: Candidate, points: float) -> Candidate:
    # A logistic regression of "the quotations held the answer" on the best score. The encoders make little of
    # rare names, so holding most of the question's words adds to it.
    odds = 0.145 * points - 11.35 + max(0, candidate.share - 0.5)
    # Code that shares a question's words is often only near what answers it.
    return replace(candidate, score=points, odds=odds - (0 if is_prose(candidate.place.path) else 0.7))


def _for_its_kind(candidate: Candidate, topic: Topic) -> float:
    is_aside = role_of(candidate.place.path) >= Role.TEST and not topic.wants_tests
    name = name_defined(candidate.text)
    is_named = f"{name}(" in topic.asked or (_JOINT.search(name) and name in topic.asked)
    points = (DEFINES_NAME if name and is_named else 0) - ONLY_MENTIONS * (is_aside + candidate.is_imports)
    return points - OTHER_YEAR * _is_of_other_year(candidate, topic)


def _is_of_other_year(row: Candidate, topic: Topic) -> bool:
    asked = _YEAR.findall(topic.asked) if _YEAR.search(row.header) else []
    return bool(asked) and not any(year in row.header or year in row.text for year in asked)


def _term_groups(topic: Topic) -> list[list[str]]:
    """A question's terms; or for a follow-up, its own and those of its subject, which count half each."""
    if not topic.subject:
        return [distinct(query_terms(topic.asked))]
    subject = distinct(query_terms(" ".join((topic.subject, *topic.names))))
    own = ["test"] if topic.wants_tests else query_terms(" ".join(own_words(topic.asked)))
    return [[term for term in distinct(own) if term not in subject], subject]


def _weigh(research: Research, roots: Sequence[str], asked: Sequence[str]) -> dict[str, float]:
    """Each term's share of the question, by its rarity in the sources."""
    counts = research.roots.term_weights([research.trees[root] for root in roots], asked)
    passages = counts.documents + SMOOTHING_PASSAGES
    rarity = {term: math.log(1 + passages / (counts.frequency.get(term, 0) + 1)) for term in asked}
    # Text without spaces is indexed by pairs of characters, and most pairs that no source has are no words.
    rarity |= {
        term: rarity[term] / 3 for term in asked if is_unspaced(term) and not counts.frequency.get(term)
    }
    total = sum(rarity.values())
    return {term: weight / total for term, weight in rarity.items()}


def _first(candidates: list[Candidate], characters: int) -> list[Candidate]:
    """As many as it takes to fill this much text."""
    for count, candidate in enumerate(candidates, 1):
        characters -= len(candidate.in_context)
        if characters <= 0:
            return candidates[:count]
    return candidates


def _best_first(
    candidates: Iterable[Candidate], score: Callable[[Candidate], float] = attrgetter("score")
) -> list[Candidate]:
    return sorted(candidates, key=score, reverse=True)
