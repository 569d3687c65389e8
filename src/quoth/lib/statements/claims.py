"""One value that a document states, with the words that say what it is the value of."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from quoth.lib.statements.statement import Reading, Statement
from quoth.lib.statements.surroundings import Document
from quoth.lib.statements.wording import GAP, weight, wording


@dataclass(eq=False)
class Claim:
    statement: Statement
    document: Document
    value: str
    reading: Reading
    # The words that name the value, as written, and their terms in order.
    label: str
    phrase: tuple[str, ...]
    # The terms of the rest of its sentence, its headings and what leads up to it.
    context: frozenset[str]
    # Proper names, of its clause and of its document's title.
    names: frozenset[str]
    # What is counted.
    noun: frozenset[str]
    # "aspect:choice" for each thing that narrows it, such as "year:2024" or "tier:pro".
    choices: tuple[str, ...]

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.phrase) - {GAP}

    @cached_property
    def nearby(self) -> frozenset[str]:
        return self.terms.union(self.context, self.document.title.terms)

    @cached_property
    def known(self) -> frozenset[str]:
        return self.nearby | self.document.front

    @cached_property
    def scope(self) -> dict[str, set[str]]:
        scope: dict[str, set[str]] = {}
        for choice in self.choices:
            aspect, _, name = choice.partition(":")
            scope.setdefault(aspect, set()).add(name)
        return scope

    @cached_property
    def row(self) -> frozenset[str]:
        """The terms of its row's first cell, if it is in a table."""
        name, bar, _ = self.label.partition(" | ")
        return frozenset(t for t in wording(name).terms if weight(t) > 0.5) if bar else frozenset()

    @cached_property
    def modifiers(self) -> dict[str, str]:
        return {head: word for word, head in pairwise(self.phrase) if GAP not in (word, head)}
