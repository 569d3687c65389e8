import pytest
from playwright.sync_api import sync_playwright

from quoth.knowledge.connectors.allowances import allow
from tests.support.browser import QUIET_FLAGS, Visitor, find_chromium
from tests.support.git_server import GitServer


# Not for the session: Playwright holds this thread's event loop, which other tests need.
@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=QUIET_FLAGS)


@pytest.fixture
def browse(request, web_app):
    """Opens a fresh browser profile on a server's address."""
    if not find_chromium():
        pytest.skip(f"{request.node.name} needs Chromium, on the PATH or in QUOTH_TEST_CHROMIUM")
    browser = request.getfixturevalue("browser")

    def start(url, **options):
        visitor = Visitor(browser, url, **options)
        request.addfinalizer(visitor.leave)
        return visitor

    return start


@pytest.fixture
def visit(server, browse):
    """Signs a person in. It comes after the server, so that browsers leave before that stops."""

    def start(person, url=f"http://localhost:{server.port}", **options):
        visitor = browse(url, **options)
        if person is not None:
            visitor.sign_in(server.app, person)
        return visitor

    return start


@pytest.fixture
def shop_url(q, repo):
    with GitServer(repo.path.parent) as git:
        with q.app.database.write() as db:
            allow(db, "host", "127.0.0.1")
        yield git.url("shop")


@pytest.fixture
def shop(server, shop_url):
    """The id of the shop repository as a source, in a knowledge base of the whole workspace."""
    return server.owner.source(server.owner.knowledge_base(name="Team"), kind="git", url=shop_url)


@pytest.fixture
def scripted(q, model):
    model.add_to(q)
    return model
