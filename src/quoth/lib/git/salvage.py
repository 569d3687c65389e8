"""Replacing a damaged store by a fresh one, with what can still be read of the commits that only it held."""

import os
import tempfile
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from quoth.base.cancellation import Cancellation
from quoth.base.errors import DiskFull
from quoth.base.files import delete, flush
from quoth.lib.git import process
from quoth.lib.git.store import BareStore, lines_file, object_format_of


def rescue(
    damaged: BareStore, fresh: BareStore, commits: Collection[str], cancellation: Cancellation
) -> set[str]:
    """Copy and keep each commit whose files and history the two stores hold between them. Returns the others."""

    def copy_from(stores: Sequence[BareStore], wanted: Collection[str]) -> set[str]:
        return {commit for commit in sorted(wanted) if not _copy(stores, fresh, commit, cancellation)}

    lost = copy_from([damaged], set(commits) - fresh.sizes(commits).keys())
    if not lost:
        return lost
    # Git will not open a pack that was cut short or has lost its index, but it can read one from its start.
    pieces = BareStore(fresh.path.with_name("pieces"))
    pieces.create(object_format_of(min(lost)))
    for pack in damaged.path.glob("objects/pack/pack-*.pack"):
        with suppress(OSError), pack.open("rb") as content:
            command = [f"--git-dir={pieces.path}", "unpack-objects", "-r", "-q"]
            # Not in one batch, which Git would drop when it meets the damage.
            environment = _borrowing_from([fresh], {"core.fsync": "none", "core.fsyncMethod": "fsync"})
            _check_room(process.run(command, environment, stdin=content, cancellation=cancellation))
    return copy_from([pieces], lost) & copy_from([pieces, damaged], lost)


def put_in_place(fresh: BareStore, damaged: BareStore) -> None:
    """Give the fresh store the damaged one's name, and delete that."""
    if damaged.path.exists():
        damaged.path.rename(_aside(damaged))
    fresh.path.rename(damaged.path)
    flush(damaged.path.parent)
    delete(_aside(damaged))


def undo_interrupted(store: BareStore) -> None:
    """Clear up after a `put_in_place` that was killed."""
    if _aside(store).exists() and not store.path.exists():
        _aside(store).rename(store.path)
    delete(_aside(store))


def _aside(store: BareStore) -> Path:
    return store.path.with_suffix(".damaged")


def _copy(stores: Sequence[BareStore], fresh: BareStore, commit: str, cancellation: Cancellation) -> bool:
    held = [f"^{oid}" for oid in set(fresh.refs("refs/").values())]
    # Compressed anew, since Git passes on the bytes of a packed object without checking them.
    command = [f"--git-dir={fresh.path}", "pack-objects", "--revs", "--stdout", "--no-reuse-object", "-q"]
    with lines_file([commit, *held]) as request:
        packed = process.run(command, _borrowing_from(stores), stdin=request, cancellation=cancellation)
    if packed.status != 0:
        return False
    with tempfile.TemporaryFile(dir=fresh.path) as pack:
        pack.write(packed.output)
        pack.seek(0)
        _check_room(fresh.run("index-pack", "--stdin", stdin=pack))
    is_whole = fresh.run("rev-list", "--objects", "--quiet", commit, "--not", "--all").status == 0
    if is_whole:
        fresh.keep(commit)
    return is_whole


def _borrowing_from(stores: Sequence[BareStore], config: dict[str, str] | None = None) -> dict[str, str]:
    return process.isolated_environment(config) | {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(_quoted(each.path / "objects") for each in stores)
    }


def _quoted(path: Path) -> str:
    """As Git reads a path that may hold the separator."""
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'


def _check_room(outcome: process.Outcome) -> None:
    """A full disk must not pass for a commit that cannot be saved."""
    if "No space left" in outcome.complaint:
        raise DiskFull()
