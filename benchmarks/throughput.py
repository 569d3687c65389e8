"""The most turns a second with an instant model, and API latency as stored turns grow, on each engine.

usage: QUOTH_TEST_POSTGRES_FSYNC=on .ci/with-postgres python benchmarks/throughput.py REPOSITORY

A turn is the three calls of server.py. One `quoth serve --no-worker` takes questions from people who each ask
again as soon as their event stream says that they are answered, and `quoth worker` processes answer them.
"""

import argparse
import asyncio
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import cycle, islice

import psutil
from server import CALLS, Model, add_people, read_message, send
from sqlalchemy import (
    Column,
    DateTime,
    MetaData,
    Table,
    Text,
    create_engine,
    func,
    insert,
    make_url,
    select,
    true,
)

import quoth
from quoth.platform.identity.tokens import issue_api_token
from quoth.platform.store.tables.base import Base, now

PEOPLE = 64
UNLIMITED = dict.fromkeys(("QUOTH_TURNS_PER_PERSON_MINUTE", "QUOTH_TURNS_PER_ORGANISATION_MINUTE"), "1000000")
STORED = (10_000, 100_000)
# Turns are stored at an even rate, so the larger number is a longer history.
TURN_EVERY = timedelta(days=30) / STORED[0]
OWNERS = 100
REQUESTS = 9
STREAMS = 100
IDLE_SECONDS = 10

table = defaultdict(dict)


@contextmanager
def new_postgresql():
    url = make_url(os.environ["QUOTH_TEST_POSTGRES_URL"]).set(drivername="postgresql+psycopg")
    name = f"quoth_benchmark_{secrets.token_hex(4)}"
    with create_engine(url, isolation_level="AUTOCOMMIT").connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        postmaster = psutil.Process(connection.scalar(select(func.pg_backend_pid()))).parent()
        os.environ["QUOTH_DATABASE_URL"] = url.set(database=name).render_as_string(hide_password=False)
        try:
            yield postmaster
        finally:
            del os.environ["QUOTH_DATABASE_URL"]
            connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


def start(stack, home, *arguments):
    command = [sys.executable, "-m", "quoth", *arguments]
    environment = os.environ | UNLIMITED | {"QUOTH_HOME": home, "QUOTH_LOG_LEVEL": "warning"}
    process = stack.enter_context(
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True)
    )
    stack.callback(process.terminate)
    return process, process.stdout.readline()


def cpu_seconds(processes):
    """With their children, living and dead."""
    parents = [psutil.Process(process.pid) for process in processes]
    family = [each for parent in parents for each in (parent, *parent.children(recursive=True))]
    return sum(sum(each.cpu_times()[:4]) for each in family)


async def keep_asking(askers, seconds):
    """How many turns ended, and in what time."""
    started = time.perf_counter()

    async def person(asker):
        turns = 0
        while time.perf_counter() < started + seconds:
            await asker.ask()
            turns += 1
        return turns

    return sum(await asyncio.gather(*map(person, askers))), time.perf_counter() - started


@contextmanager
def lock_samples(q):
    """Whether the writer's lock was held, a few times a second. Only PostgreSQL can say."""
    samples = []

    async def sample():
        held = (
            "SELECT count(*) FROM pg_locks JOIN pg_database ON oid = database"
            " WHERE datname = current_database() AND locktype = 'advisory' AND objid = 1 AND granted"
        )
        while not q.app.database.is_sqlite:
            with q.app.database.read() as db:
                samples.append(db.connection().exec_driver_sql(held).scalar())
            await asyncio.sleep(0.05)

    task = asyncio.create_task(sample())
    yield samples
    task.cancel()


async def throughput(q, engine, stack, server, askers, database, seconds):
    workers, total = [], 0
    for count in (1, 2):
        workers.append(start(stack, str(q.app.home), "worker")[0])
        total += (await keep_asking(askers, 2))[0]
        parts = {"the server": [server], "the workers": workers} | (
            {"PostgreSQL": [database]} if database else {}
        )
        before = {name: cpu_seconds(processes) for name, processes in parts.items()}
        psutil.cpu_percent()
        with lock_samples(q) as held:
            turns, took = await keep_asking(askers, seconds)
        total += turns
        label = f"{count} worker{'s' * (count > 1)}"
        table[f"{label}: turns a second"][engine] = f"{turns / took:.1f}"
        table[f"{label}: the machine's {psutil.cpu_count()} cores were busy"][engine] = (
            f"{psutil.cpu_percent():.0f}%"
        )
        if held:
            table[f"{label}: the writer's lock was held"][engine] = f"{statistics.mean(held):.0%}"
        for name, processes in parts.items() if count == 1 else ():
            spent = 1000 * (cpu_seconds(processes) - before[name]) / turns
            table[f"Processor time for a turn, in {name}"][engine] = f"{spent:.0f} ms"
    for worker in workers:
        worker.terminate()
        worker.wait()
    attempts, calls = (Base.metadata.tables[name] for name in ("attempts", "model_calls"))
    with q.app.database.read() as db:
        completed = db.scalar(select(func.count()).where(attempts.c.status == "completed"))
        settled = db.scalar(select(func.count()).where(calls.c.state == "settled"))
    assert (completed, settled) == (total, CALLS * total), (completed, settled, total)
    return total


async def idle_streams(engine, server, port, askers):
    streams = []
    for asker in islice(cycle(askers), STREAMS):
        reader, writer = await send(port, "GET", f"{asker.path}/events", asker.token)
        await reader.readuntil(b"ready")
        streams.append(writer)
    await asyncio.sleep(0.5)
    before = cpu_seconds([server])
    await asyncio.sleep(IDLE_SECONDS)
    cores = (cpu_seconds([server]) - before) / IDLE_SECONDS * 1000 / STREAMS
    table["Processor time for 1,000 idle event streams, in the server"][engine] = f"{cores:.2f} cores"
    for writer in streams:
        writer.close()


