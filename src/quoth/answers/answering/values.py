"""The values behind quoted code: where the names that it uses, and that the question is about, are set."""

import re
from collections.abc import Iterator, Sequence

from quoth.answers.answering.candidates import Candidate
from quoth.answers.answering.research import Place, Research
from quoth.base.evidence import Evidence
from quoth.base.sequences import distinct
from quoth.knowledge.retrieval.finding import Query
from quoth.lib.index.roles import Role, is_prose, role_of
from quoth.lib.index.words import query_terms, terms

MAX_VALUES = 2
MAX_VALUE_BYTES = 300
MAX_LINES_READ = 20_000
MAX_NAMES_LOOKED_UP = 3
MAX_LINES_FOUND = 50

_NAME = re.compile(r"\b[A-Za-z_]\w{2,80}\b")
_JOINT = re.compile(r"[a-z][A-Z]|[^\W_]_[^\W_]")
# A variable, field, parameter or key, perhaps with a type, that is given a number, a text or a truth value.
_SETTING = re.compile(
    r"""\s*+(?:(?:export|const|let|var|static|final|public|private|protected) )*+(?:self\.|this\.|["'$@])?"""
    r"""(?P<name>\w++)["']?(?::[^=]{1,120}=|\s*+(?::=|=>|[=:]))\s*+"""
    r"""[(\[]?(?:-?\d|b?["'][^"']|(?:[Tt]rue|[Ff]alse)\b)"""
)


def values_behind(research: Research, question: str, quoted: Sequence[Candidate]) -> list[Evidence]:
    """The lines that set those names, the most fitting first, unless they are quoted already."""
    asked = set(query_terms(question))
    code = [
        each
        for each in quoted
        if not (is_prose(each.place.path) or research.trees[each.place.root].provided_as)
    ]
    fits = _names_used(code, asked)
    found: dict[str, tuple[Place, int, int]] = {}
    for place in distinct(each.place for each in code):
        near = next(each.start_line for each in code if each.place == place)
        for name, line in sorted(_settings(research, place), key=lambda pair: _distance(pair[1], near)):
            # A name that is made of the question's words need not be in the quotations.
            if len(shared := _shared(name, asked)) >= 2:
                fits.setdefault(name, 2 * len(shared))
            if name in fits:
                found.setdefault(name, (place, line, line))
    ranked = sorted(fits, key=lambda name: -fits[name])
    wanted = [name for name in ranked if name not in found and _is_distinctive(name) and _shared(name, asked)]
    for name in wanted[:MAX_NAMES_LOOKED_UP]:
        if elsewhere := _set_elsewhere(research, code[0].place.root, name):
            found[name] = elsewhere
    best = [found[name] for name in ranked if name in found][:MAX_VALUES]
    return [
        research.open(place).excerpt(first, last, MAX_VALUE_BYTES)
        for place, first, last in best
        if not any(each.holds(place, first) for each in quoted)
    ]


def _names_used(code: Sequence[Candidate], asked: set[str]) -> dict[str, int]:
    """Each name on a line that has words of the question, with a count of them. Its own count double."""
    fits: dict[str, int] = {}
    for line in (line for each in code for line in each.text.split("\n")):
        if on_line := asked.intersection(terms(line)):
            for name in _NAME.findall(line):
                fits[name] = max(fits.get(name, 0), len(on_line) + len(_shared(name, asked)))
    return fits


def _shared(name: str, asked: set[str]) -> set[str]:
    # As parts of the name, since people write POOLSIZE too.
    return {term for term in asked if len(term) > 2 and term in name.lower()}


def _settings(research: Research, place: Place) -> Iterator[tuple[str, int]]:
    for number, line in enumerate(research.open(place).lines[:MAX_LINES_READ], 1):
        if name := _name_set(line):
            yield name, number


def _name_set(line: str) -> str | None:
    setting = _SETTING.match(line[:MAX_VALUE_BYTES])
    return setting["name"] if setting else None


def _distance(line: int, quoted_line: int) -> tuple[bool, int]:
    """A value is mostly set above its use."""
    return line > quoted_line, abs(line - quoted_line)


def _is_distinctive(name: str) -> bool:
    """A plain word, such as `size`, means something else in each file. A name like `CartItem` is a type's."""
    return _JOINT.search(name) is not None and (name.isupper() or not name[0].isupper())


def _set_elsewhere(research: Research, root: str, name: str) -> tuple[Place, int, int] | None:
    """The lines of a constant that the source defines just once, or the one line of its code that sets a name."""
    if name.isupper():
        defined = research.roots.navigate([research.trees[root]]).definitions(name)
        found = [(Place(root, each.path), each.block.start_line, each.block.end_line) for each in defined]
    else:
        query = Query(rf"\b{name}\b.{{0,3}}[:=]", "regex", limit=MAX_LINES_FOUND)
        found = [
            (Place(root, match.path), match.start_line, match.start_line)
            for match in research.roots.find([research.trees[root]], query).results.matches
            if role_of(match.path) == Role.SOURCE and _name_set(match.text) == name
        ]
    return found[0] if len(found) == 1 else None
