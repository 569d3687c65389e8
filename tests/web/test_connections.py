import pytest
from playwright.sync_api import expect

from tests.support.connecting import allow, organisation


@pytest.mark.long
def test_an_organisation_is_connected_and_looked_after(server, github, visit):
    allow(server, organisation(github, "billing", "docs"))
    for number in range(30):
        github.add_repository(f"acme/copy-{number}", fork=True)
    server.owner.knowledge_base(name="Team")
    owner, token = visit(server.owner), github.token()
    owner.go("sources")
    owner.button("Connect a Git host").click()
    owner.fill(**{"Host address": github.url, "Organisation": "acme", "Access token": token})
    owner.dialog.get_by_role("checkbox", name="Follow the host’s permissions").uncheck()
    owner.check_accessibility()
    owner.button("Show what will be imported").click()
    owner.sees("2 of 32 repositories")
    owner.check_accessibility()
    owner.dialog.get_by_role("searchbox").fill("copy-29")
    expect(owner.dialog.get_by_text("Fork", exact=True)).to_have_count(1)
    assert server.owner.get("connections") == []

    owner.button("Import").click()
    owner.sees("Up to date")
    owner.button("Create webhook").click()
    owner.sees("Issue comments")
    owner.button("Close").click()

    owner.link("Sources").click()
    expect(owner.page.get_by_role("link", name="billing")).to_have_count(1)
    owner.page.get_by_role("link", name="billing").click()
    owner.sees("billing#issues")
    github.expire(token)
    owner.page.get_by_role("link", name="acme GitHub").click()
    owner.button("Sync now").click()
    expect(owner.page.get_by_role("alert")).to_contain_text("did not accept the credentials")
    owner.check_accessibility()
    owner.button("Replace credentials").click()
    owner.fill(**{"Access token": github.token()})
    github.delete_repository("acme/docs")
    owner.button("Save").click()
    owner.sees("The host no longer lists it")

    owner.button("More actions").click()
    owner.page.get_by_role("menuitem", name="Disconnect").click()
    owner.button("Disconnect").click()
    expect(owner.button("Connect a Git host")).to_be_visible()
    assert server.owner.get("sources") == []
