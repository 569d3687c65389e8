"""The last step of a ranked search: the built-in cross-encoder reads the best matches with the query."""

from dataclasses import replace

from quoth.lib.encoders.reranking import BuiltinReranker
from quoth.lib.index import weights
from quoth.lib.index.passages import MAX_CHARACTERS, compact
from quoth.lib.index.results import Match
from quoth.lib.index.roles import is_prose

# Each costs about 20 ms.
REREAD = 10
# A chunk is longer than this only if it has an endless line.
_CHARACTERS_READ = 4 * MAX_CHARACTERS


def reread(reranker: BuiltinReranker, query: str, matches: list[Match]) -> list[Match]:
    """The matches, with the English prose among the first ones reordered.

    Other languages keep their places, as the model cannot read them. So does code, which it ranks slightly worse.
    """
    # One word is a name or a topic, not a question.
    if len(matches) < 2 or len(query.split()) < 2 or not reranker.can_read(query):
        return matches
    texts = {
        place: f"{match.path}\n{compact(match.text[:_CHARACTERS_READ])}"
        for place, match in enumerate(matches[:REREAD])
        if is_prose(match.path) and reranker.can_read(match.text)
    }
    scores = {
        place: matches[place].score + weights.WEIGHTS.rereading * verdict
        for place, verdict in zip(texts, reranker.score(query, list(texts.values())), strict=True)
    }
    reordered = list(matches)
    for place, taker in zip(texts, sorted(scores, key=lambda place: -scores[place]), strict=True):
        # The score stays with the place, so that scores still fall down the list.
        reordered[place] = replace(matches[taker], score=matches[place].score)
    return reordered
