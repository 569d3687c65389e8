"""The pages that gather from many files: the lexicon, and subjects with their disagreements.

Each source has its own, and those that span sources are further pages. So a reader of one source loses
nothing because another, which they cannot read, speaks of the same thing.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import Any

from quoth.statements import Statement, Subject, gather
from quoth.wiki import markup
from quoth.wiki.markup import plain, prose
from quoth.wiki.material import Material
from quoth.wiki.pages import Dependency, Difference, Draft, Kind
from quoth.wiki.terms import Term, is_organisation

MAX_PAGES = 1000
MAX_QUOTED = 20
MAX_DIFFERENCES = 50

VERDICTS = {
    "equivalent": "equivalent",
    "different_scope": "different in scope",
    "superseded": "superseded",
    "contradictory": "contradictory",
    "to_be_checked": "to be checked",
}

Place = tuple[str, str]
# By the id of a difference: a model's verdict, and all the lines that it was shown.
Verdicts = Mapping[str, tuple[dict[str, Any], Sequence[Dependency]]]


class Gathering:
    def __init__(self, owner: str, materials: Sequence[Material], verdicts: Verdicts) -> None:
        self._owner = owner
        self._materials = {material.source_id: material for material in materials}
        self._verdicts = verdicts
        self._spans_sources = owner not in self._materials
        self._facts = {(m.source_id, path): m.facts[path] for m in materials for path in m.paths}

    def drafts(self) -> Iterator[Draft]:
        terms: dict[str, list[tuple[Place, Term]]] = {}
        for place, facts in self._facts.items():
            for term in facts.terms:
                key = term.name if term.kind in ("abbreviation", "class") else term.name.casefold()
                terms.setdefault(key, []).append((place, term))
        worthy = [item for item in terms.items() if self._belongs(item[1]) and _is_worth_a_page(item[1])]
        worthy.sort(key=lambda item: (all(term.kind == "name" for _, term in item[1]), -len(item[1])))
        yield from (self._term(key, found) for key, found in worthy[:MAX_PAGES])

        stated = {place: facts.statements for place, facts in self._facts.items() if facts.statements}
        subjects = [subject for subject in gather(stated) if self._belongs(subject.statements)]
        subjects.sort(key=lambda subject: (not subject.disagreements, -len(subject.statements)))
        yield from map(self._subject, subjects[:MAX_PAGES])

    def _belongs(self, found: Sequence[tuple[Place, object]]) -> bool:
        return not self._spans_sources or len({source_id for (source_id, _), _ in found}) > 1

    def _term(self, key: str, found: list[tuple[Place, Term]]) -> Draft:
        definitions = [item for item in found if item[1].kind != "name"]
        kind: Kind = "term" if definitions else "entity"
        page = Draft(self._owner, kind, key, (definitions or found)[0][1].name)
        mentions = [item for item in found if item[1].kind == "name"]
        for heading, items in (("Defined", definitions), ("Mentioned", mentions)):
            quoted = [f"- {self._quote(page, place, term)}" for place, term in _from_each_source(items)]
            page.section(heading, "\n".join(quoted))
        return page

    def _subject(self, subject: Subject[Place]) -> Draft:
        page = Draft(self._owner, "subject", subject.key, markup.title_of(subject.title) or "Subject")
        said = subject.statements
        pairs = sorted(subject.disagreements, key=lambda pair: said[pair[0]][0][0] == said[pair[1]][0][0])
        disputed: dict[int, None] = {}
        rulings = []
        for pair in pairs[:MAX_DIFFERENCES]:
            disputed |= dict.fromkeys(pair)
            difference = Difference(*(self._lines(*said[position]) for position in pair))
            verdict, shown = self._verdicts.get(difference.id, (None, ()))
            page.differences[difference] = verdict and verdict["label"]
            if verdict:
                rulings.append((difference, verdict, shown))
        if disputed:
            page.section(
                "Disagreements",
                "These passages give different values. Check the time and scope that each applies to: "
                "a later upload does not make one right.",
                "\n".join(f"- {self._quote(page, *said[position])}" for position in sorted(disputed)),
            )
        if rulings:
            page.add("### A model's reading", "\n".join(self._ruling(page, *ruling) for ruling in rulings))
        rest = _from_each_source([item for position, item in enumerate(said) if position not in disputed])
        heading = "Other statements" if disputed else "Statements"
        page.section(heading, "\n".join(f"- {self._quote(page, *item)}" for item in rest))
        return page

    def _ruling(
        self, page: Draft, difference: Difference, verdict: dict[str, Any], shown: Sequence[Dependency]
    ) -> str:
        sides = " and ".join(map(page.cite, difference))
        debated = ", after a debate" if verdict.get("debated") else ""
        read = " ".join(map(page.cite, shown))
        return f"- {sides}: **{VERDICTS[verdict['label']]}**{debated}. {prose(verdict['reason'])} {read}"

    def _lines(self, place: Place, said: Term | Statement) -> Dependency:
        return self._materials[place[0]].lines(place[1], said.start_line, said.end_line)

    def _quote(self, page: Draft, place: Place, said: Term | Statement) -> str:
        material = self._materials[place[0]]
        source = f"{plain(material.name)}: " if self._spans_sources else ""
        text = prose(markup.one_line(said.text, 500))
        return f"{text} {page.cite(self._lines(place, said))} \u2014 {source}{material.link(place[1])}"


def _is_worth_a_page(found: list[tuple[Place, Term]]) -> bool:
    return len(found) > 1 or found[0][1].kind != "name" or is_organisation(found[0][1].name)


def _from_each_source(items: Sequence[tuple[Place, Any]]) -> list[tuple[Place, Any]]:
    by_source: dict[str, list[tuple[Place, Any]]] = {}
    for item in items:
        by_source.setdefault(item[0][0], []).append(item)
    return list(filter(None, chain.from_iterable(zip_longest(*by_source.values()))))[:MAX_QUOTED]
