"""Telling a loss of access from deletions. A site shows neither page, so it goes by how many vanish together."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

# The titles of a page or folder and of those above it. With none, it is the whole site.
Branch = tuple[str, ...]
# Of a page, as its row holds them.
Details = Mapping[str, Any]

# Fewer pages than this that vanish from a site, or from a space or top folder of it, were deleted.
LEAST_LOST = 3
LEAST_LOST_FURTHER_DOWN = 10


def lost_branches(vanished: Iterable[Details], staying: Iterable[Details]) -> set[Branch]:
    """Those from which most pages have vanished, and too many to be taken for deleted."""
    if not (gone := Counter(branch for page in vanished for branch in branches_of(page))):
        return set()
    left = Counter(branch for page in staying for branch in branches_of(page))

    def least(branch: Branch) -> int:
        if not left:
            return 2
        return LEAST_LOST if is_top(branch) else LEAST_LOST_FURTHER_DOWN

    return {branch for branch, count in gone.items() if count > left[branch] and count >= least(branch)}


def branches_of(page: Details) -> Iterator[Branch]:
    titles = (*page["ancestors"], page["title"])
    return (titles[:depth] for depth in range(len(titles) + 1))


def is_top(branch: Branch) -> bool:
    return len(branch) <= 1
