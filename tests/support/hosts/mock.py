"""What the mocks share: serving, paging, faults, Git, OAuth and webhooks."""

import base64
import hashlib
import json
import re
import secrets
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urljoin, urlsplit

import httpx2

from tests.support.git_server import git_reply
from tests.support.hosts.contents import Contents


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes
    user: str | None = None
    # Those of the reply, for a handler to add to.
    reply_headers: dict = field(default_factory=dict)


class Refusal(Exception):
    def __init__(self, status, message="", headers=None):
        self.status, self.message, self.headers = status, message, headers or {}


def route(template, *parameters, method="GET", status=200):
    """Serve a path such as /orgs/{org}, which takes only these parameters."""

    def mark(handler):
        pattern = re.compile(re.sub(r"\{\w+\}", "([^/]+)", template))
        handler.routes = [
            *getattr(handler, "routes", ()),
            (method, pattern, template, set(parameters), status),
        ]
        return handler

    return mark


def stamp(time):
    return f"{time:%Y-%m-%dT%H:%M:%SZ}"


def is_since(time, text):
    return text is None or time.replace(microsecond=0) >= datetime.fromisoformat(text)


class Served:
    """A server with routes and an OAuth sign-in. A subclass has `serve(request, target)` and `token_for(user)`.

    Use it in a `with`, which fails at its end if a request had an unknown route or parameter.
    """

    kind = authorise_path = None

    def __init__(self, tls=None):
        self.errors = []
        self._oauth_apps = {}
        self._codes = {}
        members = (getattr(type(self), name) for name in dir(type(self)))
        routes = [(*each, member) for member in members for each in getattr(member, "routes", ())]
        self._routes = sorted(routes, key=lambda each: each[2].count("{"))
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.port = self._server.server_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.errors, self.errors

    def add_oauth_app(self, redirect_uri):
        """Returns its client id and secret."""
        client_id, secret = secrets.token_hex(8), secrets.token_hex(20)
        self._oauth_apps[client_id] = (secret, redirect_uri)
        return client_id, secret

    def authorise(self, url, user):
        """Sign in and agree. Returns where the browser is sent back to."""
        assert url.startswith(urljoin(self.url, self.authorise_path) + "?")
        asked = dict(parse_qsl(urlsplit(url).query))
        assert asked["redirect_uri"] == self._oauth_apps[asked["client_id"]][1]
        assert asked["code_challenge_method"] == "S256"
        code = secrets.token_hex(10)
        self._codes[code] = (user, asked["client_id"], asked["code_challenge"])
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"

    def dispatch(self, request):
        for method, pattern, template, parameters, status, handler in self._routes:
            if method == request.method and (match := pattern.fullmatch(request.path)):
                if unknown := request.query.keys() - parameters:
                    self.errors.append(f"{template} does not take {unknown}")
                    raise Refusal(400)
                return template, status, handler(self, request, *map(unquote, match.groups()))
        self.errors.append(f"no route for {request.method} {request.path}")
        raise Refusal(404)

    def redeem_code(self, form):
        user, client_id, challenge = self._codes.pop(form["code"], (None, None, None))
        digest = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest())
        given = (form["client_secret"], form["redirect_uri"])
        if (form["client_id"], digest.decode().rstrip("=")) != (
            client_id,
            challenge,
        ) or given != self._oauth_apps[client_id]:
            return 200 if self.kind == "github" else 400, {"error": "invalid_grant"}
        return 200, {"access_token": self.token_for(user), "token_type": "bearer"}


