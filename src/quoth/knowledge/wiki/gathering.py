"""The pages that gather from many files: the lexicon, and subjects with their disagreements.

Each source has its own, and those that span sources are further pages. So a reader of one source loses
nothing because another, which they cannot read, speaks of the same thing.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any

from quoth.knowledge.wiki import markup
from quoth.knowledge.wiki.differences import SETTLED, Found, key_of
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

Place = tuple[str, str]
# By the id of a difference: a model's verdict, and all the lines that it was shown.
Verdicts = Mapping[str, tuple[dict[str, Any], Sequence[Dependency]]]


@dataclass(frozen=True)
class Judging:
    """What decides whether two statements are shown as a disagreement."""

    encoders: statements.Encoders | None
    verdicts: Verdicts
    # The keys of those that editors have dismissed.
    dismissed: Set[str]


class Gathering:
    def __init__(self, owner: str, materials: Sequence[Material], judging: Judging) -> None:
        self._owner = owner
        self._materials = {material.source_id: material for material in materials}
        self._judging = judging
        self._spans_sources = owner not in self._materials
        self._facts = {(m.source_id, path): m.facts[path] for m in materials for path in m.paths}
        self._stated = {place: facts.statements for place, facts in self._facts.items() if facts.statements}

    def drafts(self) -> Iterator[PageDraft]:
        terms: dict[str, list[tuple[Place, Term]]] = {}
        for place, facts in self._facts.items():
            for term in facts.terms:
                key = term.name if term.kind in ("abbreviation", "class") else term.name.casefold()
                terms.setdefault(key, []).append((place, term))
        worthy = [item for item in terms.items() if self._belongs(item[1]) and _is_worth_a_page(item[1])]
        worthy.sort(key=lambda item: (all(term.kind == "name" for _, term in item[1]), -len(item[1])))
        yield from (self._term(key, found) for key, found in worthy[:MAX_PAGES])

        by_files: dict[tuple[Place, ...], list[statements.Subject[Place]]] = {}
        for subject in statements.gather(self._stated, self._judging.encoders):
            # That two pages quote the same code or message is nothing to read about.
            is_code = all("`" in said.text for _, said in subject.statements)
            if self._belongs(subject.statements) and (subject.disagreements or not is_code):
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
        is_named = len(subjects) > 1
        disputed = [text for s in subjects if (text := self._disagreements(page, s, is_named=is_named))]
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
        if any(key in self._judging.dismissed for key, _ in page.differences):
            page.add("An editor has dismissed a difference between these statements.")
        return page

    def _disagreements(self, page: PageDraft, subject: statements.Subject[Place], *, is_named: bool) -> str:
        """Empty if it has none but those that were dismissed."""
        said = subject.statements
        pairs = sorted(subject.disagreements, key=lambda pair: said[pair[0]][0][0] == said[pair[1]][0][0])
        shown: dict[tuple[int, int], Difference] = {}
        for pair in pairs[:MAX_DIFFERENCES]:
            key, difference = self._difference(said[pair[0]], said[pair[1]])
            page.differences.append((key, difference))
            if key not in self._judging.dismissed:
                shown[pair] = difference
        if not shown:
            return ""
        quoted = [
            f"- **{plain(said[position][1].value)}**: {self._quote(page, *said[position])}"
            for position in sorted({position for pair in shown for position in pair})
        ]
        rulings = []
        for difference in dict.fromkeys(shown.values()):
            verdict, read = self._judging.verdicts.get(difference.id, (None, ()))
            page.disagreements += not (verdict and verdict["label"] in SETTLED)
            if verdict:
                rulings.append(self._ruling(page, difference, verdict, read))
        heading = [f"### {plain(markup.title_of(subject.title))}"] * is_named
        return "\n\n".join([*heading, "\n".join(dict.fromkeys(quoted)), *rulings])

    def _difference(
        self, one: tuple[Place, Statement], other: tuple[Place, Statement]
    ) -> tuple[str, Difference]:
        key = key_of(*((source_id, said.text) for (source_id, _), said in (one, other)))
        return key, Difference(self._lines(*one), self._lines(*other))

    def between_groups(self, groups: Mapping[str, str]) -> Iterator[Found]:
        """The disagreements between sources of different groups, which `groups` gives by each source's id."""
        subjects = statements.gather(
            self._stated, self._judging.encoders, lambda one, other: groups[one[0][0]] != groups[other[0][0]]
        )
        for subject in subjects:
            for first, second in subject.disagreements[:MAX_DIFFERENCES]:
                yield Found.between(*self._difference(subject.statements[first], subject.statements[second]))

    def _ruling(
        self, page: PageDraft, difference: Difference, verdict: dict[str, Any], shown: Sequence[Dependency]
    ) -> str:
        sides = " and ".join(map(page.cite, difference))
        debated = ", after a debate" if verdict.get("debated") else ""
        read = " ".join(map(page.cite, shown))
        newer = "".join(
            f" {page.cite(side)} is the newer." for side in difference if side.file == verdict.get("newer")
        )
        label, reason = VERDICTS[verdict["label"]], prose(verdict["reason"])
        return f"A model's reading of {sides}: **{label}**{debated}.{newer} {reason} {read}"

    def _lines(self, place: Place, said: Term | Statement) -> Dependency:
        return self._materials[place[0]].lines(place[1], said.start_line, said.end_line)

    def _quote(self, page: PageDraft, place: Place, said: Term | Statement) -> str:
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
