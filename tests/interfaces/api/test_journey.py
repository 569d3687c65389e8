import httpx2
import pytest

from tests.support.server import wait_for

PASSWORD = "correct horse battery"


@pytest.mark.new_interpreters
def test_from_the_printed_link_to_a_colleague_reading_a_shared_answer(default_search, cli):
    process = cli.start("serve", "--port", "0")
    try:
        url = process.stdout.readline().split()[-1]
        process.stdout.readline()
        token = process.stdout.readline().strip().partition("#")[2]
        assert url.startswith("http://localhost:")
        api = url.replace("localhost", "127.0.0.1") + "/api/v1"
        with httpx2.Client(base_url=api, trust_env=False, timeout=120) as owner:
            setup = {"token": token, "password": PASSWORD, "email": "Owner@example.com", "name": "Owner"}
            me = owner.post("/password-link/use", json=setup).json()
            assert owner.post("/password-link/use", json=setup).status_code == 404
            owner.headers["X-CSRF-Token"] = me["csrf_token"]
            workspace = f"/workspaces/{me['workspaces'][0]['id']}"
            [private] = owner.get(f"{workspace}/knowledge-bases").json()
            source = owner.post(
                f"{workspace}/knowledge-bases/{private['id']}/sources", json={"kind": "uploads"}
            ).json()
            files = f"{workspace}/sources/{source['id']}/files"
            owner.put(files, params={"path": "hours.txt"}, content="The library closes at nine on Fridays.\n")
            wait_for(lambda: owner.get(f"{workspace}/sources/{source['id']}").json()["files"])
            wait_for(lambda: owner.get(f"{workspace}/sources").json()[0]["vector_state"] == "ready")
            found = owner.post(f"{workspace}/search", json={"query": "opening hours"}).json()
            assert (found["route"], [hit["path"] for hit in found["hits"]]) == ("hybrid", ["hours.txt"])
            with owner.stream("GET", f"{workspace}/events") as stream:
                asked = {"question": "When does the library close on Fridays?"}
                turn = owner.post(f"{workspace}/conversations", json=asked).json()
                next(line for line in stream.iter_lines() if '"completed"' in line)
            turn = owner.get(f"{workspace}/turns/{turn['id']}").json()
            assert turn["degraded"] == []
            assert owner.get(f"{workspace}/citations/{turn['citations'][0]['id']}").json()["mode"] == "source"
            share = owner.post(f"{workspace}/turns/{turn['id']}/share").json()["url"]
            invitation = owner.post(f"{workspace}/invitations", json={"email": "reader@example.com"}).json()[
                "url"
            ]
        with httpx2.Client(base_url=api, trust_env=False, timeout=120) as reader:
            joining = {"token": invitation.partition("#")[2], "name": "Reader", "password": PASSWORD}
            reader.headers["X-CSRF-Token"] = reader.post("/invitation/accept", json=joining).json()[
                "csrf_token"
            ]
            shared = reader.post("/shares/open", json={"token": share.partition("#")[2]}).json()
            evidence = reader.get(f"/shares/{shared['id']}/evidence/1").json()
            assert "closes at nine" in shared["text"]
            assert (evidence["mode"], evidence["text"]) == (
                "evidence",
                "The library closes at nine on Fridays.",
            )
            assert reader.get(f"{workspace}/sources").json() == []
    finally:
        process.terminate()
        _, log = process.communicate()
    assert process.returncode == 0
    assert "library" not in log
    assert "Traceback" not in log


def test_the_owners_token_sees_what_the_command_line_added(q, server, repo):
    q.add(repo)

    turn = server.owner.ask("Within how many days are refunds accepted?")

    assert [citation["path"] for citation in turn["citations"]] == ["README.md"]
    assert server.member("Member").get("sources") == []
    assert "/api/v1/me" in server.owner.get("/openapi.json")["paths"]
