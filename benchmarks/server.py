"""What the server adds to a model's time, how fairly it queues, and what it holds when idle.

usage: python benchmarks/server.py REPOSITORY [--turns 100] [--call-seconds 3]

Each turn is three calls to a scripted model: a search, a read and the answer. The baseline, in the same
run, is the same three calls sent straight to that model. Times run from the question's request to the
event that says it is answered.
"""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager

import psutil
from sqlalchemy import func, select

import quoth
from quoth.knowledge.sources import management
from quoth.knowledge.sources.origins import find_origin
from quoth.platform.access import tenancy
from quoth.platform.access.switch import set_switch
from quoth.platform.identity.tokens import issue_api_token
from quoth.platform.store.tables.conversations import Attempt
from quoth.platform.store.tables.metering import ModelCall
from quoth.platform.store.tables.notices import Event
from quoth.platform.store.tables.tenancy import Person, Workspace

QUESTION = "How long does a permanent session last?"
CALLS = 3
BACKLOG = 1000
SLOTS = 4


async def read_message(reader):
    head = await reader.readuntil(b"\r\n\r\n")
    length = head.lower().partition(b"content-length:")[2].partition(b"\r\n")[0]
    return head, await reader.readexactly(int(length or 0))


async def send(port, method, path, token="", body=None):
    """Bare HTTP, because a client library's own work would take its share of the cores being measured."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    data = json.dumps(body).encode() if body else b""
    headers = f"Host: localhost\r\nAuthorization: Bearer {token}\r\nContent-Type: application/json"
    writer.write(
        f"{method} {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {len(data)}\r\n\r\n".encode() + data
    )
    return reader, writer


async def post(port, path, token, body):
    reader, writer = await send(port, "POST", path, token, body)
    head, reply = await read_message(reader)
    writer.close()
    assert head.split()[1] in (b"200", b"201"), reply
    return json.loads(reply)


class Model:
    def __init__(self, seconds):
        self.seconds = seconds
        self.open = asyncio.Event()
        self.open.set()

    async def serve(self, reader, writer):
        try:
            while True:
                messages = json.loads((await read_message(reader))[1])["messages"]
                results = sum(message["role"] == "tool" for message in messages)
                await self.open.wait()
                await asyncio.sleep(self.seconds)
                reply = json.dumps(self.reply(results)).encode()
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))
        except (asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            writer.close()

    @staticmethod
    def reply(step):
        name, arguments = [
            ("search", {"query": "PERMANENT_SESSION_LIFETIME", "mode": "exact"}),
            ("read", {"file": "f1", "start_line": 1, "end_line": 60}),
            ("answer", {"claims": ["It lasts 31 days [E1]."]}),
        ][step]
        function = {"name": f"knowledge_{name}", "arguments": json.dumps(arguments)}
        message = {
            "role": "assistant",
            "tool_calls": [{"id": f"c{step}", "type": "function", "function": function}],
        }
        choice = {"index": 0, "finish_reason": "tool_calls", "message": message}
        return {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


class Asker:
    """A person with their event stream open, as in a browser."""

    def __init__(self, workspace_id, person_id, token):
        self.id = person_id
        self.path, self.token = f"/api/v1/workspaces/{workspace_id}", token

    async def listen(self, port):
        self.port, self.ended = port, defaultdict(asyncio.Future)
        reader, self.stream = await send(port, "GET", f"{self.path}/events", self.token)
        await reader.readuntil(b"ready")
        self.listener = asyncio.create_task(self.follow(reader))

    async def follow(self, reader):
        async for line in reader:
            event = json.loads(line[5:]) if line.startswith(b"data:") else {}
            if event.get("status") in ("completed", "no_answer", "failed"):
                self.ended[event["turn_id"]].set_result(event["status"])

    async def submit(self):
        return (await post(self.port, f"{self.path}/conversations", self.token, {"question": QUESTION}))["id"]

    async def ask(self):
        assert await self.ended[await self.submit()] == "completed"


def add_people(q, workspace_id, count):
    with q.app.database.write() as db:
        workspace, askers = db.get_one(Workspace, workspace_id), []
        for number in range(count):
            db.add(person := Person(name=f"Person {number}"))
            db.flush()
            actor = tenancy.join_workspace(db, person.id, workspace)
            askers.append(Asker(workspace_id, person.id, issue_api_token(db, person.id, "benchmark")[1]))
    return askers, actor


def second_organisation(q, repository):
    with q.app.database.write() as db:
        workspace = tenancy.create_organisation(db, "Second", "Second")
        set_switch(db, workspace.organisation_id, None, enabled=True)
    [asker], actor = add_people(q, workspace.id, 1)
    origin = find_origin(repository, q.app.home)
    with q.app.database.write() as db:
        management.add(db, q.app.vault, q.app.storage, actor, "Team", origin, management.Options(embed=False))
    q.app.runner.run_due(["sync", "index", "tidy"])
    return asker


@contextmanager
def serving(home, **settings):
    environment = (
        os.environ | {"QUOTH_HOME": home} | {f"QUOTH_{k.upper()}": str(v) for k, v in settings.items()}
    )
    with tempfile.TemporaryFile() as log:
        command = [sys.executable, "-m", "quoth", "serve", "--port", "0"]
        server = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True)
        try:
            yield int(server.stdout.readline().rpartition(":")[2]), psutil.Process(server.pid)
        finally:
            server.terminate()
            server.wait()
        log.seek(0)
        said = log.read()
        assert b"locked" not in said and b"database_unavailable" not in said


async def timed(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


def p95(values):
    return sorted(values)[round(0.95 * len(values)) - 1]


def megabytes(process):
    return sum(each.memory_info().rss for each in (process, *process.children(recursive=True))) / 2**20


async def overhead(home, askers, model_port):
    async def direct():
        for _ in range(CALLS):
            await post(
                model_port, "/v1/chat/completions", "", {"messages": [{"role": "user", "content": ""}]}
            )

    with serving(home) as (port, process):
        for asker in askers:
            await asker.listen(port)
        await askers[0].ask()
        alone, baseline = [await timed(askers[0].ask()) for _ in range(3)], await timed(direct())
        print(
            f"one turn: {1000 * (statistics.median(alone) - baseline):.0f} ms over the model's {baseline:.2f} s"
        )
        baseline = p95(await asyncio.gather(*(timed(direct()) for _ in askers)))
        cpu = sum(process.cpu_times()[:2])
        together = p95(await asyncio.gather(*(timed(asker.ask()) for asker in askers)))
        cpu = (sum(process.cpu_times()[:2]) - cpu) / len(askers)
        print(
            f"{len(askers)} at once: p95 {together:.2f} s, {together / baseline - 1:.1%} over the model's {baseline:.2f} s"
        )
        print(f"server CPU: {1000 * cpu:.0f} ms a turn")
        for asker in askers:
            asker.stream.close()
        await asyncio.sleep(2)
        print(f"idle afterwards: {megabytes(process):.0f} MB")


async def fairness(q, askers, other, model):
    model.seconds = 0.1
    model.open.clear()
    limits = {
        "running_turns": SLOTS,
        "queued_turns_per_person": 2 * BACKLOG,
        "turns_per_person_minute": 2 * BACKLOG,
    }
    with serving(str(q.app.home), **limits, turns_per_organisation_minute=2 * BACKLOG) as (port, _):
        for asker in (askers[0], other):
            await asker.listen(port)
        for _ in range(BACKLOG + SLOTS):
            await askers[0].submit()
        turn = await other.submit()
        model.open.set()
        await other.ended[turn]
        for asker in (askers[0], other):
            asker.stream.close()
    with q.app.database.read() as db:
        events = db.scalars(select(Event.data).filter_by(type="turn.updated").order_by(Event.id)).all()
    since = [
        event
        for event in events[[event["turn_id"] for event in events].index(turn) :]
        if event["status"] == "preparing"
    ]
    place = [event["turn_id"] for event in since].index(turn) + 1
    print(f"behind {BACKLOG} queued turns of one organisation, another's was number {place} to start")


async def main(repository, turns, call_seconds):
    model = Model(call_seconds)
    listener = await asyncio.start_server(model.serve, "127.0.0.1", 0, backlog=1024)
    model_port = listener.sockets[0].getsockname()[1]
    with tempfile.TemporaryDirectory() as home, quoth.open(home) as q:
        q.add(repository, kb="Team", embed=False)
        q.add_model(
            "scripted", profile="openai", model_id="scripted", base_url=f"http://127.0.0.1:{model_port}/v1"
        )
        askers, _ = add_people(q, q.actor.workspace_id, turns)
        await overhead(home, askers, model_port)
        with q.app.database.read() as db:
            completed = db.scalar(select(func.count()).where(Attempt.status == "completed"))
            settled = db.scalar(select(func.count()).where(ModelCall.state == "settled"))
        assert (completed, settled) == (turns + 4, CALLS * (turns + 4)), (completed, settled)
        print(f"{completed} turns completed and {settled} calls settled: none lost, none doubled")
        await fairness(q, askers, second_organisation(q, repository), model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--call-seconds", type=float, default=3)
    asyncio.run(main(**vars(parser.parse_args())))
