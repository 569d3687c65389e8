"""What erasing a document that 5,000 answers quote costs in a database of 300 MB, beside one VACUUM of it.

python benchmarks/erasure.py
"""

import os
import tempfile
from pathlib import Path

from backup import prepare
from uploads import measured

import quoth
from quoth.knowledge.sources import work
from quoth.service.sources.changing import delete_file

ANSWERS = 5_000
MEGABYTES = 300
TEXT = "A permanent session lasts for 31 days, unless the application sets another lifetime for it.\n"


def report(name, action, *arguments):
    seconds, written = measured(action, *arguments)
    print(f"{name:50} {seconds:6.2f} s of processor, {written / 1e6:6.1f} MB written")


def main(scratch):
    os.environ["QUOTH_SEARCH_ROUTE"] = "lexical"
    (folder := scratch / "notes").mkdir()
    (folder / "sessions.txt").write_text(TEXT)
    prepare(scratch / "home", folder, 1, ANSWERS)
    with quoth.open(scratch / "home") as q:
        with q.app.database.write() as db:
            db.connection().exec_driver_sql("CREATE TABLE filling (data)")
            for _ in range(MEGABYTES):
                db.connection().exec_driver_sql(
                    "INSERT INTO filling VALUES (?)", [(os.urandom(1000),)] * 1000
                )
        q.app.database.scrub()
        [source] = q.sources()
        report(
            "The transaction that deletes",
            delete_file,
            q.app.for_server(),
            q.actor,
            source.id,
            "sessions.txt",
        )
        report("Rewriting the answers, 25 in each transaction", q.app.foreground.run, work.ERASE)
        report("An erasure with no answers to rewrite", q.app.foreground.run, work.ERASE)
        report("The VACUUM that a day's erasures share", q.app.foreground.run, work.COMPACT)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
