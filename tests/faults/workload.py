"""What people do during a fault run, over HTTP, and what they were told."""

import hashlib
import queue
import random
import threading
import time
from collections import Counter
from itertools import count

import httpx2

from tests.support.server import TERMINAL, wait_for

TOPICS = ("orders", "refunds", "parcels", "invoices", "coupons", "returns")
CHANGES = ("upload", "push", "upload", "push", "force_push", "wiki", "wiki_model")
TURNS_PER_CHANGE = 12
POLL_SECONDS = 0.2
PATIENCE_SECONDS = 120


class Aborted(Exception):
    """Another thread of the run has failed."""


class People:
    """A client that does as a balancer would: it tries another server until one gives a real answer."""

    def __init__(self, servers, workspace_id, token):
        self.aborted = threading.Event()
        self.refusals = Counter()
        self._servers, self._base = servers, f"/api/v1/workspaces/{workspace_id}"
        self._turn = count()
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx2.Client(headers=headers, trust_env=False, timeout=60, verify=False)

    def wait(self, seconds):
        if self.aborted.wait(seconds):
            raise Aborted

    def call(self, method, path, allowed=(), **options):
        [response] = wait_for(lambda: self._try(method, path, options))
        if response.status_code in allowed:
            return None
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return (
            response.json()
            if "json" in response.headers.get("content-type", "") and response.content
            else response.content
        )

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def _try(self, method, path, options):
        self.wait(0)
        if url := self._servers[next(self._turn) % len(self._servers)].url:
            try:
                response = self.http.request(method, f"{url}{self._base}/{path}", **options)
                if response.status_code != 503:
                    return [response]
                self.refusals[response.json()["error"]["code"]] += 1
            except httpx2.TransportError:
                self.refusals["connection_lost"] += 1
        self.wait(0.1)
        return None


class Library:
    """A repository and a set of uploads that keep changing, and the truth about each of their revisions."""

    def __init__(self, people, repository, seed):
        self.people, self.repository = people, repository
        self.counts = Counter()
        # Oldest first: each revision's files.
        self.history = {"git": {}, "uploads": {}}
        self.sources = {}
        self.wanted = queue.SimpleQueue()
        self._files = {"git": {}, "uploads": {}}
        self._dice = random.Random(f"{seed}/library")
        self._editions = count(1)

    def create(self, url):
        self._commit({f"docs/{topic}.md": self._edition(topic) for topic in TOPICS[:3]})
        base = self.people.call("POST", "knowledge-bases", json={"name": "Team"})["id"]
        for kind, options in (("git", {"url": url}), ("uploads", {})):
            body = {"kind": kind, **options}
            self.sources[kind] = self.people.call("POST", f"knowledge-bases/{base}/sources", json=body)["id"]
        self._remember("uploads", {})
        for topic in TOPICS[3:]:
            self._upload(topic)
        wait_for(lambda: self.people.wait(POLL_SECONDS) or not self.behind())
        for source in self.sources.values():
            self.people.call("POST", f"sources/{source}/wiki")

    def keep_changing(self):
        """One change at a time, each until it is accepted, so that their order is known. None ends it."""
        while change := self.wanted.get():
            self.counts[change] += 1
            source = self._dice.choice(list(self.sources.values()))
            if change == "upload":
                self._upload(self._dice.choice(TOPICS[3:]))
            elif change == "wiki":
                self.people.call("POST", f"sources/{source}/wiki")
            elif change == "wiki_model":
                self.people.call("POST", f"sources/{source}/wiki/run", json={"max_calls": 3})
            else:
                topic = self._dice.choice(TOPICS[:3])
                self._commit({f"docs/{topic}.md": self._edition(topic)}, force=change == "force_push")
                self.people.call("POST", f"sources/{self.sources['git']}/sync")

    def behind(self):
        """The sources whose last change cannot be searched yet."""
        infos = {kind: self.people.get(f"sources/{source}") for kind, source in self.sources.items()}
        return [
            info
            for kind, info in infos.items()
            if (info["revision"], info["search_state"]) != (list(self.history[kind])[-1], "ready")
        ]

    def history_of(self, source_id):
        return next(self.history[kind] for kind, source in self.sources.items() if source == source_id)

    def _edition(self, topic):
        """Lines move between editions, and each names its own, so no other revision's text can pass for it."""
        edition = next(self._editions)
        lines = [
            f"The {topic} limit in zone {n} is {100 + n} items (edition {edition})."
            for n in range(self._dice.randint(4, 9))
        ]
        gap = "\n" * self._dice.randint(2, 5)
        return f"# The limit on {topic}, edition {edition}{gap}" + "\n".join(lines) + "\n"

    def _commit(self, files, force=False):
        self.repository.write(files)
        self.repository.git("add", "--all")
        self.repository.git("commit", "--quiet", "--message", "Change", *["--amend"] * force)
        self._remember("git", files, self.repository.head)

    def _upload(self, topic):
        path, text = f"{topic}.md", self._edition(topic)
        self.people.call(
            "PUT", f"sources/{self.sources['uploads']}/files", params={"path": path}, content=text
        )
        self._remember("uploads", {path: text})

    def _remember(self, kind, changed, commit=None):
        files = self._files[kind] = self._files[kind] | changed
        paths = sorted(files)
        versions = "\0".join([*paths, *(sha256(files[path]) for path in paths)])
        self.history[kind][commit or sha256(versions)] = files


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


