"""History calls on a long history beside plain git, and the cost of rechecking citations after a commit.

    python benchmarks/history.py [--commits 50000] [--citations 10000]

It builds its own repository. Processor time includes git's. Needs Linux or macOS.
"""

import argparse
import os
import random
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from sqlalchemy import func, select, update

import quoth
from quoth.knowledge.retrieval.blame import blame
from quoth.knowledge.retrieval.history import DEADLINE_SECONDS, History, Selection
from quoth.knowledge.retrieval.owners import ownership
from quoth.knowledge.retrieval.passages import store_passage
from quoth.knowledge.sources import work
from quoth.knowledge.sources.rechecks import recheck
from quoth.platform.store.tables.conversations import Attempt, Citation, Conversation, Turn
from quoth.platform.store.tables.sources import Passage, Source
from quoth.service.browsing import look_at

FILES = 2000
LINES = 40


def path_of(number):
    return f"part{number % 40}/file{number}.py"


class LongRepository:
    def __init__(self, folder):
        self.folder, self.length, self.chance = folder, 0, random.Random(1)
        self.lines = [[f"value_{file}_{n} = {n}" for n in range(LINES)] for file in range(FILES)]
        subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", folder], check=True)

    def commit(self, changes):
        """One commit for each list of file numbers, which edits a line of each. Every 1,000th is tagged."""
        stream = []
        for files in changes:
            self.length += 1
            when, message = 1_400_000_000 + 3600 * self.length, f"Change number {self.length}"
            stream.append(f"commit refs/heads/main\ncommitter A <a@example.com> {when} +0000\n")
            stream.append(f"data {len(message)}\n{message}\n")
            if len(stream) == 2 and self.length > 1:
                stream.append("from refs/heads/main^0\n")
            for file in files:
                self.lines[file][self.chance.randrange(LINES)] = f"edit_{self.length}_ = {file}"
                text = "\n".join(self.lines[file]) + "\n"
                stream.append(f"M 100644 inline {path_of(file)}\ndata {len(text)}\n{text}\n")
            if self.length % 1000 == 0:
                stream.append(f"reset refs/tags/v{self.length // 1000}\nfrom refs/heads/main\n")
        self.git("fast-import", "--quiet", input="".join(stream).encode())

    def git(self, *arguments, input=None):
        return subprocess.run(
            ["git", "-C", self.folder, *arguments], input=input, check=True, capture_output=True
        )


def timed(action):
    def used():
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    before, started = used(), time.perf_counter()
    result = action()
    return time.perf_counter() - started, used() - before, result


def measure_calls(q, repository, source):
    last = f"v{repository.length // 1000}"

    def page(query=None, **selection):
        return lambda history: not history.page(Selection(**selection), query).gaps

    def compare(history):
        return list(history.patches(history.diff(last, "v1").changes[:100]))

    calls = {
        "Latest commits": (page(), "log -21 --raw"),
        "One file's": (page(path=path_of(7)), f"log -21 --raw -- {path_of(7)}"),
        "Oldest month's": (page(until="2014-05"), "log -21 --raw --until=2014-06-01"),
        "Text, through all": (page("edit_5_"), "log -21 --raw -Sedit_5_"),
        "Blame a file": (lambda history: blame(history, path_of(7)), f"blame HEAD -- {path_of(7)}"),
        "Its owners": (lambda history: ownership(history, path_of(7)), f"shortlog -s HEAD -- {path_of(7)}"),
        "Tags": (lambda history: history.refs(), "tag --sort=-creatordate"),
        "First tag to last": (compare, f"diff --numstat v1 {last}"),
    }
    print(f"{f'Seconds (deadline {DEADLINE_SECONDS})':24}{'clock':>8}{'CPU':>8}{'git, CPU':>10}")
    for name, (action, plain) in calls.items():
        history = look_at(q.app, q.actor, source, None, lambda browsed: History(browsed.tree))
        wall, cpu, is_whole = timed(lambda: action(history))  # noqa: B023
        _, baseline, _ = timed(lambda: repository.git(*plain.split()))  # noqa: B023
        print(
            f"{name:24}{wall:8.2f}{cpu:8.2f}{baseline:10.2f}{'' if is_whole else '  cut short'}", flush=True
        )


def store_citations(q, source, count):
    """Five to an answer, spread evenly over the files."""
    actor = q.actor
    with q.app.database.write() as db:
        [tree] = q.app.trees.current(db, [db.get_one(Source, source)])
        for number in range(count // 5):
            own = {"workspace_id": actor.workspace_id, "owner_id": actor.person_id}
            db.add(conversation := Conversation(title="Question", **own))
            db.flush()
            db.add(turn := Turn(conversation_id=conversation.id, position=1, question="Question"))
            db.flush()
            db.add(attempt := Attempt(turn_id=turn.id, organisation_id=actor.organisation_id, number=1))
            attempt.status, file = "completed", tree.open(path_of(number % FILES))
            passages = [store_passage(db, file.excerpt(8 * n + 1, 8 * n + 4)) for n in range(5)]
            db.flush()
            for marker, passage in enumerate(passages, 1):
                db.add(
                    Citation(attempt_id=attempt.id, marker=marker, source_id=source, passage_id=passage.id)
                )


def measure_rechecks(q, repository, source):
    def run(name):
        wall, cpu, _ = timed(lambda: q.app.runner.run_now(recheck(source)))
        with q.app.database.read() as db:
            changed = db.scalar(select(func.count()).where(Passage.state == "changed"))
        print(f"{name:24}{wall:8.3f}{cpu:8.3f}{changed:10}", flush=True)

    print(f"\n{'Recheck, seconds':24}{'clock':>8}{'CPU':>8}{'changed':>10}")
    q.app.runner.run_now(recheck(source))
    for files in (0, 10, 10, 100, 1000):
        repository.commit([repository.chance.sample(range(FILES), files)])
        q.app.runner.run_now(work.sync(source))
        run(f"{files} files changed")
    with q.app.database.write() as db:
        db.execute(update(Passage).values(compared_with=None))
    run("Every citation")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--commits", type=int, default=50_000)
    parser.add_argument("--citations", type=int, default=10_000)
    options = parser.parse_args()
    os.environ["QUOTH_SEARCH_ROUTE"] = "lexical"
    with tempfile.TemporaryDirectory() as folder, quoth.open(Path(folder, "home")) as q:
        repository = LongRepository(Path(folder, "long.git"))
        repository.commit(
            [range(FILES), *([repository.chance.randrange(FILES)] for _ in range(options.commits - 1))]
        )
        source = q.add(repository.folder, embed=False).id
        measure_calls(q, repository, source)
        store_citations(q, source, options.citations)
        measure_rechecks(q, repository, source)


if __name__ == "__main__":
    main()
