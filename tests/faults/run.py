"""A fault run: two servers and three workers, people who keep them busy, faults, and then an audit.

The seed fixes the questions, the changes, the model's moods and the order of faults. It cannot fix their timing.
"""

import os
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import quoth
from quoth.base.settings import SETTINGS_FILE
from quoth.knowledge.connectors import allowances
from quoth.platform.identity.tokens import issue_api_token
from quoth.platform.metering import credits
from tests.faults import audit, witness
from tests.faults.cluster import Node, Postgres, stop_all, wait_until_up
from tests.faults.hanging_host import HangingHost
from tests.faults.injection import Injector
from tests.faults.unruly_model import TIMEOUT_SECONDS, UnrulyModel
from tests.faults.workload import Aborted, Askers, Library, People
from tests.support.git_server import GitServer
from tests.support.model_server import ModelServer
from tests.support.network import serving
from tests.support.repository import Repository
from tests.support.server import wait_for

# Each is a fault, and the kind of job that it must hit.
ROUND = (
    *(("kill", kind) for kind in ("turn", "turn", "sync", "index", "wiki", "wiki_model")),
    *(("pause", kind) for kind in ("turn", "turn", "sync", "index", "wiki", "wiki_model")),
    *(("outage", kind) for kind in ("turn", "turn", "sync")),
    *(("damage", kind) for kind in ("turn", "sync", "index")),
    ("kill_all", "turn"),
)
TURNS_PER_ROUND = 500
SETTLING_SECONDS = 180


@dataclass(frozen=True)
class Plan:
    # At least: people go on asking until the last fault has hit.
    turns: int
    faults: tuple
    seed: int = 1
    askers: int = 10
    lease_seconds: float = 5
    # PostgreSQL takes ten seconds to cut off a process that was paused with a lock.
    longest_pause: float = 20
    waits_for_upkeep: bool = True

    @classmethod
    def of(cls, turns, seed):
        faults = list(ROUND) * max(1, round(turns / TURNS_PER_ROUND))
        random.Random(seed).shuffle(faults)
        return cls(turns, tuple(faults), seed)


