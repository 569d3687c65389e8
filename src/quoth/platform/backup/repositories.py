"""A Git store as one pack and a list of refs.

Git reads the store, so a fetch or a repack may run meanwhile; and no configuration or hook is carried over.
Git cannot pack a damaged store, so its object files are copied as they are, for a sync to save what it can from.
"""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from quoth.base.errors import Damaged
from quoth.base.files import children, delete
from quoth.lib.git import process, soundness
from quoth.lib.git.store import BareStore, lines_file, object_format_of
from quoth.platform.backup.archive import PART_BYTES, Writer, damaged

_LISTING = "refs.json"
_PACK = "pack"
_OBJECTS = "objects"
_MAX_LISTING_BYTES = 256 << 20
_INDEXING_SECONDS = 24 * 3600

_OBJECT_ID = r"^([0-9a-f]{40}|[0-9a-f]{64})$"
ObjectId = Annotated[str, Field(pattern=_OBJECT_ID)]


class _Listing(BaseModel):
    object_format: Literal["sha1", "sha256"]
    # Named from below refs/.
    refs: dict[Annotated[str, Field(pattern=r"^[^\x00-\x20]+$")], ObjectId]
    shallow: list[ObjectId]
    is_damaged: bool = False


def pack(store: BareStore, needed: Collection[str], archive: Writer, folder: str) -> set[str] | None:
    """Write a store into a backup, and return those of the needed commits that it has, even if no ref leads to them.

    None means that it is damaged.
    """
    shallow = []
    with suppress(OSError):
        shallow = (store.path / "shallow").read_text(errors="replace").split()
    try:
        # Git copies packed objects unchecked, and a restore would refuse the whole backup for one bad byte.
        if not soundness.is_sound(store):
            raise Damaged(store.path)
        found = set(store.sizes(needed))
        refs = store.refs("refs/") | _kept(found)
        object_format = store.must("rev-parse", "--show-object-format").text
        if refs:
            archive.add_parts(f"{folder}/{_PACK}", _objects(store, set(refs.values())))
    except Damaged:
        _copy_object_files(store, archive, folder)
        shallow = [oid for oid in shallow if re.fullmatch(_OBJECT_ID, oid)]
        found, refs, object_format = None, _kept(needed), object_format_of(min(needed, default=""))
    listing = {"object_format": object_format, "refs": refs, "shallow": shallow, "is_damaged": found is None}
    archive.add(f"{folder}/{_LISTING}", _Listing.model_validate(listing).model_dump_json().encode())
    return found


def unpack(folder: Path, store: BareStore) -> None:
    """Make a store from the folder that `pack` wrote, and delete that folder."""
    file = folder / _LISTING
    if not file.is_file() or file.stat().st_size > _MAX_LISTING_BYTES:
        raise damaged("a repository's refs are missing")
    try:
        listing = _Listing.model_validate_json(file.read_bytes())
    except ValidationError:
        raise damaged("a repository's refs cannot be read") from None
    store.create(listing.object_format)
    if listing.shallow:
        (store.path / "shallow").write_bytes("".join(f"{oid}\n" for oid in listing.shallow).encode())
    if listing.is_damaged:
        _place_object_files(folder, store)
        # Written directly, since Git sets no ref to a commit that it cannot read.
        lines = (f"{oid} refs/{name}\n" for name, oid in _kept(set(listing.refs.values())).items())
        (store.path / "packed-refs").write_bytes("".join(lines).encode())
    elif listing.refs:
        with (folder / "whole.pack").open("w+b") as whole:
            for part in sorted(children(folder / _PACK)):
                with part.open("rb") as data:
                    shutil.copyfileobj(data, whole)
                part.unlink()
            whole.seek(0)
            command = [f"--git-dir={store.path}", "index-pack", "--stdin"]
            _check(
                process.run(command, process.isolated_environment(), stdin=whole, timeout=_INDEXING_SECONDS)
            )
        with lines_file(f"create refs/{name} {oid}" for name, oid in listing.refs.items()) as request:
            _check(store.run("update-ref", "--stdin", stdin=request))
    delete(folder)


def _kept(commits: Collection[str]) -> dict[str, str]:
    return {f"keep/{commit}": commit for commit in sorted(commits)}


def _copy_object_files(store: BareStore, archive: Writer, folder: str) -> None:
    for name in soundness.object_files(store):
        try:
            content = (store.path / _OBJECTS / name).open("rb")
        except OSError:
            continue
        with content:
            archive.add_file(f"{folder}/{_OBJECTS}/{name}", content)


def _place_object_files(folder: Path, store: BareStore) -> None:
    for name in list(soundness.object_files(BareStore(folder))):
        target = store.path / _OBJECTS / name
        target.parent.mkdir(exist_ok=True)
        (folder / _OBJECTS / name).rename(target)


def _objects(store: BareStore, tips: Collection[str]) -> Iterator[bytes]:
    command = [f"--git-dir={store.path}", "pack-objects", "--revs", "--stdout", "--delta-base-offset", "-q"]
    environment = process.isolated_environment({"pack.windowMemory": "64m", "pack.threads": "2"})
    with lines_file(tips) as request:
        git = process.start(command, environment, stdin=request)
        assert git.stdout is not None
        try:
            while chunk := os.read(git.stdout.fileno(), PART_BYTES):
                yield chunk
            if git.wait() != 0:
                raise Damaged(store.path)
        finally:
            git.kill()
            git.communicate()


def _check(outcome: process.Outcome) -> None:
    if "No space left" in outcome.complaint:
        raise OSError("No space left on device")
    if outcome.status != 0:
        raise damaged("Git refuses one of its repositories")
