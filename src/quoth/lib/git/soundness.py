"""Telling whether a store is damaged.

Reading a whole store is too slow for every sync. So a sound one holds an inventory of its object files, with their
sizes and times, and is read again only when one of those differs, or when someone has met damage in it.
"""

import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from quoth.base.files import write_atomically
from quoth.lib.git.store import BareStore, object_format_of

# Below `objects`: a loose object, a pack, or a pack's index.
OBJECT_FILE = re.compile(r"[0-9a-f]{2}/[0-9a-f]{38,62}|pack/pack-[0-9a-f]{40,64}\.(pack|idx)")

_INVENTORY = "quoth-inventory"
_CHUNK_BYTES = 1 << 20


def is_sound(store: BareStore) -> bool:
    """Whether every file matches its checksum, and everything that a ref leads to is there.

    Not `git fsck`, which also fails for the badly formed dates and names that many real histories hold.
    """
    return (
        store.exists()
        and all(_matches_checksum(store.path / "objects" / name) for name in object_files(store))
        and store.run("rev-list", "--objects", "--all", "--quiet").status == 0
    )


def is_untouched(store: BareStore) -> bool:
    """Whether it was found sound, and no object file of that time has changed or gone since."""
    try:
        return store.exists() and set((store.path / _INVENTORY).read_bytes().split(b"\n")) <= _stock(store)
    except OSError:
        return False


def vouch_for(store: BareStore) -> None:
    """Note that a store is sound as it stands."""
    # It can be made again, so it need not outlast a power cut.
    write_atomically(store.path / _INVENTORY, b"\n".join(sorted(_stock(store))), durable=False)


def note_changes(store: BareStore) -> None:
    """Bring the inventory up to date after Git has written to a sound store. One in doubt stays so."""
    with suppress(FileNotFoundError):
        if set((store.path / _INVENTORY).read_bytes().split(b"\n")) != _stock(store):
            vouch_for(store)


def doubt(store: BareStore) -> None:
    """Have the next sync read the whole store."""
    with suppress(OSError):
        (store.path / _INVENTORY).unlink()


def collect_garbage(store: BareStore) -> None:
    """Repack a store if it needs that. One in doubt is left as it is, for what can be saved from it."""
    if is_untouched(store):
        store.must("-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")
        note_changes(store)


def object_files(store: BareStore) -> Iterator[str]:
    """The names, below `objects`, of the files that hold its objects."""
    for folder, _, files in os.walk(store.path / "objects"):
        names = (f"{Path(folder).name}/{file}" for file in files)
        yield from filter(OBJECT_FILE.fullmatch, names)


def _stock(store: BareStore) -> set[bytes]:
    # The heading tells an inventory of no files from one that was emptied.
    lines, objects = {b"# name, size, time"}, store.path / "objects"
    for name in object_files(store):
        with suppress(FileNotFoundError):
            status = (objects / name).stat()
            lines.add(f"{name} {status.st_size} {status.st_mtime_ns}".encode())
    return lines


def _matches_checksum(file: Path) -> bool:
    try:
        return _pack_is_whole(file) if file.suffix else _loose_object_is_whole(file)
    except FileNotFoundError:
        # It was repacked meanwhile. If it was lost, the walk from the refs finds that.
        return True
    except (OSError, zlib.error):
        return False


def _pack_is_whole(file: Path) -> bool:
    """A pack, like its index, ends with the hash of all that comes before."""
    digest = hasher_for(file.stem.removeprefix("pack-"))
    with file.open("rb") as content:
        body = os.fstat(content.fileno()).st_size - digest.digest_size
        for start in range(0, body, _CHUNK_BYTES):
            digest.update(content.read(min(_CHUNK_BYTES, body - start)))
        return content.read() == digest.digest()


def _loose_object_is_whole(file: Path) -> bool:
    """A loose object is named by the hash of what it inflates to."""
    oid = file.parent.name + file.name
    digest, inflater = hasher_for(oid), zlib.decompressobj()
    with file.open("rb") as content:
        # In small pieces, since each may inflate a thousandfold.
        while chunk := content.read(_CHUNK_BYTES // 64):
            digest.update(inflater.decompress(chunk))
    return inflater.eof and not inflater.unused_data and digest.hexdigest() == oid


def hasher_for(oid: str) -> "hashlib._Hash":
    return hashlib.sha256() if object_format_of(oid) == "sha256" else hashlib.sha1(usedforsecurity=False)
