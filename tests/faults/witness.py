"""Triggers by which the database itself records who claimed each job, and who wrote each result.

Nothing here asks Quoth's fence: a write is rightful only if its process made the job's latest claim.
"""

import os
import sqlite3

from sqlalchemy import Engine, event

ENDED = "('completed', 'no_answer', 'failed', 'canceled')"
# The sources on the host that hangs. Their syncs never end, so a fault that hit one would show nothing.
HANGING = "SELECT id FROM sources WHERE knowledge_base_id IN (SELECT id FROM knowledge_bases WHERE name = 'Hanging')"

_TABLES = (
    "CREATE TABLE seen_claims (job TEXT, token INTEGER, kind TEXT, process TEXT, was TEXT)",
    "CREATE INDEX seen_claims_job ON seen_claims (job, token)",
    "CREATE TABLE seen_writes (id {serial}, what TEXT, subject TEXT, detail TEXT, process TEXT, held BOOLEAN)",
    """CREATE VIEW seen_holders AS SELECT jobs.id, jobs.token, jobs.kind, jobs.subject, process FROM jobs
       JOIN seen_claims ON job = jobs.id AND seen_claims.token = jobs.token WHERE state = 'running'""",
)
_TURN = "kind = 'turn' AND subject = NEW.{}"
_SYNC = "kind IN ('sync', 'refresh') AND subject = NEW.id"
_WIKI = "kind IN ('wiki', 'wiki_model')"
_WIKI_INDEX = "kind IN ('wiki_index', 'erase')"
# What it is, the change that makes it, when, its subject and detail, and the job that its writer must hold.
_WRITES = (
    (
        "ending",
        "UPDATE ON attempts",
        f"NEW.status IN {ENDED} AND OLD.status NOT IN {ENDED}",
        "NEW.id, NEW.status",
        _TURN.format("id"),
    ),
    (
        "after_ending",
        "UPDATE ON attempts",
        f"OLD.status IN {ENDED}",
        "NEW.id, NEW.status",
        _TURN.format("id"),
    ),
    ("citation", "INSERT ON citations", "TRUE", "NEW.attempt_id, NEW.id", _TURN.format("attempt_id")),
    (
        "call",
        "INSERT ON model_calls",
        "TRUE",
        "NEW.id, NEW.purpose",
        f"({_TURN.format('attempt_id')}) OR (NEW.attempt_id IS NULL AND {_WIKI})",
    ),
    (
        "sync",
        "UPDATE OF synced_at, manifest ON sources",
        "NEW.manifest IS NOT NULL",
        "NEW.id, NEW.manifest",
        _SYNC,
    ),
    (
        "index",
        "INSERT ON projections",
        "TRUE",
        "NEW.source_id, NEW.directory",
        "kind = 'index' AND subject = NEW.source_id",
    ),
    ("wiki_page", "INSERT ON wiki_versions", "TRUE", "NEW.page_id, NEW.written_by", _WIKI),
    ("wiki_note", "INSERT ON wiki_notes", "TRUE", "NEW.id, NEW.kind", _WIKI),
    ("wiki_index", "INSERT ON wiki_indexes", "TRUE", "NEW.kind, NEW.directory", _WIKI_INDEX),
    ("wiki_index", "UPDATE OF directory ON wiki_indexes", "TRUE", "NEW.kind, NEW.directory", _WIKI_INDEX),
)


def introduce(name):
    """In each process of the run, before Quoth starts: tell the triggers its name."""
    if url := os.environ.get("QUOTH_DATABASE_URL"):
        os.environ["QUOTH_DATABASE_URL"] = f"{url}&application_name={name}"

    @event.listens_for(Engine, "connect")
    def on_sqlite(connection, _):
        if isinstance(connection, sqlite3.Connection):
            connection.create_function("current_setting", 1, lambda _: name)


def install(database):
    me = "current_setting('application_name')"
    claim = f"INSERT INTO seen_claims VALUES (NEW.id, NEW.token, NEW.kind, {me}, OLD.state)"
    triggers = [("UPDATE ON jobs", "NEW.state = 'running' AND NEW.tries > OLD.tries", claim)]
    for what, change, condition, values, job in _WRITES:
        held = f"EXISTS (SELECT 1 FROM seen_holders WHERE process = {me} AND ({job}))"
        record = "INSERT INTO seen_writes (what, subject, detail, process, held)"
        triggers.append((change, condition, f"{record} VALUES ('{what}', {values}, {me}, {held})"))
    with database.write() as db:
        run = db.connection().exec_driver_sql
        for statement in _TABLES:
            run(statement.format(serial="INTEGER PRIMARY KEY" if database.is_sqlite else "SERIAL"))
        for number, (change, condition, action) in enumerate(triggers):
            name = f"witness_{number}"
            trigger = f"CREATE TRIGGER {name} AFTER {change} FOR EACH ROW WHEN ({condition})"
            if database.is_sqlite:
                run(f"{trigger} BEGIN {action}; END")
            else:
                body = f"$$ BEGIN {action}; RETURN NULL; END $$"
                run(f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS {body}")
                run(f"{trigger} EXECUTE FUNCTION {name}()")


def rows(database, query):
    with database.read() as db:
        return db.connection().exec_driver_sql(query).all()


def holders(database):
    """Each running job, with the process that claimed it."""
    return rows(database, f"SELECT * FROM seen_holders WHERE subject NOT IN ({HANGING})")
