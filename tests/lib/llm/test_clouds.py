"""Signing in with each cloud's own library, and a model's own headers.

Each library is given explicit credentials, a token endpoint on loopback, and no leave to look for others.
"""

import json
import os
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from typer.testing import CliRunner

from quoth.base.errors import InvalidInput, QuothError
from quoth.interfaces.cli import app
from quoth.lib.llm.clouds import CLOUDS
from quoth.lib.llm.failures import ModelFailure
from tests.support.metering import HELLO, chat, ledger_rows
from tests.support.model_server import Http
from tests.support.operators import operator
from tests.support.providers import KEY, Azure, Bedrock, OpenAI, Vertex

BEDROCK = "https://bedrock-mantle.eu-west-1.api.aws"
VERTEX = "https://aiplatform.googleapis.com/v1/projects/shop/locations/global"


@pytest.fixture(autouse=True)
def no_ambient_credentials(monkeypatch, tmp_path):
    for name in list(os.environ):
        if (
            name.startswith(("AWS_", "GOOGLE_", "AZURE_", "IDENTITY_", "MSI_", "IMDS_"))
            or "proxy" in name.lower()
        ):
            monkeypatch.delenv(name)
    absent = str(tmp_path / "absent")
    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": absent,
        "AWS_SHARED_CREDENTIALS_FILE": absent,
        "BOTO_CONFIG": absent,
        "NO_GCE_CHECK": "true",
        "GOOGLE_APPLICATION_CREDENTIALS": absent,
        "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
    }.items():
        monkeypatch.setenv(name, value)
    resolve, strays = socket.getaddrinfo, []

    def only_loopback(host, *rest, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            strays.append(host)
            raise OSError("Tests stay on loopback.")
        return resolve(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    yield
    assert not strays


class _Tokens(BaseHTTPRequestHandler):
    def do_GET(self):
        form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.server.asked.append(parse_qs(form or urlsplit(self.path).query))
        lasts = self.server.lifetimes.pop(0)
        token = {"access_token": KEY, "expires_in": lasts, "expires_on": int(time.time()) + lasts}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(token | {"token_type": "Bearer"}).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def tokens():
    """Its first token is about to expire, and its second lasts."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Tokens) as server:
        server.asked, server.lifetimes = [], [5, 3600]
        server.url = f"http://127.0.0.1:{server.server_port}/token"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def talk_three_times(q, server):
    server.play("One", "Two", "Three")
    assert [chat(q, "m").complete(HELLO).text for _ in range(3)] == ["One", "Two", "Three"]


def test_bedrock_requests_are_signed_once_there_are_credentials(q, monkeypatch):
    with Bedrock() as server:
        server.add_to(q, key=None, sign_in=True, headers={"anthropic-workspace-id": "docs"})
        [check] = q.test_model("m")
        assert "found no AWS credentials" in check.detail and not server.requests
        assert {row.state for row in ledger_rows(q)} == {"released"}

        monkeypatch.setenv("AWS_ACCESS_KEY_ID", server.access_key)
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", server.secret_key)
        monkeypatch.setenv("AWS_SESSION_TOKEN", server.session_token)
        monkeypatch.setenv("AWS_REGION", "eu-west-1")
        talk_three_times(q, server)

        server.script(Http(403, {"message": f"The token {server.session_token} may not do that."}))
        with pytest.raises(ModelFailure, match="Give the identity a role") as failure:
            (talk := chat(q, "m")).complete(HELLO)
        assert server.session_token not in failure.value.said + talk.trace.projection()

    # Signing connects to nothing.
    signed = CLOUDS["aws"].connect()("POST", BEDROCK.replace("eu-west-1", "us-gov-west-1"), b"")
    assert "/us-gov-west-1/bedrock-mantle/" in signed["Authorization"]


def test_vertex_takes_a_service_account_and_renews_its_token(q, tokens, tmp_path, monkeypatch):
    key = rsa.generate_private_key(65537, 2048)
    pem = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"type": "service_account", "project_id": "shop", "client_email": "quoth@example.com"}
    (tmp_path / "account.json").write_text(
        json.dumps(account | {"private_key": pem.decode(), "token_uri": tokens.url})
    )
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    with Vertex() as server:
        server.add_to(q, key=None, sign_in=True)
        talk_three_times(q, server)

    first, _ = tokens.asked
    claims = jwt.decode(first["assertion"][0], key.public_key(), ["RS256"], options={"verify_aud": False})
    assert claims["scope"] == "https://www.googleapis.com/auth/cloud-platform"


def test_azure_takes_an_entra_identity_and_renews_its_token(q, tokens, monkeypatch):
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential")
    monkeypatch.setenv("IDENTITY_ENDPOINT", tokens.url)
    monkeypatch.setenv("IDENTITY_HEADER", "test")
    with Azure() as server:
        server.add_to(q)
        assert not q.change_model("m", sign_in=True).has_stored_key
        talk_three_times(q, server)

    assert [asked["resource"] for asked in tokens.asked] == [["https://cognitiveservices.azure.com"]] * 2
    assert not q.change_model("m", key=KEY).sign_in


def test_a_cloud_entry_is_checked_when_it_is_added(q, monkeypatch):
    mistakes = [
        ("bedrock/m", {}, "bedrock-mantle.REGION"),
        (
            "bedrock/m",
            {"base_url": "https://bedrock-runtime.eu-west-1.amazonaws.com"},
            "bedrock-mantle.REGION",
        ),
        ("bedrock/m", {"base_url": BEDROCK}, "reads none unasked"),
        ("bedrock/m", {"base_url": BEDROCK, "sign_in": True, "key": KEY}, "not both"),
        ("bedrock/m", {"base_url": "http://proxy.example.com", "sign_in": True}, "plain HTTP"),
        ("vertex/m", {"base_url": "https://aiplatform.googleapis.com/v1"}, "projects/PROJECT"),
        ("ollama/m", {"sign_in": True}, "cannot sign in"),
    ]
    for name, entry, words in mistakes:
        with pytest.raises(InvalidInput, match=words):
            q.add_model(name, **entry)

    pasted = f"{VERTEX}/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict"
    vertex = q.add_model("vertex/claude-haiku-4-5@20251001", base_url=pasted, sign_in=True)
    bedrock = q.add_model("bedrock/anthropic.claude-opus-4-8", base_url=BEDROCK, sign_in=True)
    assert (vertex.base_url, vertex.reasoning, vertex.price_source) == (VERTEX, None, "list")
    assert (bedrock.base_url, bedrock.reasoning, bedrock.price_source) == (
        f"{BEDROCK}/anthropic/v1",
        "medium",
        "list",
    )

    monkeypatch.setattr("quoth.lib.llm.clouds.find_spec", lambda module: None)
    with pytest.raises(QuothError, match="`bedrock` extra"):
        chat(q, bedrock.name)


def test_headers_are_sent_but_never_stored_or_shown_in_the_clear(q, home):
    secret = "gateway-secret-71"
    with OpenAI() as server:
        added = server.add_to(q, headers={"X-Gateway-Key": f" {secret} ", "User-Agent": "docs"})
        server.play("Hi")
        server.script(Http(401, {"error": {"message": f"{secret} has expired"}}))
        chat(q, "m").complete(HELLO)
        [check] = q.test_model("m")

        assert q.change_model("m", context_window=9000).header_names == ["X-Gateway-Key", "User-Agent"]
        assert q.change_model("m", headers={}).header_names == []
        server.play("Hi")
        chat(q, "m").complete(HELLO)

    first, _, last = (request.headers for request in server.requests)
    assert (first["x-gateway-key"], first["user-agent"], "x-gateway-key" in last) == (secret, "docs", False)
    assert "[key] has expired" in check.detail and secret not in repr(added)
    assert not any(secret.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())
    for wrong in (
        {"Host": "a"},
        {"A": "b\r\nC: d"},
        {f"A {secret}": "b"},
        {"A": ""},
        {"A": "b", "a": "c"},
        {"A": 1},
    ):
        with pytest.raises(InvalidInput) as refusal:
            q.change_model("m", headers=wrong)
        assert secret not in str(refusal.value)


def test_the_command_takes_headers_and_asks_for_a_value_that_is_left_out(q):
    def run(*arguments, typed=None):
        return CliRunner().invoke(app, ["model", *arguments], input=typed, catch_exceptions=False).stdout

    with OpenAI() as server:
        server.play("Hi")
        headers = ("--header", "X-Team: docs: eu", "--header", "Authorization")
        run("add", "m", "--profile", "openai", "--base-url", server.url, *headers, typed=f"Bearer {KEY}\n")
        assert chat(q, "m").complete(HELLO).text == "Hi"

    run("add", "vertex/claude-opus-5-5", "--base-url", VERTEX, "--sign-in")
    listed = run("list")
    assert server.requests[0].headers["x-team"] == "docs: eu" and KEY not in listed + run("list", "--json")
    assert "headers X-Team, Authorization" in listed and "signs in" in listed
    assert "X-Team" in run("set", "m", "--local") and "X-Team" not in run("set", "m", "--no-headers")


def test_the_console_cannot_send_the_servers_identity_elsewhere(server):
    ada = operator(server, "Ada")
    entry = {"name": "m", "profile": "vertex", "model_id": "claude-opus-5-5"}
    for host in (
        "example.com",
        "aiplatform.googleapis.com.example.com",
        "storage.googleapis.com",
        "127.0.0.1",
    ):
        elsewhere = entry | {"base_url": VERTEX.replace("aiplatform.googleapis.com", host)}
        assert ada.refusal("POST", "/admin/models", elsewhere | {"sign_in": True})[0] == 422
    keyed = ada.post("/admin/models", **elsewhere, key=KEY)
    assert ada.refusal("PATCH", f"/admin/models/{keyed['id']}", {"sign_in": True})[0] == 422

    added = ada.post("/admin/models", **entry | {"name": "own"}, base_url=VERTEX, sign_in=True)
    changed = ada.patch(f"/admin/models/{added['id']}", headers={"X-Key": KEY})

    assert (changed["sign_in"], changed["header_names"]) == (True, ["X-Key"])
    assert [model["sign_in"] for model in ada.get("/admin/models")] == [False, True]
    assert KEY not in json.dumps([changed, ada.get("/admin/audit")])
