from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import quoth
from tests.support.server import Server


@pytest.fixture
def server_with(home, monkeypatch):
    """Starts the server with settings other than the defaults."""
    with ExitStack() as stack:

        def start(**settings):
            for name, value in settings.items():
                monkeypatch.setenv(f"QUOTH_{name.upper()}", str(value))
            return stack.enter_context(Server(stack.enter_context(quoth.open(home))))

        yield start


@pytest.fixture
def team(q, server, model):
    """The owner's open knowledge base with one document, a colleague, and a scripted model."""
    model.add_to(q)
    base = server.owner.knowledge_base()
    files = {
        "hours.txt": "Opening hours\nThe library closes at nine on Fridays.\nThe vault code is quokka.\n"
    }
    source = server.owner.source(base, files, name="handbook")
    return SimpleNamespace(owner=server.owner, member=server.member("Member"), base=base, source=source)