class Askers:
    """They ask, follow up, stop and retry, and note each ending that they are shown."""

    def __init__(self, people, library, seed):
        self.enough = threading.Event()
        self.counts = Counter()
        # By turn id.
        self.numbers, self.endings = {}, {}
        self._people, self._library, self._seed = people, library, seed
        self._numbers = count(1)

    def keep_asking(self):
        last = None
        while not self.enough.is_set():
            number = next(self._numbers)
            dice = random.Random(f"{self._seed}/{number}")
            if number % TURNS_PER_CHANGE == 0:
                self._library.wanted.put(dice.choice(CHANGES))
            follows = dice.random() < 0.25 and last
            if not follows:
                model = "quotes" if dice.random() < 0.1 else "unruly"
            # Quotations would have to hold the number, too.
            question = f"Q{number}: " * (model == "unruly") + f"What is the {dice.choice(TOPICS)} limit?"
            body = {"question": question, "request_id": f"{number}"}
            if follows:
                turn = self._people.call("POST", f"conversations/{last['conversation_id']}/turns", json=body)
            else:
                turn = self._people.call("POST", "conversations", json=body | {"model": model})
            self.numbers[turn["id"]] = number
            last = self._see_through(turn["id"], number, dice)

    def _see_through(self, turn_id, number, dice):
        path = f"turns/{turn_id}"
        if number % 20 == 3:
            self._people.wait(dice.uniform(0, 1))
            self._people.call("POST", f"{path}/stop")
        turn = self._ended(path)
        if turn["status"] == "failed" and dice.random() < 0.5:
            # Refused if an earlier try at this request got through.
            self._people.call("POST", f"{path}/retry", allowed=[409])
            turn = self._ended(path)
        if number % 10 == 5:
            # Too late, so it must change nothing.
            self._people.call("POST", f"{path}/stop")
        self.endings[turn_id] = turn
        return turn

    def _ended(self, path):
        """Or as it stands after a long wait, for the audit to report."""
        delay, deadline = 0.5, time.monotonic() + PATIENCE_SECONDS
        while True:
            self._people.wait(delay)
            turn = self._people.get(path)
            if turn["status"] in TERMINAL or time.monotonic() > deadline:
                return turn
            # Ever more slowly, or the asking would crowd out the answering on a busy machine.
            delay = min(1.5 * delay, 3)
