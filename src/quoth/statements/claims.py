"""Statements and their documents, made ready for comparing."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from quoth.statements.agreement import agree, is_as_exact
from quoth.statements.statement import Reading, Statement
from quoth.statements.wording import GAP, is_long_title, weight, wording

# In distinct terms.
BRIEF = 300


class Topic:
    """What a document is about, as far as its statements tell."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        heading, _, name = statements[0].title.partition(GAP)
        opening, _, rest = max(statement.opening for statement in statements).partition(GAP)
        self.title = frozenset(heading.split() + name.split())
        self.entity = frozenset(statements[0].entity.split())
        self.front = self.title.union(opening.split())
        stated = " ".join(f"{statement.terms} {statement.context}" for statement in statements)
        self.vocabulary = self.front.union(stated.split(), rest.split()) - {GAP}
        self.readings: dict[str, list[Reading]] = {}
        for statement in statements:
            self.readings.setdefault(statement.reading.unit, []).append(statement.reading)
        self.is_titled = any(weight(term) > 0.5 for term in self.title)
        self.is_long_titled = is_long_title(heading.split())
        self.is_brief = not self.is_long_titled and len(self.vocabulary) < BRIEF
        self.figures = {statement.reading[:3] for statement in statements[:30]}
        # Chinese gives many light terms where English gives a few.
        self.lightness = 1.0 if stated.isascii() else 0.7

    def repeats(self, reading: Reading) -> bool:
        """Whether it has this value, as exactly, anywhere."""
        known = self.readings.get(reading.unit, [])[:30]
        return any(agree(reading, other) and is_as_exact(reading, other) for other in known)


class Claim:
    """A statement made ready for comparing."""

    def __init__(self, document: int, topic: Topic, statement: Statement) -> None:
        self.document, self.topic, self.statement = document, topic, statement
        self.terms = frozenset(statement.terms.split()) - {GAP}
        self.nearby = self.terms.union(statement.context.split(), topic.title)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.statement.names.split())

    @cached_property
    def scope(self) -> dict[str, set[str]]:
        scope: dict[str, set[str]] = {}
        for choice in self.statement.scope.split():
            aspect, _, name = choice.partition(":")
            scope.setdefault(aspect, set()).add(name)
        return scope

    @cached_property
    def known(self) -> frozenset[str]:
        return self.nearby | self.topic.front

    @cached_property
    def row(self) -> frozenset[str]:
        """The terms of its row's first cell, if it is in a table."""
        name, bar, _ = self.statement.label.partition(" | ")
        return frozenset(t for t in wording(name).terms if weight(t) > 0.5) if bar else frozenset()

    @cached_property
    def modifiers(self) -> dict[str, str]:
        return {
            head: word for word, head in pairwise(self.statement.terms.split()) if GAP not in (word, head)
        }
