"""Signs that two statements are about different things, however alike their words."""

from quoth.statements.claims import Claim
from quoth.statements.wording import weight


def other_case(a: Claim, b: Claim) -> bool:
    """Whether something shows them to be about different things."""
    return (
        any(a.scope[aspect].isdisjoint(b.scope[aspect]) for aspect in a.scope.keys() & b.scope.keys())
        or _other_names(a, b)
        or _other_entity(a, b)
        or _other_entity(b, a)
        or _other_noun(a, b)
        or _same_form(a, b)
        or bool(a.row and b.row and (a.row.isdisjoint(b.terms) or b.row.isdisjoint(a.terms)))
    )


def _other_names(a: Claim, b: Claim) -> bool:
    if not (a.names - b.known and b.names - a.known):
        return False
    return (
        a.names.isdisjoint(b.known) or b.names.isdisjoint(a.known) or a.terms - a.names == b.terms - b.names
    )


def _other_entity(a: Claim, b: Claim) -> bool:
    """Whether `a` is in an entry about something that `b` does not speak of."""
    entity = a.topic.entity
    return bool(entity - b.nearby) if b.topic.entity else len(entity & b.known) * 2 < len(entity)


def _other_noun(a: Claim, b: Claim) -> bool:
    first, second = a.statement.noun.split(), b.statement.noun.split()
    counted = a.statement.kind == "amount" and bool(first and second)
    return counted and b.terms.isdisjoint(first) and a.terms.isdisjoint(second)


def _same_form(a: Claim, b: Claim) -> bool:
    """One form filled in for two things, as under the titles "Atlas plan" and "Borealis plan"."""
    x, y = a.topic, b.topic
    only_x, only_y = x.title - y.title, y.title - x.title
    if not x.title & y.title or max(len(only_x), len(only_y)) > 3 or a.terms - only_x != b.terms - only_y:
        return False
    return all(
        any(weight(t) > 0.5 for t in only - other.vocabulary) for only, other in ((only_x, y), (only_y, x))
    )
