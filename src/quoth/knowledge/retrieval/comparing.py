"""What a comparison of two revisions leads with: its change log, and its totals."""

from contextlib import closing, suppress
from dataclasses import dataclass, replace

from quoth.knowledge.retrieval.history import Diff, History, Selection
from quoth.knowledge.retrieval.hunks import counts
from quoth.lib.git.process import OutOfTime
from quoth.lib.index.roles import Role, role_of

# For the lines, and as much again for the commits.
COUNTING_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Totals:
    """Of what may be shown. A number is None if counting it took too long."""

    files: int
    added: int | None = None
    removed: int | None = None
    commits: int | None = None


def change_log(diff: Diff) -> Diff:
    """The part of a diff between two revisions that is their change log: of several, the nearest to the top."""
    logs = [c for c in diff.changes if diff.base and c.new and role_of(c.path) == Role.HISTORY]
    top = min((change.path.count("/") for change in logs), default=0)
    return replace(diff, changes=[change for change in logs if change.path.count("/") == top])


def change_log_first(diff: Diff) -> Diff:
    leading = {change.path for change in change_log(diff).changes}
    return replace(diff, changes=sorted(diff.changes, key=lambda change: change.path not in leading))


def totals(history: History, diff: Diff, path: str) -> Totals:
    found = Totals(len(diff.changes), commits=None if diff.base else 1)
    with suppress(OutOfTime), history.limit.restarted(COUNTING_SECONDS):
        lines = [counts(patch or "") for _, patch in history.patches(diff.changes)]
        found = replace(found, added=sum(each[0] for each in lines), removed=sum(each[1] for each in lines))
    if diff.base:
        between = history.commits(Selection(path, diff.base, diff.target.id, to_count=True))
        with suppress(OutOfTime), history.limit.restarted(COUNTING_SECONDS), closing(between):
            found = replace(found, commits=sum(1 for _ in between))
    return found
