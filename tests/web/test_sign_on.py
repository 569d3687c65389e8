"""Single sign-on in Chromium, under a sub-path."""

import pytest

import quoth
from quoth.interfaces.api import server as serving
from tests.support.sign_on_provider import Provider


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def q(home, provider, monkeypatch):
    # The public address must be known before the server starts.
    listener = serving.listen("127.0.0.1", 0)
    monkeypatch.setattr(serving, "listen", lambda *_: listener)
    url = f"http://localhost:{listener.getsockname()[1]}/quoth"
    settings = provider.settings | {"public_url": url, "oidc_domains": "example.com", "oidc_name": "Acme"}
    for name, value in settings.items():
        monkeypatch.setenv(f"QUOTH_{name.upper()}", value)
    with quoth.open(home) as opened:
        yield opened


def test_a_share_link_survives_signing_on(server, provider, visit):
    owner, url = server.owner, server.app.settings.public_url
    owner.source(owner.knowledge_base(), {"hours.txt": "The library closes at nine on Fridays.\n"})
    secret = owner.share(owner.ask("When does the library close on Fridays?"))
    ada = visit(None, url)
    ada.tolerate("status of 403")
    ada.page.goto(f"{url}/kb/shared#{secret}")

    for verified in (False, True):
        provider.person = {"sub": "1", "email": "ada@example.com", "email_verified": verified}
        ada.button("Sign in with Acme").click()
        ada.link("Continue").click()
        if not verified:
            ada.sees("gave no verified e-mail address")
            ada.link("Go back").click()

    ada.sees("closes at nine")
    ada.page.goto(f"{url}/account")
    ada.sees("Connected")
    assert not [request for request in ada.requests if secret in request.partition("#")[0]]
    ada.requests[:] = [request for request in ada.requests if not request.startswith(provider.url)]
