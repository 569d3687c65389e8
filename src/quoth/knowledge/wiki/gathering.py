"""The pages that gather from many files: the lexicon, and subjects with their disagreements.

Each source has its own, and those that span sources are further pages. So a reader of one source loses
nothing because another, which they cannot read, speaks of the same thing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from http import HTTPStatus
from itertools import chain, zip_longest
from typing import Any

from quoth.knowledge.wiki import markup
from quoth.knowledge.wiki.markup import plain, prose
from quoth.knowledge.wiki.material import Material
from quoth.knowledge.wiki.pages import Dependency, Difference, PageDraft, PageKind
from quoth.knowledge.wiki.terms import Term, is_organisation
from quoth.lib import statements
from quoth.lib.statements import Statement

MAX_PAGES = 1000
MAX_QUOTED = 20
MAX_DIFFERENCES = 50
MAX_SUBJECTS_APART = 8
MAX_SUBJECTS_TOGETHER = 300

VERDICTS = {
    "equivalent": "equivalent",
    "different_scope": "different in scope",
    "superseded": "superseded",
    "contradictory": "contradictory",
    "to_be_checked": "to be checked",
}

_STATUS_CODE = re.compile(
    r"\b([1-5]\d\d)`* (?:response|error|status|"
    + "|".join(re.escape(status.phrase) for status in HTTPStatus)
    + r")\b"
)
_OF_AN_EXAMPLE = re.compile(r"\b(?:this|the (?:above|following|previous)) example\b|本例|此例|上例", re.I)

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

    def drafts(self) -> Iterator[PageDraft]:
        terms: dict[str, list[tuple[Place, Term]]] = {}
        for place, facts in self._facts.items():
            for term in facts.terms:
                key = term.name if term.kind in ("abbreviation", "class") else term.name.casefold()
                terms.setdefault(key, []).append((place, term))
        worthy = [item for item in terms.items() if self._belongs(item[1]) and _is_worth_a_page(item[1])]
        worthy.sort(key=lambda item: (all(term.kind == "name" for _, term in item[1]), -len(item[1])))
        yield from (self._term(key, found) for key, found in worthy[:MAX_PAGES])

        stated = {place: facts.statements for place, facts in self._facts.items() if facts.statements}
        by_files: dict[tuple[Place, ...], list[statements.Subject[Place]]] = {}
        for subject in map(self._credible, statements.gather(stated)):
            if self._belongs(subject.statements):
                by_files.setdefault(tuple(sorted({place for place, _ in subject.statements})), []).append(
                    subject
                )
        pages: list[tuple[str, str, list[statements.Subject[Place]]]] = []
        for files, subjects in by_files.items():
            if len(subjects) <= MAX_SUBJECTS_APART:
                pages += [(subject.key, subject.title, [subject]) for subject in subjects]
                continue
            # Two versions of one table share a subject for every cell, and are better read side by side.
            names = " and ".join(path.rpartition("/")[2] for _, path in files[:3]) + " and others" * (
                len(files) > 3
            )
            subjects.sort(
                key=lambda subject: (not subject.disagreements, subject.statements[0][1].start_line)
            )
            pages.append((repr(files), f"{names}, compared", subjects[:MAX_SUBJECTS_TOGETHER]))
        pages.sort(key=lambda page: (not page[2][0].disagreements, -len(page[2][0].statements)))
        yield from (self._subjects(*page) for page in pages[:MAX_PAGES])

    def _credible(self, subject: statements.Subject[Place]) -> statements.Subject[Place]:
        """Two documents that each hold both sentences or rows do not disagree over them."""

        def holds(place: Place, said: Statement) -> bool:
            return any(each.text == said.text for each in self._facts[place].statements)

        def stands(pair: tuple[int, int]) -> bool:
            (here, one), (there, other) = (subject.statements[position] for position in pair)
            return _is_a_claim(one) and _is_a_claim(other) and not (holds(there, one) and holds(here, other))

        return replace(subject, disagreements=list(filter(stands, subject.disagreements)))

    def _belongs(self, found: Sequence[tuple[Place, object]]) -> bool:
        return not self._spans_sources or len({source_id for (source_id, _), _ in found}) > 1

    def _term(self, key: str, found: list[tuple[Place, Term]]) -> PageDraft:
        definitions = [item for item in found if item[1].kind != "name"]
        kind: PageKind = "term" if definitions else "entity"
        name = (definitions or found)[0][1].name
        meanings = {
            term.stands_for.casefold(): term.stands_for
            for _, term in _from_each_source(definitions)
            if term.stands_for
        }
        page = PageDraft(
            self._owner, kind, key, f"{name} ({meanings.popitem()[1]})" if len(meanings) == 1 else name
        )
        mentions = [item for item in found if item[1].kind == "name"]
        for heading, items in (("Defined", definitions), ("Mentioned", mentions)):
            quoted = [f"- {self._quote(page, place, term)}" for place, term in _from_each_source(items)]
            page.section(heading, "\n".join(quoted))
        return page

    def _subjects(self, key: str, title: str, subjects: list[statements.Subject[Place]]) -> PageDraft:
        page = PageDraft(self._owner, "subject", key, markup.title_of(title) or "Subject")
        disputed = [
            self._disagreements(page, s, is_named=len(subjects) > 1) for s in subjects if s.disagreements
        ]
        if disputed:
            page.section(
                "Disagreements",
                "These passages give different values. Check the time and scope that each applies to: "
                "a later upload does not make one right.",
                *disputed,
            )
        said = {self._lines(*item): item for subject in subjects for item in subject.statements}
        rest = _from_each_source([item for lines, item in said.items() if lines not in page.citations])
        heading = "Other statements" if disputed else "Statements"
        page.section(heading, "\n".join(f"- {self._quote(page, *item)}" for item in rest))
        return page

    def _disagreements(self, page: PageDraft, subject: statements.Subject[Place], *, is_named: bool) -> str:
        said = subject.statements
        pairs = sorted(subject.disagreements, key=lambda pair: said[pair[0]][0][0] == said[pair[1]][0][0])
        pairs = pairs[:MAX_DIFFERENCES]
        quoted = [
            f"- **{plain(said[position][1].value)}**: {self._quote(page, *said[position])}"
            for position in sorted({position for pair in pairs for position in pair})
        ]
        rulings = []
        for pair in pairs:
            difference = Difference(*(self._lines(*said[position]) for position in pair))
            verdict, shown = self._verdicts.get(difference.id, (None, ()))
            page.differences[difference] = verdict["label"] if verdict else None
            if verdict:
                rulings.append(self._ruling(page, difference, verdict, shown))
        heading = [f"### {plain(markup.title_of(subject.title))}"] * is_named
        return "\n\n".join([*heading, "\n".join(dict.fromkeys(quoted)), *rulings])

    def _ruling(
        self, page: PageDraft, difference: Difference, verdict: dict[str, Any], shown: Sequence[Dependency]
    ) -> str:
        sides = " and ".join(map(page.cite, difference))
        debated = ", after a debate" if verdict.get("debated") else ""
        read = " ".join(map(page.cite, shown))
        return f"A model's reading of {sides}: **{VERDICTS[verdict['label']]}**{debated}. {prose(verdict['reason'])} {read}"

    def _lines(self, place: Place, said: Term | Statement) -> Dependency:
        return self._materials[place[0]].lines(place[1], said.start_line, said.end_line)

    def _quote(self, page: PageDraft, place: Place, said: Term | Statement) -> str:
        material = self._materials[place[0]]
        source = f"{plain(material.name)}: " if self._spans_sources else ""
        text = prose(markup.one_line(said.text, 500))
        return f"{text} {page.cite(self._lines(place, said))} \u2014 {source}{material.link(place[1])}"


def _is_a_claim(said: Statement) -> bool:
    """A status code is a name, and what an example holds is true of that example alone."""
    return said.value not in _STATUS_CODE.findall(said.text) and not _OF_AN_EXAMPLE.search(said.text)


def _is_worth_a_page(found: list[tuple[Place, Term]]) -> bool:
    return len(found) > 1 or found[0][1].kind != "name" or is_organisation(found[0][1].name)


def _from_each_source(items: Sequence[tuple[Place, Any]]) -> list[tuple[Place, Any]]:
    by_source: dict[str, list[tuple[Place, Any]]] = {}
    for item in items:
        by_source.setdefault(item[0][0], []).append(item)
    return list(filter(None, chain.from_iterable(zip_longest(*by_source.values()))))[:MAX_QUOTED]
