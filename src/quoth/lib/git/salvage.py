"""Replacing a damaged store by a fresh one, with what can still be read of the commits that only it held."""

import os
import tempfile
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from quoth.base.cancellation import Cancellation
from quoth.base.errors import DiskFull, Unavailable
from quoth.base.files import delete, flush, write_atomically
from quoth.lib.git import process
from quoth.lib.git.store import BareStore, lines_file, object_format_of


def rescue(
    damaged: BareStore,
    fresh: BareStore,
    commits: Collection[str],
    fetch: Callable[[Collection[str]], None],
    cancellation: Cancellation,
) -> None:
    """Bring into the fresh store each commit whose files can still be had, with its history if that can too.

    `fetch` asks the remote for those that the two stores do not hold between them.
    """

    def lost() -> list[str]:
        return sorted(set(commits) - fresh.sizes(commits).keys())

    for commit in lost():
        _copy([damaged], fresh, commit, cancellation)
    if not lost():
        return
    pieces = _unpacked(damaged, fresh, object_format_of(min(commits)), cancellation)
    # A damaged object in one store hides a whole one in the next, so the pieces are tried alone too.
    ways = ([pieces], [pieces, damaged])
    for stores in ways:
        for commit in lost():
            _copy(stores, fresh, commit, cancellation)
    fetch(lost())
    if lost():
        _require_readable(damaged)
    for stores in ways:
        for commit in lost():
            _copy_without_history(stores, fresh, commit, cancellation)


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


def _unpacked(
    damaged: BareStore, fresh: BareStore, object_format: str, cancellation: Cancellation
) -> BareStore:
    """Git will not open a pack that was cut short or has lost its index, but it can read one from its start."""
    pieces = BareStore(fresh.path.with_name("pieces"))
    pieces.create(object_format)
    for pack in damaged.path.glob("objects/pack/pack-*.pack"):
        with suppress(OSError), pack.open("rb") as content:
            command = [f"--git-dir={pieces.path}", "unpack-objects", "-r", "-q"]
            # Not in one batch, which Git would drop when it meets the damage.
            environment = _borrowing_from([fresh], {"core.fsync": "none", "core.fsyncMethod": "fsync"})
            _check_room(process.run(command, environment, stdin=content, cancellation=cancellation))
    return pieces


def _require_readable(store: BareStore) -> None:
    """Files that are only closed to Quoth, as after a run as root, must not be given up for damaged."""
    inside = (
        Path(folder, name) for folder, folders, files in os.walk(store.path) for name in folders + files
    )
    for path in (store.path, *inside):
        if os.path.lexists(path) and not os.access(path, os.R_OK):
            raise Unavailable(
                "Quoth may not read part of it, which may hold cited commits.",
                "Give all of the data folder to the user that Quoth runs as.",
                code="copy_unreadable",
            )


def _copy_without_history(
    stores: Sequence[BareStore], fresh: BareStore, commit: str, cancellation: Cancellation
) -> None:
    """As the first commit of a shallow clone, which is enough for its citations."""
    file = fresh.path / "shallow"
    before = file.read_bytes() if file.exists() else b""
    write_atomically(file, before + f"{commit}\n".encode())
    if _copy(stores, fresh, commit, cancellation):
        return
    if before:
        write_atomically(file, before)
    else:
        file.unlink()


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