class Run:
    def __init__(self, engine, folder, plan):
        self.engine, self.folder, self.plan = engine, folder, plan
        self.opened = Counter()
        # By the name of the check.
        self.problems = {}
        self.counts = {}
        self._started = time.monotonic()

    def go(self):
        with ExitStack() as stack:
            self._set_up(stack)
            self._say("set up")
            self._work_under_faults()
            self._check(self.all_work_is_finished, audit.the_store_is_mended, audit.every_citation_opens)
            if stuck := stop_all(self.nodes):
                self.problems["stopping"] = stuck
            self._check(
                audit.every_turn_ends_once,
                audit.no_stale_worker_publishes,
                audit.the_ledger_balances,
                audit.nothing_crashed,
                self.hanging.a_hanging_host_takes_few_slots,
            )
            self._count()
        return self

    def _set_up(self, stack):
        plan, home = self.plan, self.folder / "home"
        assert not os.environ.get("QUOTH_DATABASE_URL"), (
            "unset QUOTH_DATABASE_URL: the run makes its own database"
        )
        postgres = stack.enter_context(Postgres()) if self.engine == "postgresql" else None
        home.mkdir()
        (home / SETTINGS_FILE).write_text(f'database_url = "{postgres.url}"\n' if postgres else "")
        server = stack.enter_context(ModelServer())
        server.fallback = self.model = UnrulyModel(server, plan.seed)
        self._model_errors = server.errors
        git = stack.enter_context(GitServer(self.folder))
        self.hanging = HangingHost()
        hanging_port = stack.enter_context(serving(self.hanging.hang))
        stack.callback(self.hanging.end)
        q = stack.enter_context(quoth.open(home))
        self.database = q.app.database
        server.add_to(q, "unruly", input_price=str(audit.INPUT_PRICE), output_price=str(audit.OUTPUT_PRICE))
        with self.database.write() as db:
            credits.grant(db, q.actor.organisation_id, audit.GRANTED_ATOMS)
            for port in (git.port, hanging_port):
                allowances.allow(db, "host", f"127.0.0.1:{port}")
            _, token = issue_api_token(db, q.actor.person_id, "faults")
        witness.install(self.database)

        settings = {
            "home": home,
            "database_url": postgres and postgres.url,
            "search_route": "lexical",
            "job_lease_seconds": plan.lease_seconds,
            "model_timeout_seconds": TIMEOUT_SECONDS,
            "queued_turns_per_person": plan.askers,
            "turns_per_person_minute": 10**6,
            "turns_per_organisation_minute": 10**6,
        }
        servers = [Node(f"server{n}", ["serve", "--port", "0"], self.folder, settings) for n in (1, 2)]
        self.nodes = servers + [Node(f"worker{n}", ["worker"], self.folder, settings) for n in (1, 2, 3)]
        for node in self.nodes:
            stack.callback(node.close)
            node.start()
        wait_until_up(self.nodes)

        self.people = People(servers, q.actor.workspace_id, token)
        stack.enter_context(self.people.http)
        # First, so that all else has to get past them.
        self.hanging.add_repositories(self.people, hanging_port)
        self.library = Library(self.people, Repository.create(self.folder / "shop"), plan.seed)
        self.library.create(git.url("shop"))
        self.store = q.app.storage.files_of(self.library.sources["git"], "mirror").git
        self.askers = Askers(self.people, self.library, plan.seed)
        self.injector = Injector(
            self.database,
            postgres,
            self.nodes,
            self.library,
            self.store.path,
            plan.seed,
            plan.lease_seconds,
            plan.longest_pause,
        )

    def _work_under_faults(self):
        plan, aborted = self.plan, self.people.aborted
        with ThreadPoolExecutor(plan.askers + 1) as pool:
            asking = [pool.submit(self.askers.keep_asking) for _ in range(plan.askers)]
            changing = pool.submit(self.library.keep_changing)
            for future in (*asking, changing):
                future.add_done_callback(lambda done: done.exception() and aborted.set())
            try:
                with suppress(Aborted):
                    for done, (fault, kind) in enumerate(plan.faults):
                        self._wait_for_turns(plan.turns * (done + 1) // (len(plan.faults) + 1))
                        self.injector.inject(fault, kind)
                        self._say(f"{fault} hit {kind}")
                    self._wait_for_turns(plan.turns)
                    wait_for(lambda: self.model.counts.keys() >= {"stall", "error", "nonsense"})
                self.askers.enough.set()
                for future in asking:
                    future.exception()
            except BaseException:
                aborted.set()
                raise
            finally:
                self.library.wanted.put(None)
        for future in (*asking, changing):
            with suppress(Aborted):
                future.result()
        wait_until_up(self.nodes)
        assert not self._model_errors, self._model_errors

    def _wait_for_turns(self, turns):
        self.hanging.count_fetches(self.database)
        while len(self.askers.numbers) < turns:
            self.people.wait(0.1)
            for node in self.nodes:
                node.check()

    def all_work_is_finished(self, _):
        """Nobody asks again: every change that was accepted must reach the search and the wiki by itself."""
        deadline = time.monotonic() + SETTLING_SECONDS
        if self.injector.counts["damage"]:
            # Damage that no question has met waits for the schedule, which this stands in for.
            self.people.call("POST", f"sources/{self.library.sources['git']}/sync")
        while (left := self._unfinished()) and time.monotonic() < deadline:
            time.sleep(0.25)
        yield from left

    def _unfinished(self):
        # Four kinds may rightly wait for a later time. A model's run may give up on a source that never rests.
        jobs = f"""SELECT key, state, error_code FROM jobs WHERE subject NOT IN ({witness.HANGING})
            AND CASE WHEN state = 'failed'
            THEN (kind, error_code) <> ('wiki_model', 'wiki_source_changed')
            ELSE kind NOT IN ('upkeep', 'tidy', 'erase', 'index') END"""
        calls = "SELECT id FROM model_calls WHERE state = 'reserved'"
        return (
            witness.rows(self.database, jobs)
            or (self.plan.waits_for_upkeep and witness.rows(self.database, calls))
            or self.library.behind()
            or [
                wiki
                for wiki in self.people.get("wikis")
                if wiki["state"] != "ready" and wiki["source_id"] not in self.hanging.sources
            ]
        )

    def _check(self, *checks):
        for check in checks:
            if found := list(check(self)):
                self.problems[check.__name__] = found
            self._say(f"checked {check.__name__}")

    def _say(self, what):
        print(
            f"{time.monotonic() - self._started:6.1f} s {len(self.askers.numbers):5} turns  {what}",
            flush=True,
        )

    def _count(self):
        def tally(query):
            return dict(witness.rows(self.database, f"{query} GROUP BY 1 ORDER BY 1"))

        failure = "failure ->> 'code'"
        self.counts = {
            "turns": len(self.askers.numbers),
            "attempts": tally("SELECT status, count(*) FROM attempts"),
            "failures": tally(f"SELECT {failure}, count(*) FROM attempts WHERE status = 'failed'"),
            "answers that left a source out": sum(
                bool(turn["left_out"]) for turn in self.askers.endings.values()
            ),
            "changes": dict(self.library.counts),
            "hanging host": {"connections": self.hanging.connections, "at once": self.hanging.most_at_once},
            "faults": dict(self.injector.counts),
            **{f"jobs caught by {fault}": dict(jobs) for fault, jobs in self.injector.caught.items()},
            "jobs taken over": tally("SELECT kind, count(*) FROM seen_claims WHERE was = 'running'"),
            "requests sent again": dict(self.people.refusals),
            "model replies": dict(self.model.counts),
            "ledger": tally("SELECT state, count(*) FROM model_calls"),
            "writes checked": tally("SELECT what, count(*) FROM seen_writes"),
            "citations opened": dict(self.opened),
        }
