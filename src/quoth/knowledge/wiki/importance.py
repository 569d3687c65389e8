"""Which of a source's files say most about it, for a model that cannot be shown them all."""

from collections import Counter
from math import log2
from posixpath import basename

from quoth.knowledge.wiki.material import Material
from quoth.lib.index.roles import Role


def is_readme(path: str) -> bool:
    return basename(path).lower().partition(".")[0] == "readme"


def by_importance(material: Material) -> list[str]:
    """The README; then code and documents in turn, the weightiest first; then examples, tests and the rest."""
    facts = material.facts
    links = Counter[str]()
    for path in material.paths:
        if facts[path].role == Role.SOURCE:
            imported = material.usage.imports[path]
            # What everything uses matters, and so does what ties everything together.
            links.update(imported.keys())
            links[path] += len(imported)

    def weight(path: str) -> float:
        size = log2(2 + len(facts[path].entries))
        return size / (1 + path.count("/")) if facts[path].is_prose else size * (1 + links[path])

    places, taken = {}, Counter[tuple[int, bool]]()
    for path in sorted(material.paths, key=weight, reverse=True):
        group = max(facts[path].role, Role.PROSE), facts[path].is_prose
        taken[group] += 1
        # A file with no definition or heading, such as a tool's settings, comes last among its kind.
        places[path] = ("/" in path or not is_readme(path), group[0], not facts[path].entries, taken[group])
    return sorted(places, key=places.__getitem__)