class Mock(Served, Contents):
    """A Git host."""

    api_root = token_path = None

    def __init__(self, tls=None):
        self._temporary = tempfile.TemporaryDirectory()
        Served.__init__(self, tls)
        Contents.__init__(self, self._temporary.name)
        self.page_size = 100
        self.needs_sign_in = False
        # As a proxy might, so that every request is served as anonymous.
        self.drops_credentials = False
        # Called with each Request to the API. It may raise a Refusal.
        self.on_request = lambda request: None
        # From this page on, listings are empty.
        self.cut_at_page = None
        # For each request to the API: its path and the reply's status.
        self.requests = []
        self.fetches = 0
        self._throttles = []
        self._webhooks = []

    def __exit__(self, *_):
        with self._temporary:
            super().__exit__()

    def token_for(self, user):
        return self.token(user)

    def throttle(self, seconds, times=1):
        """Ask the next requests to come back later."""
        self._throttles += [seconds] * times

    def fail(self, status):
        """Answer every request to the API with this status, or with None as usual again."""

        def refuse(request):
            if status is not None:
                raise Refusal(status)

        self.on_request = refuse

    def add_webhook(self, organisation, url, secret):
        """Each change is then delivered before its helper returns."""
        self._webhooks.append((organisation, url, secret))

    def announce(self, about, organisation, repository=None, thread=None):
        for hooked, url, secret in self._webhooks:
            if hooked == organisation:
                headers, body = self.delivery(secret, about, repository, thread)
                httpx2.post(url, headers=headers, content=body, trust_env=False, verify=False, timeout=60)

    def paged(self, request, items):
        """One page of the items, and the links to others."""
        size = min(int(request.query.get("per_page", 20)), self.page_size)
        page, last = int(request.query.get("page", 1)), max(1, -(-len(items) // size))
        if self.cut_at_page is not None and page >= self.cut_at_page:
            return []
        links = {"next": page + 1, "last": last} if page < last else {}
        request.reply_headers["Link"] = ", ".join(
            f'<{self.url}{self.api_root}{request.path}?{urlencode(request.query | {"page": number})}>; rel="{name}"'
            for name, number in links.items()
        )
        return items[(page - 1) * size : page * size]

    def serve(self, request, target):
        if request.path.startswith(self.api_root):
            request.path = request.path.removeprefix(self.api_root)
            status, headers, content = self._serve_api(request)
            self.requests.append((request.path, status))
            return status, {"Content-Type": "application/json", **headers}, content
        if request.path == self.token_path:
            status, reply = self.redeem_code(dict(parse_qsl(request.body.decode())))
            return status, {"Content-Type": "application/json"}, json.dumps(reply).encode()
        return self._serve_git(request, target)

    def _serve_api(self, request):
        try:
            self.on_request(request)
            if self._throttles:
                raise self.throttling(self._throttles.pop(0))
            token = None if self.drops_credentials else request.headers.get("Authorization")
            request.user = token and self.user_of(token.removeprefix("Bearer "))
            if self.needs_sign_in and not request.user:
                raise Refusal(401, "Must authenticate")
            template, status, reply = self.dispatch(request)
        except Refusal as refusal:
            return refusal.status, refusal.headers, json.dumps({"message": refusal.message}).encode()
        content = json.dumps(reply).encode()
        # A real page that is not full has none after it, but these smaller ones do.
        links = request.reply_headers.get("Link", "") if self.page_size < 100 else ""
        etag = request.reply_headers["ETag"] = f'W/"{hashlib.sha256(content + links.encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == etag:
            return 304, {"ETag": etag} | self.allowance(), b""
        self.answered(request, template, status, reply)
        return status, request.reply_headers, content

    def user_of(self, token):
        if token not in self.tokens:
            raise Refusal(401, "Bad credentials")
        return self.tokens[token]

    def allowance(self):
        """The headers that tell how many requests are left."""
        return {}

    def answered(self, request, template, status, reply):
        """Told of each reply that has content."""

    def _serve_git(self, request, target):
        name, _, rest = target.removeprefix("/").partition(".git/")
        login = base64.b64decode(request.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        user = self.tokens.get(login.partition(":")[2])
        repository = self.repositories.get(name)
        if repository is None or not self.may_read(user, repository):
            return 404 if user else 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        self.fetches += request.method == "GET"
        return git_reply(
            self.folder, request.method, f"/{repository.id}/{rest}", request.headers, request.body
        )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, path, dict(parse_qsl(query)), self.headers, body)
        status, headers, content = self.server.mock.serve(request, self.path)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_GET

    def handle(self):
        # A client may be stopped at any moment.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass
