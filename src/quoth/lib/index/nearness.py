"""How closely a query's terms stand together in a text. The index has no positions, so this reads."""

import re
from collections.abc import Iterable, Mapping

# Room between two terms for an ending, a separator and a stop word.
MAX_GAP = 10
_SENTENCE_END = re.compile(r"\. |[\n。]")


class Nearness:
    """Looks for stems as substrings, which is near enough and far quicker than analysing the text."""

    def __init__(self, shares: Mapping[str, float], pairs: Iterable[tuple[str, str]]) -> None:
        self._shares = {_spelling(term): share for term, share in shares.items()}
        self._pairs = [(_spelling(a), _spelling(b)) for a, b in pairs if a in shares and b in shares]

    def measure(self, text: str) -> tuple[float, float]:
        """The largest share of the query in one sentence or line, and the share of its pairs kept together."""
        folded = text.casefold().replace("_", "")
        present = {stem: share for stem, share in self._shares.items() if stem in folded}
        sentence = max(
            sum([share for stem, share in present.items() if stem in part])
            for part in _SENTENCE_END.split(folded)
        )
        together = sum(_follows(folded, a, b) for a, b in self._pairs if a in present and b in present)
        # One pair of a very short query is too little to go on.
        return min(sentence, 1), together / max(len(self._pairs), 4)


def _spelling(term: str) -> str:
    # A stem begins the words that it comes from, except that a final y becomes i.
    return term.removesuffix("i") if len(term) > 3 else term


def _follows(text: str, first: str, second: str) -> bool:
    return any(second in after[: MAX_GAP + len(second)] for after in text.split(first)[1:])
