"""Bodies that are too large, too deep or not storable, and what a crash gives away."""

import http.client
import json
import select

from quoth.answers.conversations import threads
from quoth.interfaces.api.application import MAX_BODY_BYTES
from quoth.lib.documents import MAX_FILE_BYTES
from quoth.lib.git.deliveries import MAX_WEBHOOK_BYTES


def begin(server, method, path, **headers):
    """A request whose body is still to be sent."""
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.putrequest(method, f"/api/v1{server.owner.url(path)}")
    headers |= {"Authorization": f"Bearer {server.owner.token}", "Content_Type": "application/json"}
    for name, value in headers.items():
        connection.putheader(name.replace("_", "-"), value)
    connection.endheaders()
    return connection


def refusal(connection):
    response = connection.getresponse()
    error = json.load(response)["error"]
    connection.close()
    return response.status, error["code"], error["message"]


def test_a_body_past_its_limit_is_refused_before_it_has_been_sent(home, server):
    source = server.owner.source(server.owner.knowledge_base())
    for method, path, limit in (
        ("POST", "/sign-in", MAX_BODY_BYTES),
        ("POST", "conversations", MAX_BODY_BYTES),
        ("POST", f"/webhooks/{source}", MAX_WEBHOOK_BYTES),
        ("PUT", f"sources/{source}/files?path=big.txt", MAX_FILE_BYTES),
    ):
        expected = (413, "too_large", f"The request is over {limit >> 20} MB.")
        assert refusal(begin(server, method, path, Content_Length=limit + 1)) == expected

        endless, sent = begin(server, method, path, Transfer_Encoding="chunked"), 0
        while sent <= limit:
            assert not select.select([endless.sock], [], [], 0)[0]
            endless.send(b"40000\r\n" + b" " * 0x40000 + b"\r\n")
            sent += 0x40000
        assert refusal(endless) == expected

    assert list((home / "incoming").iterdir()) == []
    assert refusal(begin(server, "DELETE", f"sources/{source}", Content_Length=MAX_BODY_BYTES + 1))[0] == 413
    server.owner.call("PUT", f"sources/{source}/files?path=a.bin", content=bytes(MAX_BODY_BYTES + 1))


def test_bad_input_gets_a_clear_refusal(server):
    owner = server.owner
    for body in (
        b"[" * 400_000 + b"]" * 400_000,
        b'{"name":' * 100_000 + b"1" + b"}" * 100_000,
        b'{"name":' + b"[" * 500 + b"]" * 500 + b"}",
        b'{"name":' + b"9" * 100_000 + b"}",
        b'{"name": "\\ud800"}',
        b'{"\\ud800": 1}',
        b'{"name": "a\\u0000"}',
        b'{"name": "\xff"}',
        b'{"name": NaN}',
        b"",
    ):
        refused = owner.refusal(
            "POST", "knowledge-bases", content=body, headers={"Content-Type": "application/json"}
        )
        assert refused[1] == "invalid_input", body[:20]
    for path in ("turns/a%00b", "conversations?q=%00", "conversations?limit=" + "9" * 30):
        assert owner.refusal("GET", path) == (422, "invalid_input")
    assert owner.refusal("GET", "turns/%ED%A0%80") == (404, "not_found")
    assert "hunter2" not in owner.request("POST", "/sign-in", {"password": ["hunter2"], "email": "a"}).text


def test_a_crash_shows_and_logs_no_content(server, monkeypatch, caplog):
    def crash(*_, matching, **__):
        raise ValueError(matching)

    monkeypatch.setattr(threads, "list_conversations", crash)
    response = server.owner.request("GET", "conversations", params={"q": "numbat"})
    assert (response.status_code, response.json()["error"]["code"]) == (500, "internal_error")
    assert "ValueError" in caplog.text
    assert "numbat" not in caplog.text + response.text
