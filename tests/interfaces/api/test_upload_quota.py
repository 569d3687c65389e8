import pytest

from tests.support.repository import files_holding


@pytest.fixture(autouse=True)
def one_kilobyte(isolated_environment, monkeypatch):
    monkeypatch.setenv("QUOTH_UPLOAD_GIGABYTES_PER_ORGANISATION", str(2**-20))


def test_an_organisations_uploads_share_one_limit(home, server):
    owner, other = server.owner, server.tenant("Other")
    first, second, foreign = (
        client.post(f"knowledge-bases/{client.knowledge_base()}/sources", kind="uploads")["id"]
        for client in (owner, owner, other)
    )

    def send(client, source, path, content):
        reply = client.request("PUT", f"sources/{source}/files", params={"path": path}, content=content)
        return reply.json()["error"]["code"] if reply.is_error else "stored"

    assert send(owner, first, "a.txt", b"a" * 1000) == send(owner, second, "b.txt", b"b" * 24) == "stored"
    assert (
        send(owner, second, "c.txt", b"numbat") == send(owner, second, "b.txt", b"b" * 25) == "uploads_full"
    )
    assert not files_holding(home / "incoming", "numbat")
    assert send(other, foreign, "a.txt", b"a" * 1024) == "stored"

    assert send(owner, first, "a.txt", b"a" * 900) == send(owner, second, "b.txt", b"b" * 124) == "stored"
    owner.delete(f"sources/{first}/files", path="a.txt")
    assert send(owner, second, "c.txt", b"c" * 900) == "stored"
