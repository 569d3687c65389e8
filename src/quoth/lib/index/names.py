"""Search by file name."""

import heapq
from itertools import compress

from quoth.base.errors import InvalidInput
from quoth.lib.index.chunk_table import ChunkTable
from quoth.lib.index.filters import PathFilter
from quoth.lib.index.results import Match, Results
from quoth.lib.index.roles import role_of


def find_names(chunk_table: ChunkTable, pattern: str, paths: PathFilter | None, limit: int) -> Results:
    pattern = pattern.strip()
    if not pattern:
        raise InvalidInput("The file name to search for is empty.", "Give part of a name, or a glob.")
    wanted = pattern.casefold().replace("\\", "/").removeprefix("./")
    glob = _as_glob(pattern)
    files = list(
        compress(zip(chunk_table.paths, chunk_table.targets.tolist(), strict=True), chunk_table.live)
    )
    files += [
        (path, target) for target, coverage in enumerate(chunk_table.coverages) for path in coverage.pending
    ]
    found = [
        (_fit(path.casefold(), wanted), role_of(path), path.count("/"), path, target)
        for path, target in files
        if (wanted in path.casefold() or (glob and glob.matches(path))) and (not paths or paths.matches(path))
    ]
    best = heapq.nsmallest(limit, found)
    matches = [Match(target, path, 0, 0, "", 1 / (1 + fit), None) for fit, _, _, path, target in best]
    return Results(matches, len(found), True, truncated=len(found) > len(matches))


def _as_glob(pattern: str) -> PathFilter | None:
    if not any(character in pattern for character in "*?[{"):
        return None
    try:
        return PathFilter([pattern], ignore_case=True)
    except InvalidInput:
        # Still a fair part of a name, such as `[id`.
        return None


def _fit(path: str, wanted: str) -> int:
    name = path.rpartition("/")[2]
    ways = (
        path == wanted or path.endswith("/" + wanted),
        name.startswith(wanted + "."),
        name.startswith(wanted),
        wanted in name,
        True,
    )
    return ways.index(True)
