"""Which files a chapter has words from by way of the plan alone, so that it is erased with those too.

Resting each chapter on the planner's whole map would let any one deleted file erase the whole tour.
"""

from collections.abc import Iterable, Mapping

from quoth.knowledge.sources.phrases import Phrase, among, words_of
from quoth.knowledge.wiki import markup
from quoth.knowledge.wiki.material import Material
from quoth.knowledge.wiki.pages import Dependency
from quoth.knowledge.wiki.tour.chapters import Chapter, Plan, Planned
from quoth.lib.index.words import STOP_WORDS

# Words that are common apart can be telling together.
LONGEST_PHRASE = 3


def origins(planned: Iterable[Planned], entries: Mapping[str, str]) -> dict[str, str]:
    """For each phrase of these titles and briefs, the first path whose entry in the map holds it."""
    left = _phrases_in(text for each in planned for text in (each.title, each.brief))
    found: dict[str, str] = {}
    for path, entry in entries.items():
        held = among(left, [entry])
        found |= {" ".join(phrase): path for phrase in sorted(held)}
        left -= held
    return found


def lenders(chapter: Chapter, plan: Plan, material: Material) -> list[Dependency]:
    """The origins of the plan's phrases that a chapter repeats, and that none of its own files holds."""
    said = [chapter.title]
    for section in chapter.sections:
        said += [section.heading, *(markup.readable(block.text) for block in section.blocks)]
    borrowed = among({tuple(phrase.split()) for phrase in plan.origins}, said)
    own = {each.path for each in chapter.note().lines} & material.contents.files.keys()
    borrowed -= among(borrowed, (f"{path}\n{text}" for path, text in material.contents.texts(own)))
    paths = {plan.origins[" ".join(phrase)] for phrase in borrowed}
    return [each for each in plan.seen if each.path in paths]


def _phrases_in(texts: Iterable[str]) -> set[Phrase]:
    phrases = {
        words[start : start + length]
        for words in map(words_of, texts)
        for start in range(len(words))
        for length in range(1, LONGEST_PHRASE + 1)
    }
    return {phrase for phrase in phrases if STOP_WORDS.isdisjoint((phrase[0], phrase[-1]))}
