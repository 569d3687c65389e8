import re
import shutil
import socket
import subprocess
import threading

import pytest
from playwright.sync_api import expect

import quoth
from tests.support.browser import ROOT
from tests.support.model_server import answer, call, completion, read
from tests.support.server import wait_for

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")


class Nginx:
    """With the very location block that the manual gives."""

    def __init__(self, folder, port, upstream):
        manual = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")
        [block] = re.findall(r"```nginx\n(.*?)```", manual, re.S)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; events {} http { access_log off;"
            + "".join(f"{kind}_temp_path {kind};" for kind in kinds)
            + f"server {{ listen 127.0.0.1:{port}; {block.replace('8765', str(upstream))} }} }}"
        )
        self._command = [NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        self._port = port

    def start(self):
        self._process = subprocess.Popen(self._command)
        wait_for(self._is_listening)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    def _is_listening(self):
        assert self._process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


class Held:
    """A step of the model's script that waits to be let go."""

    def __init__(self, reply):
        self._reply = reply
        self.go = threading.Event()

    def __call__(self, _):
        assert self.go.wait(120)
        return self._reply


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def q(home, port, monkeypatch):
    monkeypatch.setenv("QUOTH_PUBLIC_URL", f"http://127.0.0.1:{port}/quoth")
    with quoth.open(home) as opened:
        yield opened


@pytest.fixture
def nginx(request, server, port, tmp_path):
    if not NGINX:
        pytest.skip(f"{request.node.name} needs nginx")
    proxy = Nginx(tmp_path, port, server.port)
    proxy.start()
    yield proxy
    proxy.stop()


@pytest.fixture
def owner(q, server, shop, nginx, visit):
    visitor = visit(server.owner, q.app.settings.public_url)
    # With the page's safety poll switched off, only an event can move it on.
    visitor.context.add_init_script("window.setInterval = () => 0")
    return visitor


def test_events_arrive_one_by_one_under_a_sub_path(scripted, owner):
    search = Held(completion(call("search", query="MAX_ITEMS")))
    reading, answering = Held(read("src/cart.py", 1, 1)), Held(answer("A cart holds 25 items. [R1]"))
    scripted.script(search, reading, answering)
    owner.page.goto(owner.url)
    owner.ask("How many items fit in a cart?")
    owner.sees("Asking the model")
    search.go.set()
    expect(owner.main.locator(".steps")).to_contain_text("Searching for MAX_ITEMSAsking the model")
    reading.go.set()
    owner.sees("1 read")
    answering.go.set()

    owner.button("Evidence 1").click()
    owner.link("Open file").click()
    owner.page.reload()
    expect(owner.main.locator(".cited .hljs-number")).to_have_text("25")
    owner.page.go_back()
    owner.button("Share this answer").click()
    owner.button("Create link").click()
    owner.page.goto(owner.field("Share link").input_value())
    owner.sees("Shared by")


def test_an_answer_that_ends_while_the_connection_is_down_still_arrives(server, scripted, nginx, owner):
    answering = Held(answer("A cart holds 25 items. [R1]"))
    scripted.script(read("src/cart.py", 1, 1), answering)
    owner.go()
    owner.ask("How many items fit in a cart?")
    owner.sees("1 read")

    owner.tolerate("net::ERR_")
    nginx.stop()
    owner.sees("Connection lost.")
    answering.go.set()
    [turn] = server.owner.get(f"conversations/{owner.page.url.rpartition('/')[2]}/turns")
    assert server.owner.finished(turn)["status"] == "completed"
    expect(owner.main).to_contain_text("Looking for the answer")

    nginx.start()
    owner.sees("A cart holds 25 items.")
    expect(owner.main).not_to_contain_text("Connection lost.")