def store_copies(q, turn_id, owners, numbers):
    """Copies of one real turn, each with its conversation, calls, citation and inbox entry."""
    tables = Base.metadata.tables
    columns = Column("suffix", Text), Column("owner", Text), Column("at", DateTime)
    copies = Table("copies", MetaData(), *columns, prefixes=["TEMPORARY"])
    latest = now().replace(tzinfo=None)
    with q.app.database.altering() as connection:
        conversation = connection.scalar(select(tables["turns"].c.conversation_id).filter_by(id=turn_id))
        attempt = connection.scalar(select(tables["attempts"].c.id).filter_by(turn_id=turn_id))
        copies.create(connection)
        connection.execute(
            insert(copies),
            [
                {"suffix": f"x{n:06}", "owner": owners[n % len(owners)], "at": latest - n * TURN_EVERY}
                for n in numbers
            ],
        )
        for name, key, value in (
            ("conversations", "id", conversation),
            ("turns", "id", turn_id),
            ("attempts", "id", attempt),
            ("model_calls", "attempt_id", attempt),
            ("citations", "attempt_id", attempt),
            ("inbox_entries", "conversation_id", conversation),
        ):
            original, values = tables[name], []
            for column in original.c:
                if column.name in (
                    "id",
                    "key",
                    "idempotency_key",
                    "conversation_id",
                    "turn_id",
                    "attempt_id",
                ):
                    values.append(column + copies.c.suffix)
                elif column.name in ("owner_id", "person_id"):
                    values.append(copies.c.owner)
                else:
                    values.append(copies.c.at if column.name.endswith("_at") else column)
            rows = select(*values).join_from(original, copies, true()).where(original.c[key] == value)
            connection.execute(insert(original).from_select(original.c.keys(), rows))
        copies.drop(connection)
        if not q.app.database.is_sqlite:
            # What autovacuum would have done by now.
            connection.exec_driver_sql("ANALYZE")


async def median_milliseconds(port, path, token):
    times = []
    while len(times) < REQUESTS and sum(times) < 2:
        started = time.perf_counter()
        reader, writer = await send(port, "GET", path, token)
        head, reply = await read_message(reader)
        times.append(time.perf_counter() - started)
        writer.close()
        assert head.split()[1] == b"200", reply
    return 1000 * statistics.median(times)


async def latency(q, engine, port, asker, turn_id, stored):
    people, _ = add_people(q, q.actor.workspace_id, OWNERS)
    owners = [person.id for person in people]
    with q.app.database.write() as db:
        admin = issue_api_token(db, q.actor.person_id, "benchmark")[1]
    person, organisation = people[0], f"/api/v1/organisations/{q.actor.organisation_id}"
    results = defaultdict(list)
    for size in STORED:
        store_copies(q, turn_id, owners, range(stored, size))
        stored = size
        for name, path, token in (
            ("Conversation list", f"{person.path}/conversations", person.token),
            ("One turn", f"{asker.path}/turns/{turn_id}", asker.token),
            ("Inbox", f"{person.path}/inbox", person.token),
            ("Overview of 30 days", f"{organisation}/overview", admin),
            ("Usage report of all time", f"{organisation}/usage", admin),
        ):
            results[name].append(await median_milliseconds(port, path, token))
        asked = []
        for each in people[:REQUESTS]:
            each.port, started = port, time.perf_counter()
            await each.submit()
            asked.append(1000 * (time.perf_counter() - started))
        results["Asking"].append(statistics.median(asked))
    for name, (few, many) in results.items():
        table[f"{name}, at {STORED[0]:,} and {STORED[1]:,} turns"][engine] = f"{few:,.0f} and {many:,.0f} ms"


async def measure(engine, repository, model_port, seconds):
    with ExitStack() as stack:
        database = stack.enter_context(new_postgresql()) if engine == "PostgreSQL" else None
        home = stack.enter_context(tempfile.TemporaryDirectory())
        q = stack.enter_context(quoth.open(home))
        q.add(repository, kb="Team", embed=False)
        q.add_model(
            "scripted", profile="openai", model_id="scripted", base_url=f"http://127.0.0.1:{model_port}/v1"
        )
        askers, _ = add_people(q, q.actor.workspace_id, PEOPLE)
        server, greeting = start(stack, home, "serve", "--no-worker", "--port", "0")
        port = int(greeting.rpartition(":")[2])
        for asker in askers:
            await asker.listen(port)
        stored = await throughput(q, engine, stack, server, askers, database, seconds)
        for asker in askers:
            asker.stream.close()
        await idle_streams(engine, server, port, askers)
        await latency(q, engine, port, askers[0], next(iter(askers[0].ended)), stored)


async def main(repository, seconds, engines):
    os.environ["QUOTH_SEARCH_ROUTE"] = "lexical"
    listener = await asyncio.start_server(Model(0).serve, "127.0.0.1", 0, backlog=1024)
    for engine in engines:
        await measure(engine, repository, listener.sockets[0].getsockname()[1], seconds)
    print(f"| Measure | {' | '.join(engines)} |\n|{'---|' * (len(engines) + 1)}")
    for name in sorted(
        table, key=lambda name: name[0] if name[0].isdigit() else "3" if "Processor" in name else "4"
    ):
        print(f"| {name} | {' | '.join(table[name].get(engine, '') for engine in engines)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument(
        "--engines", nargs="+", choices=("SQLite", "PostgreSQL"), default=("SQLite", "PostgreSQL")
    )
    asyncio.run(main(**vars(parser.parse_args())))
