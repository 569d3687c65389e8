"""Importing an organisation from a mock GitHub, killed halfway, and then a round and a question over all of it.

    python benchmarks/connections.py CODE PROSE [--repositories 500] [--keep FOLDER] [--no-embed]

Each repository has 20 of CODE's .py and .c files, 100 issues with two comments each, made of pieces of PROSE's .rst,
.md and .txt files, and two merged pull requests. Two teams of ten read it. The mock runs in a process of its own,
whose time is not counted, and also makes vectors by counting words, so no embedder's time is in any figure.
The second half of the issues includes starting again after the kill. With --keep,
the data folder stays, and a run that finds it there only searches.
"""

import argparse
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice, pairwise
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).parents[1]))

import psutil
from sqlalchemy import func, select

import quoth
from quoth.knowledge.connections import readers, rounds
from quoth.platform.jobs import kinds, queue
from quoth.platform.store.tables.connections import Connection
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Source
from tests.support import sources
from tests.support.hosts import github as mock_github
from tests.support.model_server import ModelServer

FILES, ISSUES, COMMENTS, PULLS = 20, 100, 2, 2
TEAMS, TEAM_SIZE = 20, 10
DIMENSIONS = 384
# In the order of the import.
PARTS = ("code", "issues", "pulls")
# Every repository can answer it, whatever CODE holds.
FIRST_QUESTION, ITS_FILE = "Where is RETRY_LIMIT defined?", {"limits.py": "RETRY_LIMIT = 3\n"}
QUESTIONS = [
    "How long does a session cookie last by default?",
    "Which password hasher is used by default?",
    "What does select_for_update do?",
    "Why does the migration fail on PostgreSQL?",
    "Where is the upload size limited?",
]


def texts_in(folder, suffixes):
    files = (file for file in sorted(folder.rglob("*")) if file.suffix in suffixes and file.is_file())
    return (
        (file.name, file.read_text(errors="replace")) for file in files if 1000 < file.stat().st_size < 20_000
    )


def fill(github, options):
    code = cycle(texts_in(options.code, (".py", ".c")))
    prose = texts_in(options.prose, (".rst", ".md", ".txt"))
    pieces = cycle(text[at : at + 400] for _, text in prose for at in range(0, len(text) - 400, 400))
    yesterday = datetime.now(UTC) - timedelta(days=1)
    github.clock = lambda: yesterday
    github.add_organisation("acme")
    names = [f"r{number}" for number in range(options.repositories)]
    for name in (f"acme/{name}" for name in names):
        files = {f"part{n}/{file}": text for n, (file, text) in enumerate(islice(code, FILES))}
        github.add_repository(name, files | ITS_FILE)
        for _ in range(ISSUES):
            number = github.add_issue(name, " ".join(next(pieces).split()[:8]), next(pieces))
            for _ in range(COMMENTS):
                github.add_comment(name, number, next(pieces))
        for number in range(1, PULLS + 1):
            github.merge(
                name, github.add_pull(name, "Explain", f"Fixes #{number}", {"README.md": next(pieces)})
            )
    for team in range(TEAMS):
        members = [github.add_user(f"u{team}-{each}")["login"] for each in range(TEAM_SIZE)]
        github.add_team("acme", f"t{team}", members, names[team::TEAMS] + names[(team + 1) % TEAMS :: TEAMS])


def serve(pipe, options, model_port, is_needed):
    """The other process. It answers each message with its counts of requests."""
    sources.DIMENSIONS = DIMENSIONS
    # The requests are counted instead, so that the import never waits for the next hour.
    mock_github.HOURLY_REQUESTS = 1_000_000
    with mock_github.GitHub() as github, ModelServer(model_port) as model:
        model.fallback = lambda request: model.requests.clear() or sources.embeddings(request)
        if is_needed:
            fill(github, options)
        pipe.send((github.url, github.token(), model.url))
        while pipe.recv():
            pipe.send((len(github.requests), github.counted, github.fetches))


