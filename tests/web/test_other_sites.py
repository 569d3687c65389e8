"""A chat app's page calls /v1 from the browser, with a person's own token."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

CALL = """([url, token, body]) =>
  fetch(url, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json", "X-Stainless-Lang": "js" },
    body: body && JSON.stringify(body),
  }).then((reply) => reply.text(), () => "blocked")"""


@pytest.fixture
def chat_port(tmp_path, monkeypatch):
    """A second site, which is listed as localhost but not as 127.0.0.1."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        monkeypatch.setenv("QUOTH_CORS_ORIGINS", f"http://LocalHost:{site.server_port}/")
        yield site.server_port
        site.shutdown()


def test_only_a_listed_site_may_call_and_only_the_chat_api(chat_port, server, browse, browser):
    owner = server.owner
    owner.source(owner.knowledge_base(), {"hours.txt": "The library closes at nine."})
    chat = {"model": "quoth", "messages": [{"role": "user", "content": "When does the library close?"}]}

    with browser.new_page() as page:

        def call(path, body=None, token=owner.token):
            return page.evaluate(CALL, [server.url + path, token, body])

        page.goto(f"http://localhost:{chat_port}")
        assert '"quoth"' in call("/v1/models") and "nine" in call("/v1/chat/completions", chat)
        assert "unauthenticated" in call("/v1/models", token="quoth_guess")
        assert call("/api/v1/me") == call("/mcp", {}) == "blocked"
        page.goto(f"http://127.0.0.1:{chat_port}")
        assert call("/v1/models") == call("/v1/chat/completions", chat) == "blocked"
    assert len(owner.get("conversations")) == 1

    url, origin = f"{server.url}/v1/models", {"Origin": f"http://localhost:{chat_port}"}
    asking = {"Access-Control-Request-Method": "GET", "Access-Control-Request-Private-Network": "true"}
    assert httpx2.options(url, headers=origin | asking).status_code == 200
    assert "X-Should-Retry" in httpx2.get(url, headers=origin).headers["Access-Control-Expose-Headers"]
