"""Ways to damage Quoth's copy of a repository. Each takes the store's folder."""

import os
import shutil
import subprocess


def store_of(q, source):
    return q.app.storage.files_of(source.id, "mirror").git.path


def repack(store):
    subprocess.run(["git", f"--git-dir={store}", "repack", "-adq"], check=True)


def rewrite(file, change, *, keep_time=False):
    """In a new file, as processes that have the old one mapped would otherwise be killed."""
    before, content = file.stat(), change(file.read_bytes())
    file.unlink()
    file.write_bytes(content)
    if keep_time:
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def flipped(data):
    middle = len(data) * 3 // 4
    return data[:middle] + bytes([data[middle] ^ 0xFF]) + data[middle + 1 :]


def truncate_pack(store, cut=None):
    repack(store)
    for pack in store.glob("objects/pack/*.pack"):
        rewrite(pack, lambda data: data[: -(cut or len(data) // 2)])


def corrupt_pack(store):
    repack(store)
    for pack in store.glob("objects/pack/*.pack"):
        rewrite(pack, flipped)


def loose(store, oid):
    return store / "objects" / oid[:2] / oid[2:]


def delete_store(store):
    shutil.rmtree(store)
