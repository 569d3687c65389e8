"""A Git store as one pack and a list of refs.

Git reads the store, so a fetch or a repack may run meanwhile; and no configuration or hook is carried over.
"""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, ValidationError

from quoth.base.errors import Damaged
from quoth.base.files import children, delete
from quoth.lib.git import process
from quoth.lib.git.store import BareStore, lines_file
from quoth.platform.backup.archive import PART_BYTES, Writer, damaged

_LISTING = "refs.json"
_PACK = "pack"
_MAX_LISTING_BYTES = 256 << 20
_INDEXING_SECONDS = 24 * 3600

ObjectId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]


class _Listing(BaseModel):
    object_format: Literal["sha1", "sha256"]
    # Named from below refs/.
    refs: dict[Annotated[str, Field(pattern=r"^[^\x00-\x20]+$")], ObjectId]
    shallow: list[ObjectId]


def pack(store: BareStore, needed: Collection[str], archive: Writer, folder: str) -> set[str]:
    """Write a store into a backup, and return those of the needed commits that it has, even if no ref leads to them."""
    found = set(store.sizes(needed))
    refs = store.refs("refs/") | {f"keep/{commit}": commit for commit in found}
    shallow = store.path / "shallow"
    listing = {
        "object_format": store.must("rev-parse", "--show-object-format").text,
        "refs": refs,
        "shallow": shallow.read_text().split() if shallow.exists() else [],
    }
    archive.add(f"{folder}/{_LISTING}", _Listing.model_validate(listing).model_dump_json().encode())
    if refs:
        archive.add_parts(f"{folder}/{_PACK}", _objects(store, set(refs.values())))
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
    if listing.refs:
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
