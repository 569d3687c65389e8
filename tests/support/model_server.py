"""A model server on loopback that plays a script. Only the model is scripted; the HTTP is real."""

import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.support.streams import Streamed, encoded, events_of

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
_ids = count(1)


@dataclass
class Http:
    """Any response. A plain dict in a script is a reply with status 200, streamed if the request asks."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    raw: bytes = b""

    @property
    def results(self):
        """The tool results in this request, oldest first."""
        return [parsed(m["content"]) for m in self.body["messages"] if m["role"] == "tool"]

    @property
    def opening(self):
        """What came with the question: its "roots", and any "found", "uses", "others" and "map"."""
        [text] = [m["content"] for m in self.body["messages"] if '{"roots":' in (m["content"] or "")[:9]]
        return parsed(text.partition("\n\n")[0])

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    def with_ids(self, reply):
        """The reply with each [R1] as a real marker. One that no result stands behind cites nothing."""
        results = "".join(str(m["content"]) for m in self.body.get("messages", ()) if m["role"] == "tool")
        ids = dict(enumerate(dict.fromkeys(re.findall(r'"evidence":"(E\d+)"', results)), 1))
        return re.sub(r"\[R(\d+)(?=[]:])", lambda marker: f"[{ids.get(int(marker[1]), 'E999')}", reply)


def parsed(result):
    """A result as the model gets it, which is JSON except for its runs of numbered lines."""
    return json.loads(re.sub(r"\n((?:\d.*\n)+)", lambda lines: json.dumps(lines[1][:-1]), result))


def call(name, /, **arguments):
    function = {"name": f"knowledge_{name}", "arguments": json.dumps(arguments)}
    return {"id": f"call_{next(_ids)}", "type": "function", "function": function}


def completion(*calls, content=None, finish=None, usage=USAGE, **message_fields):
    message = {"role": "assistant", "content": content, **message_fields}
    if calls:
        message["tool_calls"] = list(calls)
    choice = {"index": 0, "message": message, "finish_reason": finish or ("tool_calls" if calls else "stop")}
    identity = {"id": f"reply-{next(_ids)}", "object": "chat.completion", "created": 1, "model": "scripted"}
    return {**identity, "choices": [choice], "usage": usage}


def read(path, start_line=1, end_line=1000, root="r1"):
    return completion(call("read", root=root, path=path, start_line=start_line, end_line=end_line))


def answer(*claims, **arguments):
    return completion(call("answer", claims=list(claims), **arguments))


class ModelServer:
    """Each step of a script is a reply, or a function from the request to a reply.

    A script cannot know which ids the first request will use up. So it writes [R1] or [R1:3-4] for the first
    evidence that its own calls returned, and the real id is sent in its place.
    """

    def __init__(self, port=0):
        self.requests = []
        self.errors = []
        self.fallback = None
        self.closing = threading.Event()
        self.stalled = threading.Event()
        self._script = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def script(self, *steps):
        self._script.extend(steps)

    def add_to(self, q, name="scripted", **entry):
        defaults = {"profile": "openai", "model_id": "scripted", "base_url": self.url}
        return q.add_model(name, **(defaults | entry))

    def stall(self, request):
        """A step that never replies. `stalled` is set when it is reached."""
        self.stalled.set()
        self.closing.wait()
        return Http(503, {})

    def reply_to(self, request):
        with self._lock:
            self.requests.append(request)
            step = self._script.pop(0) if self._script else self.fallback
        try:
            assert step is not None, "the script has run out"
            reply = step(request) if callable(step) else step
        except Exception as error:
            self.errors.append(repr(error))
            reply = Http(400, {})
        return reply if isinstance(reply, Http | Streamed) else Streamed(reply, piece=None)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # A client may be killed at any moment.
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(raw)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path, headers, body, raw)
        reply = self.server.model.reply_to(request)
        if isinstance(reply, Streamed):
            whole = json.loads(request.with_ids(json.dumps(reply.reply)))
            with_usage = body.get("stream_options", {}).get("include_usage", False)
            if events := body.get("stream") and events_of(whole, reply.piece, with_usage):
                self._stream(reply, reply.edit(events) if reply.edit else events)
                return
            reply = Http(200, reply.reply)
        data = (
            reply.body if isinstance(reply.body, bytes) else request.with_ids(json.dumps(reply.body)).encode()
        )
        with suppress(OSError):
            self.send_response(reply.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(data),
                **reply.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def _stream(self, plan, events):
        closing = self.server.model.closing
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        said = ""

        def has_reached(point, sent):
            return point in said if isinstance(point, str) else point == sent

        for sent, (event, piece) in enumerate(events):
            if has_reached(plan.pause_after, sent) and not plan.paused.is_set():
                plan.paused.set()
                while not (plan.resume.wait(0.02) or closing.is_set()):
                    pass
            if has_reached(plan.cut_after, sent) or (plan.delay and closing.wait(plan.delay)):
                self.close_connection = True
                return
            data = event if isinstance(event, bytes) else encoded(event)
            size = plan.chunk_bytes or len(data)
            said += piece
            plan.sent.append((time.monotonic(), said))
            for chunk in (data[at : at + size] for at in range(0, len(data), size)):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
        self.wfile.write(b"0\r\n\r\n")

    def log_message(self, *_):
        pass