def spent():
    """Processor seconds of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Import:
    """Runs the commands, and watches them."""

    def __init__(self, q, repositories):
        self.q = q
        self.repositories = repositories
        self.started = time.perf_counter()
        self.peak_bytes = 0
        self.first_answer = None
        # Processor seconds of the commands that have ended, and of all until each half of each part was searchable.
        self.ended = 0
        self.halves = [0]

    def run(self, *arguments, kill_at=None):
        command = psutil.Popen([sys.executable, "-m", "quoth", *arguments], stdout=subprocess.DEVNULL)
        used = 0
        while command.poll() is None:
            with suppress(psutil.Error):
                used = sum(command.cpu_times()[:4])
                # A child that has yet to start its program shows its parent's memory as its own.
                children = [
                    each for each in command.children(recursive=True) if each.cmdline() != command.cmdline()
                ]
                held = sum(each.memory_info().rss for each in (command, *children))
                self.peak_bytes = max(self.peak_bytes, held)
            done = self.searchable()
            if done and self.first_answer is None:
                before = time.process_time()
                assert self.q.ask(FIRST_QUESTION, ["r0"]).citations, "The first answer cites nothing."
                self.first_answer = (time.perf_counter() - self.started, used + time.process_time() - before)
            while done >= self.repositories * len(self.halves) / 2:
                self.halves.append(self.ended + used)
            if kill_at is not None and done >= kill_at:
                command.kill()
            time.sleep(0.25)
        assert command.returncode == (0 if kill_at is None else -9), (
            f"`quoth {arguments[0]}` ended with {command.returncode}"
        )
        self.ended += used

    def searchable(self):
        """How many sources wait for neither a sync nor an index. A repository has one for each part."""
        waiting = select(Job.source_id).where(Job.kind.in_((kinds.SYNC, kinds.REFRESH, kinds.INDEX)))
        with self.q.app.database.read() as db:
            done = select(func.count(Source.id)).where(
                Source.synced_at.is_not(None), Source.id.not_in(waiting)
            )
            return db.scalar(done)


def measure_import(q, options, url, counts):
    running = Import(q, options.repositories)
    connect = ["connect", "github", url, "--org", "acme", "--token-env", "TOKEN", "--yes"]
    running.run(*connect, *["--no-embed"] * options.no_embed, kill_at=options.repositories * len(PARTS) // 2)
    running.run("sync")
    with q.app.database.read() as db:
        files = dict(db.execute(select(Source.part, func.sum(Source.file_count)).group_by(Source.part)).all())
    assert (files["issues"], files["pulls"]) == (
        options.repositories * ISSUES,
        options.repositories * PULLS,
    ), files
    assert running.searchable() == options.repositories * len(PARTS)
    halves = running.halves + [running.ended] * (2 * len(PARTS) + 1 - len(running.halves))
    requests, counted, fetches = counts()
    print(
        f"Imported {options.repositories} repositories, {files['code']:,} files and {files['issues']:,} issues"
    )
    print(
        "  first answer after {:.1f} s on the clock (target 30), {:.1f} s of processor time".format(
            *running.first_answer
        )
    )
    print(
        f"  {time.perf_counter() - running.started:.0f} s on the clock, {running.ended:.0f} s of processor time"
    )
    seconds = [after - before for before, after in pairwise(halves)]
    for part, first, second in zip(PARTS, seconds[::2], seconds[1::2], strict=True):
        print(f"  {part}: {first:.1f} s for the first half, {second:.1f} s for the second")
    print(f"  vectors and tidying: {running.ended - halves[-1]:.1f} s")
    print(f"  at most {running.peak_bytes / 2**20:.0f} MB resident, with its Git processes (target 1,024)")
    print(
        f"  killed halfway and resumed: {requests:,} requests, {counted:,} against the limit, {fetches:,} Git requests"
    )


def scheduled_round(q):
    """What a server does every few minutes: list, ask for readers, and whatever those give cause for."""
    with q.app.database.write() as db:
        connection = db.scalars(select(Connection)).one()
        queue.enqueue(db, rounds.round_of(db, connection))
        readers.queue_refresh(db, connection.id)
    q.app.runner.run_due((kinds.ROUND, kinds.READERS, kinds.SYNC, kinds.REFRESH, kinds.INDEX))


def measure_rounds(q, options, url, counts):
    for name in ("The first round of a process", "A round with nothing changed (target 2)"):
        before, earlier = spent(), counts()
        scheduled_round(q)
        requests, counted, fetches = (now - then for now, then in zip(counts(), earlier, strict=True))
        print(
            f"{name}: {spent() - before:.2f} s of processor time, {requests} requests, {counted} against the limit"
        )
        assert fetches == 0, "A repository was fetched although it had not changed."
    before = spent()
    remote = url.replace("//", f"//git:{os.environ['TOKEN']}@")
    for number in range(options.repositories):
        subprocess.run(["git", "ls-remote", f"{remote}/acme/r{number}.git"], check=True, capture_output=True)
    print(f"  beside {spent() - before:.2f} s for `git ls-remote` of each repository")


def measure_searches(q):
    def timed(action, question, scope):
        started, before = time.perf_counter(), time.process_time()
        action(question, scope)
        return 1000 * (time.perf_counter() - started), 1000 * (time.process_time() - before)

    print(f"The first search of a process: {timed(q.search, QUESTIONS[0], None)[0]:.0f} ms on the clock")
    print(f"{'Median ms':40}{'clock':>8}{'CPU':>8}")
    for name, action, scope in [
        ("Search of all (target 300)", q.search, None),
        ("Search of one repository", q.search, ["r0"]),
        ("Whole question with no model, of all", q.ask, None),
    ]:
        clock, processor = map(
            statistics.median, zip(*(timed(action, each, scope) for each in QUESTIONS), strict=True)
        )
        print(f"{name:40}{clock:8.0f}{processor:8.0f}")
    assert all(len(q.search(each)) for each in QUESTIONS), "A search that was timed finds nothing."
    if degraded := q.search(QUESTIONS[0]).degraded:
        print(f"Not in use: {degraded}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("code", type=Path)
    parser.add_argument("prose", type=Path)
    parser.add_argument("--repositories", type=int, default=500)
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    parser.add_argument("--no-embed", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        # The embedder's address is part of what names the vectors, so a kept folder needs the same one again.
        port = folder / "port"
        is_new = not port.exists()
        pipe, other_end = multiprocessing.Pipe()
        arguments = (other_end, options, 0 if is_new else int(port.read_text()), is_new)
        mock = multiprocessing.Process(target=serve, args=arguments, daemon=True)
        mock.start()
        other_end.close()
        url, token, model_url = pipe.recv()
        os.environ.update(QUOTH_HOME=str(folder / "home"), TOKEN=token, QUOTH_EMBEDDING_URL=model_url)
        os.environ.update(QUOTH_EMBEDDING_MODEL="counting", QUOTH_EMBEDDING_DIMENSIONS=str(DIMENSIONS))

        def counts():
            pipe.send(True)
            return pipe.recv()

        try:
            with quoth.open() as q:
                if is_new:
                    measure_import(q, options, url, counts)
                    port.write_text(str(urlsplit(model_url).port))
                    measure_rounds(q, options, url, counts)
                measure_searches(q)
        finally:
            pipe.send(False)
            mock.join()


if __name__ == "__main__":
    main()
