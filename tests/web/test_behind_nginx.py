import re
import threading

import pytest
from playwright.sync_api import expect

import quoth
from tests.support.browser import ROOT
from tests.support.model_server import answer, call, completion, read
from tests.support.nginx import Nginx, free_port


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
    return free_port()


@pytest.fixture
def q(home, port, monkeypatch):
    monkeypatch.setenv("QUOTH_PUBLIC_URL", f"http://127.0.0.1:{port}/quoth")
    with quoth.open(home) as opened:
        yield opened


@pytest.fixture
def nginx(server, port, tmp_path):
    """With the very location block that the manual gives."""
    manual = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")
    [block] = re.findall(r"```nginx\n(.*?)```", manual, re.S)
    with Nginx(tmp_path, port, block.replace("8765", str(server.port))) as proxy:
        yield proxy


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
