"""A model provider on loopback whose replies are written by whoever takes the seat.

The seat sees only the requests. It posts a reply to /seat and gets the next request back; an empty post
fetches the one that is waiting. A reply is prose, or one line for each tool call: CALL name {"json": "arguments"}.
With `FolderRelay`, requests and replies are files instead, and many may wait at once.
"""

import json
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

FINISHED = "There are no more requests.\n"


class Relay:
    def __init__(self, port):
        # The size in bytes of each request so far.
        self.sizes = []
        self._requests = queue.Queue()
        self._replies = queue.Queue()
        self._waiting = None
        self._seen = []
        self._tools = None
        self._ids = count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.daemon_threads = False
        self._server.relay = self
        self.port = port
        self.url = f"http://127.0.0.1:{port}/v1"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._requests.put(FINISHED)
        self._server.shutdown()
        self._server.server_close()

    def complete(self, data):
        """Show a Chat Completions request to the seat, and wait for the reply."""
        self.sizes.append(len(data))
        message = self._reply_to(json.loads(data))
        finish = "tool_calls" if "tool_calls" in message else "stop"
        return {
            "id": f"reply-{next(self._ids)}",
            "object": "chat.completion",
            "created": 1,
            "model": "relay",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": {"prompt_tokens": len(data) // 4, "completion_tokens": len(json.dumps(message)) // 4},
        }

    def _reply_to(self, request):
        self._requests.put(self._describe(request))
        return self._replies.get()

    def exchange(self, reply):
        """Pass on the seat's reply, if it gave one, and return the request that waits now."""
        if reply.strip() and self._waiting not in (None, FINISHED):
            self._replies.put(self._message(reply))
            self._waiting = None
        if self._waiting is None:
            self._waiting = self._requests.get()
        return self._waiting

    def _message(self, reply):
        calls = []
        for line in reply.splitlines():
            if line.startswith("CALL "):
                name, _, arguments = line.removeprefix("CALL ").partition(" ")
                function = {"name": name, "arguments": arguments or "{}"}
                calls.append({"id": f"call_{next(self._ids)}", "type": "function", "function": function})
        if calls:
            return {"role": "assistant", "content": None, "tool_calls": calls}
        return {"role": "assistant", "content": reply.strip()}

    def _describe(self, request):
        """The request as text, without the part that repeats the one before."""
        messages = request["messages"]
        known = 0
        while known < min(len(messages), len(self._seen)) and messages[known] == self._seen[known]:
            known += 1
        parts = ["=== SAME CONVERSATION ===" if known > 1 else "=== NEW CONVERSATION ==="]
        if known == 1:
            parts.append("(The system message is as before.)")
        if request.get("tools") != self._tools:
            tools = (json.dumps(tool["function"], ensure_ascii=False) for tool in request.get("tools", ()))
            parts += ["--- tools ---", *tools]
        if request.get("tool_choice") == "required":
            parts.append("(This reply must be tool calls.)")
        for message in messages[known:]:
            if message["role"] != "assistant":
                parts += [f"--- {message['role']} ---", message["content"]]
        self._seen, self._tools = messages, request.get("tools")
        return "\n".join(parts) + "\n"


class FolderRelay(Relay):
    """Writes each request to N.request.txt, and waits for N.reply.txt. What repeats is written only once."""

    def __init__(self, port, folder):
        super().__init__(port)
        folder.mkdir(parents=True)
        self.reply_sizes = []
        self._folder = folder
        self._lock = threading.Lock()
        self._numbers = count(1)
        self._instructions = {}
        # By a conversation's first two messages: the number and the messages of its last request.
        self._last = {}

    def close(self):
        (self._folder / "FINISHED").write_text(FINISHED)
        super().close()

    def _reply_to(self, request):
        with self._lock:
            number = f"{next(self._numbers):03}"
            draft = self._folder / "draft"
            draft.write_text(self._as_text(number, request), "utf-8")
            draft.rename(self._folder / f"{number}.request.txt")
        file, reply = self._folder / f"{number}.reply.txt", ""
        # Until it has stopped growing.
        while (now := file.read_text("utf-8") if file.exists() else "") != reply or not reply:
            reply = now
            time.sleep(1)
        self.reply_sizes.append(len(reply.encode()))
        return self._message(reply)

    def _as_text(self, number, request):
        messages = request["messages"]
        fixed = [messages[0]["content"]]
        if tools := request.get("tools"):
            fixed += ["--- tools ---", *(json.dumps(tool["function"]) for tool in tools)]
        if form := request.get("response_format"):
            fixed += ["--- reply with JSON alone, in this form ---", json.dumps(form)]
        name = self._instructions.setdefault("\n".join(fixed), f"system-{len(self._instructions) + 1}.txt")
        (self._folder / name).write_text("\n".join(fixed) + "\n", "utf-8")

        conversation = json.dumps(messages[:2])
        earlier, known = self._last.get(conversation, (None, messages[:1]))
        self._last[conversation] = number, messages
        parts = [
            f"Continues request {earlier}." if earlier else f"New conversation. Its system message: {name}"
        ]
        for position, message in enumerate(messages):
            if message["role"] != "assistant" and [message] != known[position : position + 1]:
                parts += [f"--- {message['role']} ---", message["content"]]
        return "\n".join(parts) + "\n"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path == "/seat":
            kind, body = "text/plain; charset=utf-8", self.server.relay.exchange(data.decode())
        else:
            kind, body = "application/json", json.dumps(self.server.relay.complete(data))
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass
