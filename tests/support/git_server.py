"""Git's smart HTTP protocol on loopback, served by the real `git http-backend`."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class GitServer:
    """Serves the repositories below a folder. With `login` ("user:token"), only to those who send it."""

    def __init__(self, root, login=None, tls=None):
        self.root = root
        self.login = login
        self.on_request = lambda: None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.git = self
        self._scheme = "https" if tls else "http"
        self.port = self._server.server_port
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def url(self, name, login=None):
        return f"{self._scheme}://{f'{login}@' if login else ''}127.0.0.1:{self._server.server_port}/{name}"


def git_reply(root, method, target, request_headers, body):
    """The status, headers and content with which Git answers a request."""
    path, _, query = target.partition("?")
    request = {
        "GIT_PROJECT_ROOT": str(root),
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROTOCOL": request_headers.get("Git-Protocol", ""),
        "REQUEST_METHOD": method,
        "PATH_INFO": path,
        "QUERY_STRING": query,
        "CONTENT_TYPE": request_headers.get("Content-Type", ""),
        "HTTP_CONTENT_ENCODING": request_headers.get("Content-Encoding", ""),
    }
    output = subprocess.run(
        ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
    )
    head, _, content = output.stdout.partition(b"\r\n\r\n")
    headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n"))
    return (int(headers.pop("Status", "200")[:3]), headers, content)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        git = self.server.git
        git.on_request()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if (
            git.login
            and self.headers["Authorization"] != f"Basic {base64.b64encode(git.login.encode()).decode()}"
        ):
            self._reply(401, {"WWW-Authenticate": 'Basic realm="git"'}, b"")
            return
        self._reply(*git_reply(git.root, self.command, self.path, self.headers, body))

    do_POST = do_GET

    def _reply(self, status, headers, content):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
