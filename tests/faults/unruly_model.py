"""A model that stalls, errs and talks nonsense, and keeps its own bill."""

import json
import random
import re
import threading
from collections import Counter
from itertools import cycle

from tests.support.model_server import Http, Streamed, answer, call, completion, read

TIMEOUT_SECONDS = 3
MISBEHAVES = 0.15

_BROKEN_CALL = {"id": "c", "type": "function", "function": {"name": "knowledge_read", "arguments": '{"fi'}}
_ERRORS = (
    Http(500, {"error": {"message": "Oops."}}),
    Http(200, b'{"choices": [', {"Content-Length": 1000, "Connection": "close"}),
    Http(429, {"error": {"message": "Slow down."}}, {"Retry-After": 0}),
    Http(502, b"<html>Bad gateway</html>"),
    Http(400, {"error": {"message": "No."}}),
    Streamed(read("README.md"), cut_after=4),
)
_NONSENSE = (
    lambda: answer("It is all made up [E99]."),
    lambda: Http(200, b"\xff\x00 not JSON"),
    lambda: completion(call("teleport", to="the moon")),
    lambda: completion(_BROKEN_CALL),
    lambda: completion(content="Colourless green ideas \x00 sleep \ud800 furiously."),
    lambda: read("no/such\x00file.md", 9, 2),
    lambda: answer("Nothing\x00 is \ud800 cited [E1]."),
    lambda: completion(content="Free!", usage={"prompt_tokens": -5, "completion_tokens": "many"}),
    lambda: {"choices": []},
    lambda: completion(content="And so on, and", finish="length"),
)


class UnrulyModel:
    """The `fallback` of a ModelServer."""

    def __init__(self, server, seed):
        self.counts = Counter()
        # By idempotency key: the usage of each reply that was sent for it, or None for one without any.
        self.bill = {}
        # By the same key: the bytes of the request and of its reply, which no honest estimate exceeds.
        self.sizes = {}
        self._server, self._seed = server, seed
        self._asked = Counter()
        self._lock = threading.Lock()
        # Dealt in turn, so that even a short run meets each.
        self._troubles = cycle(["nonsense", "error", "stall", "nonsense", "error", "nonsense", "error"])
        self._errors, self._nonsense = cycle(_ERRORS), cycle(_NONSENSE)

    def __call__(self, request):
        number = max(map(int, re.findall(r"\bQ(\d+):", request.text)), default=0)
        with self._lock:
            self._asked[number] += 1
            dice = random.Random(f"{self._seed}/{number}/{self._asked[number]}")
            trouble = next(self._troubles) if dice.random() < MISBEHAVES else None
            self.counts[trouble or "sound"] += 1
            if trouble == "error":
                reply = next(self._errors)
            elif trouble == "nonsense":
                reply = next(self._nonsense)()
            else:
                reply = _explore(request, number, dice) if "tools" in request.body else _write_page()
                reply["usage"] = {
                    "prompt_tokens": dice.randint(50, 900),
                    "completion_tokens": dice.randint(1, 90),
                }
            usage = reply.get("usage") if isinstance(reply, dict) else None
            self.bill.setdefault(request.headers["idempotency-key"], []).append(usage)
            self.sizes[request.headers["idempotency-key"]] = len(json.dumps(request.body)), len(repr(reply))
        self._server.closing.wait(TIMEOUT_SECONDS + 1 if trouble == "stall" else dice.uniform(0, 0.3))
        return reply


def _explore(request, number, dice):
    """Search one root, read a match, and repeat its first edition."""
    results = request.results
    if found := next((result for result in results if "evidence" in result), None):
        edition = re.search(r"edition \d+", found["text"])
        return answer(
            f"Asked as number {number}, it is {edition[0] if edition else 'so'} [{found['evidence']}]."
        )
    if matches := [match for result in results for match in result.get("hits", ())]:
        match = dice.choice(matches)
        line = int(dice.choice(match["passages"])["text"].partition(":")[0])
        return completion(
            call("read", file=match["file"], start_line=line, end_line=line + dice.randint(0, 3))
        )
    roots = [root["root"] for root in request.opening["roots"]]
    # After a search that failed, the first root, which is a source.
    root = roots[0] if results else dice.choice(roots)
    return completion(call("search", query="limit", mode="exact", roots=[root]))


def _write_page():
    page = {
        "kind": "topic",
        "title": "Limits",
        "paragraphs": [{"text": "Each has a limit.", "chunks": ["c1"]}],
    }
    return completion(content=json.dumps({"pages": [page]}))
