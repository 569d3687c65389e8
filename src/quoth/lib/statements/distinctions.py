"""Signs that two claims are about different things, however alike their words."""

from collections.abc import Set

from quoth.lib.statements.claims import Claim
from quoth.lib.statements.wording import substance, weight


def other_scope(a: Claim, b: Claim) -> set[str]:
    """The aspects, such as year or tier, in which they name different cases."""
    return {
        aspect for aspect in a.scope.keys() & b.scope.keys() if a.scope[aspect].isdisjoint(b.scope[aspect])
    }


def other_names(a: Claim, b: Claim) -> bool:
    if not (a.names - b.known and b.names - a.known):
        return False
    return (
        a.names.isdisjoint(b.known) or b.names.isdisjoint(a.known) or a.terms - a.names == b.terms - b.names
    )


def other_entity(a: Claim, b: Claim) -> bool:
    """Whether `a` is in an entry about something that `b` does not speak of."""
    entity = a.document.entity
    return bool(entity - b.nearby) if b.document.entity else len(entity & b.known) * 2 < len(entity)


def other_noun(a: Claim, b: Claim) -> bool:
    counted = a.reading.unit == "count" and bool(a.noun and b.noun)
    return counted and b.terms.isdisjoint(a.noun) and a.terms.isdisjoint(b.noun)


def other_row(a: Claim, b: Claim) -> bool:
    return bool(a.row and b.row and (a.row.isdisjoint(b.terms) or b.row.isdisjoint(a.terms)))


def other_modifier(a: Claim, b: Claim) -> bool:
    """As in "audit logs" and "debug logs". Where little else differs, it is not a paraphrase."""
    only_a, only_b = a.terms - b.known, b.terms - a.known
    return substance(sorted(only_a | only_b)) <= 3.5 and any(
        first in only_a and second in only_b and min(weight(first), weight(second)) > 0.5
        for head in a.modifiers.keys() & b.modifiers.keys()
        for first, second in [(a.modifiers[head], b.modifiers[head])]
    )


def same_form(a: Claim, b: Claim, words_a: Set[str], words_b: Set[str]) -> bool:
    """One form filled in for two things, as by names in the clause, the first lines or the title."""
    if a.terms - a.names == b.terms - b.names and (a.terms - b.known) and (b.terms - a.known):
        return True
    is_copy = len(words_a ^ words_b) <= 4 < len(words_a & words_b)
    if is_copy and a.document.owners & (words_a - words_b) and b.document.owners & (words_b - words_a):
        return True
    x, y = set(a.document.title.terms), set(b.document.title.terms)
    only_x, only_y = x - y, y - x
    if not x & y or max(len(only_x), len(only_y)) > 3 or a.terms - only_x != b.terms - only_y:
        return False
    return all(any(weight(t) > 0.5 for t in only) for only in (only_x - words_b, only_y - words_a))
