"""A real `quoth serve`, killed in the middle of everything at once."""

import socket
import threading
from contextlib import contextmanager, suppress
from io import BytesIO

import docx
import psutil
from sqlalchemy import func, select

from quoth.answers.upkeep import UPKEEP
from quoth.knowledge.connectors import allowances
from quoth.knowledge.sources import work
from quoth.platform.identity.tokens import issue_api_token
from quoth.platform.jobs import queue
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.sources import Upload
from tests.support.git_server import GitServer
from tests.support.model_server import answer, read
from tests.support.server import Client, wait_for


@contextmanager
def killed_at_the_end(cli, q, logs):
    with q.app.database.write() as db:
        _, token = issue_api_token(db, q.actor.person_id, "test")
    process = cli.start("serve", "--port", "0")
    server = psutil.Process(process.pid)
    try:
        client = Client(
            process.stdout.readline().split()[-1].replace("localhost", "127.0.0.1"), q.actor, token
        )
        with client.http:
            yield client, server
    finally:
        children = server.children(recursive=True)
        process.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        logs.append(process.communicate()[1])


def word_file(text):
    document, file = docx.Document(), BytesIO()
    document.add_paragraph(text)
    document.save(file)
    return file.getvalue()


def test_after_kill_9_each_job_is_finished_or_failed_by_name(q, cli, model, repo, monkeypatch):
    monkeypatch.setenv("QUOTH_JOB_LEASE_SECONDS", "3")
    model.add_to(q)
    model.script(read("a.txt"), model.stall)
    fetching, release, logs = threading.Semaphore(0), threading.Event(), []
    with GitServer(repo.path.parent) as git:
        with q.app.database.write() as db:
            allowances.allow(db, "host", f"127.0.0.1:{git.port}")
        with killed_at_the_end(cli, q, logs) as (owner, server):
            base = owner.knowledge_base()
            notes, kept, redone = (
                owner.source(base, {"a.txt": "The code is quokka.\n"}),
                owner.source(base),
                owner.source(base),
            )
            pushed = owner.source(base, kind="git", url=git.url("shop"))

            running = owner.post(
                "conversations", question="What is the quokka code?", scope={"sources": [notes]}
            )
            waiting = owner.post(f"conversations/{running['conversation_id']}/turns", question="Sure?")
            assert model.stalled.wait(120)

            git.on_request = lambda: (fetching.release(), release.wait(120))
            mirror = owner.post(
                f"knowledge-bases/{base}/sources", kind="git", url=git.url("shop"), name="mirror"
            )["id"]
            with q.app.database.write() as db:
                queue.enqueue(db, work.refresh(pushed))
            assert fetching.acquire(timeout=120)
            assert fetching.acquire(timeout=120)

            half = socket.create_connection(("127.0.0.1", owner.http.base_url.port))
            head = f"PUT /api/v1{owner.url(f'sources/{kept}/files')}?path=half.txt HTTP/1.1\r\nHost: localhost\r\n"
            half.sendall(
                f"{head}Authorization: Bearer {owner.token}\r\nContent-Length: 99\r\n\r\nHalf".encode()
            )
            wait_for(lambda: list((q.app.home / "incoming").iterdir()))

            # Each parser is frozen as it starts, so the kill is sure to find both documents unread.
            for source, text in ((kept, "Kept wombat."), (redone, "Old numbat.")):
                others = set(server.children())
                owner.call("PUT", f"sources/{source}/files?path=report.docx", content=word_file(text))
                for parser in wait_for(lambda others=others: set(server.children()) - others):
                    wait_for(lambda parser=parser: parser.cmdline() != server.cmdline())
                    parser.suspend()
                assert owner.get(f"sources/{source}")["files"] == 0
        half.close()
        release.set()
        model.script(answer("Sure."), read("a.txt"), answer("Quokka. [R1]"))

        with killed_at_the_end(cli, q, logs) as (owner, _):
            owner.delete(f"sources/{redone}/files", path="report.docx")
            owner.upload(redone, {"report.docx": word_file("New bilby.")})

            assert owner.finished(running)["error"]["code"] == "interrupted"
            assert (owner.finished(running)["text"], owner.finished(waiting)["text"]) == ("", "Sure.")
            assert len(model.requests) == 3
            assert owner.settled(mirror)["revision"] == repo.head
            assert (owner.settled(kept)["files"], owner.settled(pushed)["files"]) == (1, 2)
            found = [owner.found(word) for word in ("wombat", "bilby", "numbat", "Half")]
            assert found == [["report.docx"], ["report.docx"], [], []]

            with q.app.database.write() as db:
                queue.enqueue(db, UPKEEP)
                assert db.scalar(select(func.count()).select_from(Upload)) == 3
                assert db.execute(select(Job.kind, Job.error_code).filter_by(state="failed")).all() == [
                    ("refresh", "worker_lost")
                ]
            assert "stopped" in wait_for(lambda: owner.get(f"sources/{pushed}")["settings"]["error"])
            assert len(owner.get(f"conversations/{running['conversation_id']}/turns")) == 2
    assert not any(word in "".join(logs) for word in ("quokka", "report", "Traceback", owner.token))
