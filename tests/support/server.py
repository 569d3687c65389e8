"""The real server in a thread, and people who use it over HTTP."""

import json
import threading
import time
from contextlib import contextmanager
from itertools import count

import httpx2

from quoth.platform import links
from quoth.platform.access import tenancy
from quoth.platform.access.switch import set_switch
from quoth.platform.identity.accounts import start_session
from quoth.platform.identity.secrets import derived
from quoth.platform.identity.tokens import issue_api_token
from quoth.platform.store.tables.tenancy import OrganisationMember, Person, Workspace

TERMINAL = ("completed", "no_answer", "failed", "canceled")
PASSWORD = "correct horse battery"
_numbers = count(1)


def secret_of(link):
    return link.strip().partition("#")[2]


def wait_for(condition, seconds=120):
    """Poll until `condition()` is true, and return it. The limit only keeps a broken run from hanging."""
    started = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - started
        assert waited < seconds, "waited in vain"
        # Ever less often, so that asking does not slow down what is awaited.
        time.sleep(min(0.02 + waited / 4, 0.2))
    return result


class Client:
    """One person. A path that starts with / is under /api/v1; any other is under their workspace."""

    def __init__(self, url, actor, token):
        self.actor = actor
        self.id = actor.person_id
        self.token = token
        self.organisation = f"/organisations/{actor.organisation_id}"
        headers = {"Authorization": f"Bearer {token}"}
        self.http = httpx2.Client(
            base_url=f"{url}/api/v1", headers=headers, trust_env=False, timeout=120, verify=False
        )

    def url(self, path):
        return path if path.startswith("/") else f"/workspaces/{self.actor.workspace_id}/{path}".rstrip("/")

    def request(self, method, path, json=None, **options):
        return self.http.request(method, self.url(path), json=json, **options)

    def call(self, method, path, json=None, **options):
        response = self.request(method, path, json, **options)
        assert response.is_success, f"{method} {path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def refusal(self, method, path, json=None, **options):
        """The status and code of a request that must fail."""
        response = self.request(method, path, json, **options)
        assert not response.is_success, response.text
        return response.status_code, response.json()["error"]["code"]

    def get(self, path, /, **params):
        return self.call("GET", path, params=params)

    def post(self, path, /, **body):
        return self.call("POST", path, body)

    def put(self, path, **body):
        return self.call("PUT", path, body)

    def patch(self, path, **body):
        return self.call("PATCH", path, body)

    def delete(self, path, /, **params):
        return self.call("DELETE", path, params=params)

    def knowledge_base(self, **options):
        return self.post("knowledge-bases", **{"name": f"Base {next(_numbers)}", **options})["id"]

    def source(self, base, files=None, **options):
        """An uploads source, or with `kind` any other, once it can be searched."""
        source = self.post(f"knowledge-bases/{base}/sources", **{"kind": "uploads", **options})["id"]
        self.upload(source, files or {})
        return source

    def upload(self, source, files):
        for path, content in files.items():
            self.call("PUT", f"sources/{source}/files", params={"path": path}, content=content)
        return self.settled(source)

    def settled(self, source):
        return wait_for(lambda: (info := self.get(f"sources/{source}"))["work"] is None and info)

    def ask(self, question, **options):
        return self.finished(self.post("conversations", question=question, **options))

    def follow_up(self, turn, question):
        return self.finished(self.post(f"conversations/{turn['conversation_id']}/turns", question=question))

    def cited(self, turn):
        """The turn's first citation, opened."""
        return self.get(f"citations/{turn['citations'][0]['id']}")

    def share(self, turn, **options):
        return secret_of(self.post(f"turns/{turn['id']}/share", **options)["url"])

    def found(self, text):
        return sorted({hit["path"] for hit in self.post("search", query=text, mode="exact")["hits"]})

    @contextmanager
    def events(self, after=None):
        """Each event as a dict of its fields. A heartbeat's only field is named ""."""
        headers = {"Last-Event-ID": after} if after else {}
        with self.http.stream("GET", self.url("events"), headers=headers) as response:
            assert response.status_code == 200
            assert response.headers["X-Accel-Buffering"] == "no"
            yield _events(response.iter_lines())

    def finished(self, turn):
        return wait_for(lambda: (now := self.get(f"turns/{turn['id']}"))["status"] in TERMINAL and now)


class Browser(Client):
    """Someone with a cookie jar and no token."""

    def __init__(self, url):
        self.http = httpx2.Client(base_url=f"{url}/api/v1", trust_env=False, timeout=120, verify=False)

    def enter(self, path, **body):
        me = self.post(path, **body)
        self.id, self.http.headers["X-CSRF-Token"] = me["id"], me["csrf_token"]
        return me

    def sign_in(self, email, password=PASSWORD):
        self.enter("/sign-in", email=email, password=password)
        return self


def _events(lines):
    event = {}
    for line in lines:
        name, _, value = line.partition(": ")
        if line:
            event[name] = json.loads(value) if name == "data" else value
        else:
            yield event
            event = {}


class Server:
    def __init__(self, q):
        from quoth.interfaces.api.server import create_server, listen

        self.q = q
        self.app = q.app
        self._owner = q.actor
        self._listener = listen("127.0.0.1", 0)
        self._server = create_server(q.app)
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],), daemon=True)
        self._clients = []
        self.api = self._server.config.app
        self.port = self._listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        with self.app.database.write() as db:
            links.remember_port(db, self.port)
        self._thread.start()
        wait_for(lambda: self._server.started)
        self.owner = self.client(self._owner)
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.http.close()
        self._server.should_exit = True
        self._thread.join()

    def client(self, actor, scope="manage"):
        with self.app.database.write() as db:
            _, token = issue_api_token(db, actor.person_id, "test", scope=scope)
        self._clients.append(client := Client(self.url, actor, token))
        return client

    def browser(self):
        self._clients.append(browser := Browser(self.url))
        return browser

    def signed_in(self, client):
        """The same person in a browser, for what no token may do."""
        with self.app.database.write() as db:
            cookie = start_session(db, client.id)
        self._clients.append(browser := Client(self.url, client.actor, None))
        browser.http.headers = {"Cookie": f"quoth={cookie}", "X-CSRF-Token": derived(cookie, "csrf")}
        return browser

    def member(self, name, role="member", workspace_id=None):
        """Someone in the owner's workspace. Made directly, as a password would be slow to hash."""
        with self.app.database.write() as db:
            db.add(person := Person(name=name, email=f"{name.lower()}@example.com"))
            db.flush()
            workspace = db.get_one(Workspace, workspace_id or self._owner.workspace_id)
            actor = tenancy.join_workspace(db, person.id, workspace, role)
        return self.client(actor)

    def tenant(self, name, *, switched_on=True):
        """The admin of another organisation."""
        with self.app.database.write() as db:
            workspace = tenancy.create_organisation(db, name, name)
        admin = self.member(name, "admin", workspace.id)
        with self.app.database.write() as db:
            db.get_one(OrganisationMember, (workspace.organisation_id, admin.id)).role = "admin"
            if switched_on:
                set_switch(db, workspace.organisation_id, admin.id, enabled=True)
        return admin
