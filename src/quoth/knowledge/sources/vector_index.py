"""On PostgreSQL, a pgvector index over the published directories of vectors, for sources and wikis alike.

It is derived from those directories, so its tables are outside the schema and the backups. A row is keyed by its
text's digest, so a new revision writes only what changed. Until a directory is loaded whole, searches scan it.
"""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from sqlalchemy import Connection, text
from sqlalchemy.orm import Session

from quoth.base.errors import Unavailable
from quoth.base.logs import log_event
from quoth.lib.encoders.embedding import EmbeddingSpec
from quoth.lib.index.storage import Array, Unusable
from quoth.platform.jobs.lease import Lease
from quoth.platform.storage.interface import FileStore
from quoth.platform.store.database import Database

log = logging.getLogger(__name__)

# pgvector's limits, for an index of half-precision vectors and for the breadth of its search.
MAX_DIMENSIONS = 4000
MAX_BREADTH = 1000
# The first with iterative scans, without which a filter empties the results.
OLDEST_PGVECTOR = (0, 8)
ROWS_AT_ONCE = 200

_TABLES = """
    CREATE TABLE IF NOT EXISTS vector_sets (
        owner text PRIMARY KEY, spec text NOT NULL, directory text NOT NULL, is_loaded boolean NOT NULL);
    CREATE TABLE IF NOT EXISTS vectors (
        owner text REFERENCES vector_sets ON DELETE CASCADE, spec text, key bigint, embedding halfvec NOT NULL,
        PRIMARY KEY (owner, spec, key));
    ALTER TABLE vectors ALTER embedding SET STORAGE MAIN
"""
_PUBLISHED = """regexp_replace(vector_sets.directory, '.*/', '') IN (
    SELECT directory FROM projections UNION ALL SELECT directory FROM wiki_indexes)"""
_ADOPT = text(
    "INSERT INTO vector_sets VALUES (:owner, :spec, :directory, false) ON CONFLICT (owner) DO UPDATE"
    " SET spec = :spec, directory = :directory, is_loaded = false WHERE vector_sets.directory <> :directory"
)
_THIS_SET = "owner = :owner AND directory = :directory AND NOT is_loaded"
_INSERT = text(
    "INSERT INTO vectors SELECT :owner, :spec, key, embedding::halfvec"
    " FROM unnest(CAST(:keys AS bigint[]), CAST(:embeddings AS text[])) AS given (key, embedding)"
    " ON CONFLICT DO NOTHING"
)


class VectorIndex:
    def __init__(self, database: Database, store: FileStore) -> None:
        self._database = database
        self._store = store

    def prepare(self, spec: EmbeddingSpec) -> None:
        """Create what is missing, or raise why PostgreSQL cannot index this model's vectors."""
        if spec.dimensions > MAX_DIMENSIONS:
            raise _lacking(
                f"pgvector indexes at most {MAX_DIMENSIONS:,} dimensions", "Choose an embedder with fewer."
            )
        with self._database.read() as db:
            if _exists(db.connection(), f"ix_vectors_{spec.digest}"):
                return
        with self._database.altering() as connection:
            _require_extension(connection)
            connection.exec_driver_sql(_TABLES)
            connection.exec_driver_sql(
                f"CREATE INDEX IF NOT EXISTS ix_vectors_{spec.digest} ON vectors"
                f" USING hnsw ((embedding::halfvec({spec.dimensions})) halfvec_cosine_ops)"
                f" WHERE spec = '{spec.digest}'"
            )

    def adopt(self, db: Session, owner: str, spec: str, directory: Path) -> None:
        """Make a directory the one that its owner's rows follow.

        Call it in the transaction that publishes the directory, or pruning would take the rows that it can reuse.
        """
        if not self._database.is_sqlite and _exists(db.connection(), "vector_sets"):
            db.execute(_ADOPT, {"owner": owner, "spec": spec, "directory": self._store.name_at(directory)})

    def load(self, lease: Lease, owner: str, spec: EmbeddingSpec, directory: Path) -> None:
        """Make a source's or a knowledge base's rows those of this published directory. It resumes."""
        if self._database.is_sqlite:
            return
        try:
            self.prepare(spec)
        except Unavailable as error:
            if error.code != "pgvector_unavailable":
                raise
            log_event(log, error.code, logging.WARNING, detail=str(error))
            return
        this = {"owner": owner, "spec": spec.digest, "directory": self._store.name_at(directory)}
        with lease.fenced() as db:
            self.adopt(db, owner, spec.digest, directory)
        self._follow(this, lease.cancellation.check)

    def prune(self) -> None:
        """Delete the rows that no published directory holds."""
        if self._database.is_sqlite:
            return
        with self._database.write_unqueued() as db:
            if not _exists(db.connection(), "vector_sets"):
                return
            db.execute(text(f"DELETE FROM vector_sets WHERE NOT {_PUBLISHED}"))
            unfinished = db.execute(
                text("SELECT owner, spec, directory FROM vector_sets WHERE NOT is_loaded")
            ).all()
        for row in unfinished:
            self._follow(row._asdict(), None)

    def nearest(self, directories: Sequence[Path], query: Array, count: int) -> Array | None:
        """The keys of about the `count` nearest vectors in these directories. None unless all are loaded."""
        if self._database.is_sqlite:
            return None
        names = {self._store.name_at(directory) for directory in directories}
        with self._database.read() as db:
            if not _exists(db.connection(), "vector_sets"):
                return None
            loaded = text("SELECT owner, spec FROM vector_sets WHERE directory = ANY(:names) AND is_loaded")
            if len(sets := db.execute(loaded, {"names": list(names)}).all()) < len(names):
                return None
            db.connection().exec_driver_sql(
                f"SET LOCAL hnsw.ef_search = {min(count, MAX_BREADTH)}; SET LOCAL hnsw.scan_mem_multiplier = 4;"
                # Sorting the rows would be an exact search, which is quicker where the caller is.
                " SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL enable_sort = off"
            )
            kind = f"halfvec({len(query)})"
            search = text(
                f"SELECT key FROM vectors WHERE spec = '{sets[0].spec}' AND owner = ANY(:owners)"
                f" ORDER BY embedding::{kind} <=> CAST(:query AS {kind}) LIMIT :count"
            )
            values = {"owners": [row.owner for row in sets], "query": str(query.tolist()), "count": count}
            return np.array(db.scalars(search, values).all(), np.int64)

    def _follow(self, this: dict[str, str], carry_on: Callable[[], None] | None) -> None:
        """Delete the rows that the directory lacks and, given `carry_on`, add those that it has."""
        from quoth.lib.index.vectors import open_vectors

        # Each step locks the set's row and finds it unchanged, so a late loader brings no erased vector back.
        still_this = text(f"SELECT 1 FROM vector_sets WHERE {_THIS_SET} FOR UPDATE")
        try:
            _, shards = open_vectors(self._store.local_path(this["directory"]))
        except Unusable:
            shards, carry_on = [], None
        with self._database.write_unqueued() as db:
            if not db.scalar(still_this, this):
                return
            db.execute(text("DELETE FROM vectors WHERE owner = :owner AND spec <> :spec"), this)
            held = set(db.scalars(text("SELECT key FROM vectors WHERE owner = :owner"), this))
            gone = held.difference(*(shard.keys.tolist() for shard in shards))
            db.execute(
                text("DELETE FROM vectors WHERE owner = :owner AND spec = :spec AND key = ANY(:keys)"),
                {**this, "keys": list(gone)},
            )
        if carry_on is None:
            return
        for shard in shards:
            new = [(key, row) for row, key in enumerate(shard.keys.tolist()) if key not in held]
            for start in range(0, len(new), ROWS_AT_ONCE):
                carry_on()
                keys, rows = map(list, zip(*new[start : start + ROWS_AT_ONCE], strict=True))
                embeddings = [str(vector) for vector in shard.vectors[rows].tolist()]
                with self._database.write_unqueued() as db:
                    if not db.scalar(still_this, this):
                        return
                    db.execute(_INSERT, {**this, "keys": keys, "embeddings": embeddings})
        with self._database.write_unqueued() as db:
            db.execute(text(f"UPDATE vector_sets SET is_loaded = true WHERE {_THIS_SET}"), this)


def _exists(connection: Connection, relation: str) -> bool:
    return connection.scalar(text("SELECT to_regclass(:name)"), {"name": relation}) is not None


def _require_extension(connection: Connection) -> None:
    found = connection.exec_driver_sql(
        "SELECT installed_version, default_version, current_setting('is_superuser') = 'on'"
        " FROM pg_available_extensions WHERE name = 'vector'"
    ).first()
    if found is None:
        raise _lacking("This PostgreSQL server lacks pgvector", "Install pgvector 0.8 or later on it.")
    installed, available, is_superuser = found
    if tuple(map(int, (installed or available).split(".")[:2])) < OLDEST_PGVECTOR:
        raise _lacking(
            "This server's pgvector is older than 0.8", "Upgrade it, and run ALTER EXTENSION vector UPDATE."
        )
    if not (installed or is_superuser):
        raise _lacking(
            "pgvector is not enabled in this database", "Have its administrator run CREATE EXTENSION vector."
        )
    if not installed:
        connection.exec_driver_sql("CREATE EXTENSION vector")


def _lacking(cause: str, remedy: str) -> Unavailable:
    return Unavailable(f"{cause}, so each search scans all its vectors.", remedy, code="pgvector_unavailable")
