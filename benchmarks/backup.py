"""Time and peak memory of backup and restore as turns grow, beside tar and gzip on the same data folder.

python benchmarks/backup.py path/to/repository
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sqlalchemy import insert, select

import quoth
from quoth.platform.store.tables.base import Base

TABLES = ("conversations", "turns", "attempts", "passages", "citations")
SIZES = (5_000, 50_000)


def measure(name, command, home):
    started = time.monotonic()
    process = subprocess.Popen(
        command,
        env=os.environ | {"QUOTH_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, name
    print(
        f"  {name:10} {time.monotonic() - started:5.1f} s, {used.ru_utime + used.ru_stime:5.1f} s of processor,"
        f" {used.ru_maxrss / 1024:4.0f} MB at most"
    )


def prepare(home, repository, start, end):
    """One real turn, and copies of its rows."""
    with quoth.open(home) as q:
        if start == 1:
            q.add(repository, embed=False)
            assert q.ask("How long does a permanent session last?").citations
        with q.app.database.write() as db:
            tables = [Base.metadata.tables[name] for name in TABLES]
            first = {table: dict(db.execute(select(table).limit(1)).mappings().one()) for table in tables}
            for table, row in first.items():
                own = ["id", *(key.parent.name for key in table.foreign_keys if key.column.table in first)]
                copies = [
                    row | {name: f"{row[name][:4]}{n:016x}" for name in own if row[name]}
                    for n in range(start, end)
                ]
                db.execute(insert(table), copies)


def main():
    os.environ["QUOTH_SEARCH_ROUTE"] = "lexical"
    if len(sys.argv) > 2:
        return prepare(sys.argv[2], sys.argv[1], int(sys.argv[3]), int(sys.argv[4]))
    command = [sys.executable, "-m", "quoth"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        home, file, plain = scratch / "home", scratch / "backup.tar.gz", scratch / "plain.tar.gz"
        for start, turns in zip((1, *SIZES), SIZES, strict=False):
            # In its own process, as a child's peak memory starts from its parent's.
            subprocess.run([sys.executable, __file__, sys.argv[1], home, str(start), str(turns)], check=True)
            size = sum(path.stat().st_size for path in home.rglob("*"))
            print(f"{turns:,} turns, in a data folder of {size / 1e6:.0f} MB")
            measure("tar", ["tar", "-I", "gzip -1", "-cf", plain, "-C", home, "."], home)
            measure("backup", [*command, "backup", "--force", file], home)
            measure("restore", [*command, "restore", "--no-index", file], scratch / str(turns))
            print(f"  {file.stat().st_size / 1e6:.0f} MB, and tar's {plain.stat().st_size / 1e6:.0f} MB")
    return None


if __name__ == "__main__":
    main()
