"""The path under which a page is searched, browsed and cited: its ancestors' titles, and then its own."""

from collections.abc import Callable

from quoth.base.evidence import version_of
from quoth.base.names import tidy_name
from quoth.lib.secrets.screening import is_secret_name
from quoth.lib.sites.protocol import Page

MAX_PART_CHARACTERS = 100
# Of a deeper page, the path has the first ancestors and the last.
MAX_FOLDERS = 8


def path_for(page: Page, is_free: Callable[[str], bool], *, always_marked: bool) -> str:
    """One that `is_free`. Of pages with the same titles, the later ones get a mark that is made from their id."""
    ancestors, title, suffix = page.ancestors, page.title, page.suffix
    if len(ancestors) > MAX_FOLDERS:
        ancestors = (*ancestors[: MAX_FOLDERS - 1], ancestors[-1])
    if is_secret_name(title) and (suffix == ".txt" or title.lower().endswith(suffix.lower())):
        # A sync withholds such a file by its name, which no mark or suffix may disguise.
        return "/".join([*map(_part, ancestors), version_of(page.id), title.rpartition("/")[2]])
    if suffix and title.lower().endswith(suffix.lower()):
        title = title[: -len(suffix)]
    stem = "/".join(map(_part, [*ancestors, title]))
    ending = tidy_name(suffix).replace("/", "")
    marks = [f" ({version_of(page.id)[:6]})", f" ({version_of(page.id)})"]
    if not always_marked:
        marks.insert(0, "")
    return next(path for mark in marks if is_free(path := f"{stem}{mark}{ending}"))


def _part(title: str) -> str:
    part = tidy_name(title).replace("/", "-").replace("\\", "-")[:MAX_PART_CHARACTERS].strip()
    return part if part.strip(".") else "Untitled"
