"""The names that a repository's excluded files had before they were renamed."""

import json
from collections.abc import Mapping, Sequence

from quoth.base.cancellation import Cancellation
from quoth.base.files import display_path
from quoth.knowledge.sources.manifest import Entry, FormerNames
from quoth.knowledge.sources.storage import SourceFiles
from quoth.lib.git import renames
from quoth.lib.git.process import Limit
from quoth.lib.git.renames import Rename
from quoth.lib.index.filters import PathFilter

# The first look reads the whole history.
LONGEST_SECONDS = 6 * 3600
_KNOWN_FILE = "renames.json"


def former_names(
    source_files: SourceFiles,
    subfolder: str,
    excludes: Sequence[str],
    entries: Mapping[str, Entry],
    cancellation: Cancellation | None = None,
) -> FormerNames:
    """`entries` are the present files. One that has taken over an old name stays readable."""
    if not excludes:
        return {}
    allowed, limit = PathFilter(exclude=excludes), Limit(LONGEST_SECONDS, cancellation)
    prefix = f"{subfolder}/" if subfolder else ""
    found: FormerNames = {}
    for rename in known_renames(source_files, cancellation):
        old, new = rename.old.removeprefix(prefix), rename.new.removeprefix(prefix)
        is_inside = rename.old.startswith(prefix) and rename.new.startswith(prefix)
        if not (is_inside and allowed.matches(old) and (new in found or not allowed.matches(new))):
            continue
        if old not in entries:
            found[old] = None
        else:
            blobs = renames.versions_before(source_files.git, limit, rename) - {entries[old].blob}
            found[old] = sorted(blobs.union(found.get(old) or ()))
    return found


def known_renames(source_files: SourceFiles, cancellation: Cancellation | None = None) -> list[Rename]:
    """Every rename in the history, the newest first. Only commits that are new since the last call are read."""
    if not source_files.is_git or not source_files.git.exists():
        return []
    try:
        seen, rows = json.loads(source_files.store.read(_KNOWN_FILE))
    except (OSError, ValueError):
        seen, rows = [], []
    known, tips = [Rename(*row) for row in rows], renames.tips(source_files.git)
    if tips != seen:
        new = renames.between(source_files.git, Limit(LONGEST_SECONDS, cancellation), seen, tips)
        named = (Rename(commit, display_path(old), display_path(new)) for commit, old, new in new)
        known = list(dict.fromkeys([*named, *known]))
        source_files.store.write(_KNOWN_FILE, json.dumps([tips, known]).encode(), durable=False)
    return known
