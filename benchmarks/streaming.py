"""How long after its last token an answer's first claim shows, with a model that writes 50 tokens a second.

usage: python benchmarks/streaming.py REPOSITORY [--turns 3]

The repository is Flask. The scripted model sends four characters every 20 ms. Its markers name their lines, as the
prompt asks, except in "quick", whose markers never do, and in "bare" and "Chinese", where Quoth must choose among 160:
by words, and with the encoder. The form matters to the worker alone, so only one reader is given them all. The
baseline is when the same turn's last token was sent, before which nothing could be shown without streaming. Set
QUOTH_DATABASE_URL to an empty database to measure PostgreSQL.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from throughput import start

sys.path.insert(0, str(Path(__file__).parent.parent))

import quoth
from quoth.platform.identity.tokens import issue_api_token
from tests.support.model_server import ModelServer, Streamed, answer, completion, read
from tests.support.server import Client

QUESTION = "How long does a permanent session last?"
TARGET_MS = 300
CLAIMS = [
    "A permanent session lasts as long as the permanent session lifetime",
    *["The expiration time of the session cookie is the present time plus the session lifetime"] * 2,
]
IN_CHINESE = "永久会话的有效期由应用配置的时长决定"
FORMS = ("tool call", "prose", "list", "quick", "bare", "Chinese")


def script(model, form):
    """The reply that holds the answer, and the text with which its first claim ends."""
    marker = "[R1]" if form in ("bare", "Chinese") else "[R1:223-233]"
    first = IN_CHINESE if form == "Chinese" else CLAIMS[0]
    cited = [f"{claim} {marker}." for claim in (first, *CLAIMS[1:])]
    if form == "quick":
        listed = [{"text": f"{claim}.", "evidence": "E1"} for claim in CLAIMS]
        reply, end = completion(content=json.dumps({"claims": listed})), "}"
    else:
        model.script(read("src/flask/sessions.py", 100, 260))
        prose = {"prose": "\n\n".join(cited), "list": "- " + "\n- ".join(cited)}
        reply, end = (completion(content=prose[form]) if form in prose else answer(*cited)), "]."
    model.script(streamed := Streamed(reply, piece=4, delay=0.02))
    return streamed, end


def by_events(client, name, environment):
    with client.events() as events:
        next(events)
        turn = client.post("conversations", question=QUESTION, model=name)
        for event in events:
            if event.get("event") == "turn.claim":
                break
            assert event.get("data", {}).get("status") not in ("completed", "no_answer", "failed"), event
        shown = time.monotonic()
    assert client.finished(turn)["status"] == "completed"
    return shown


def by_v1(client, name, environment):
    body = {"model": f"quoth@{name}", "stream": True, "messages": [{"role": "user", "content": QUESTION}]}
    with client.http.stream("POST", client.http.base_url.join("/v1/chat/completions"), json=body) as response:
        return min(time.monotonic() for line in response.iter_lines() if CLAIMS[0] in line)


def by_terminal(client, name, environment):
    command = [sys.executable, "-m", "quoth", "ask", QUESTION, "--model", name]
    quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.PIPE, text=True, **quiet
    ) as ask:
        return min(time.monotonic() for line in ask.stdout if CLAIMS[0] in line)


def measure(label, reader, model, client, environment, turns, forms=FORMS[:1]):
    for form in forms:
        delays, whole = [], []
        for _ in range(turns):
            reply, end = script(model, form)
            shown = reader(client, "quick" if form == "quick" else "explore", environment)
            written = next(moment for moment, text in reply.sent if end in text)
            delays.append(1000 * (shown - written))
            whole.append(1000 * (reply.sent[-1][0] - written))
        verdict = "" if max(delays) <= TARGET_MS else f"  over {TARGET_MS} ms"
        figures = f"{statistics.median(delays):6.0f} {max(delays):6.0f} {statistics.median(whole):9.0f}"
        print(f"{label:34}{form:10}{figures}{verdict}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--turns", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, ModelServer() as model:
        with quoth.open(home) as q:
            q.add(arguments.repository, embed=False)
            for answerer in ("explore", "quick"):
                model.add_to(q, answerer, answerer=answerer)
            with q.app.database.write() as db:
                actor, token = q.actor, issue_api_token(db, q.actor.person_id, "benchmark", scope="ask")[1]
        print(f"{'Milliseconds':44}median   most  baseline")
        measure("no server, terminal", by_terminal, model, None, {"QUOTH_HOME": home}, arguments.turns)
        for setup, options in (("one process", ()), ("separate worker", ("--no-worker",))):
            with ExitStack() as stack:
                _, greeting = start(stack, home, "serve", "--port", "0", *options)
                if options:
                    start(stack, home, "worker")
                url = f"http://127.0.0.1:{greeting.rpartition(':')[2].strip()}"
                client, environment = Client(url, actor, token), {"QUOTH_URL": url, "QUOTH_TOKEN": token}
                # A new process loads its models with its first question.
                script(model, "Chinese")
                client.ask(QUESTION, model="explore")
                for name, reader in (("events", by_events), ("/v1", by_v1), ("terminal", by_terminal)):
                    forms = FORMS if options and reader is by_events else FORMS[:1]
                    measure(f"{setup}, {name}", reader, model, client, environment, arguments.turns, forms)


if __name__ == "__main__":
    main()
