"""The whole journey with a real Gitea, in Chromium."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from quoth.knowledge.connectors.allowances import allow
from tests.support.mirroring import let_minutes_pass, settle
from tests.support.server import PASSWORD, wait_for

QUESTION = "How many days do customers have to ask for a refund?"
COMMENT = "Legal insisted on the quokka clause."


def link(visitor, gitea, login):
    """From the first page, by Gitea's own pages for signing in and agreeing."""
    visitor.go()
    visitor.button("Link account").click()
    visitor.page.locator("#user_name").fill(login)
    visitor.page.locator("#password").fill(PASSWORD)
    visitor.page.keyboard.press("Enter")
    visitor.page.locator("#authorize-app").click()
    visitor.sees(f"Linked as {login}")
    expect(visitor.button("Link account")).to_have_count(0)
    visitor.requests[:] = [url for url in visitor.requests if not url.startswith(gitea.url)]


def search(visitor, word):
    visitor.go(f"search?q={word}&mode=exact")


@pytest.mark.long
@pytest.mark.only_sqlite
def test_a_team_connects_gitea_and_quoth_follows_its_permissions_and_changes(server, gitea, visit):
    gitea.add_organisation("journey")
    gitea.add_repository("journey/billing", {"refunds.md": "Customers have 30 days to ask for a refund.\n"})
    comment = gitea.add_comment(
        "journey/billing", gitea.add_issue("journey/billing", "Refund terms"), COMMENT
    )
    for login in ("ada.journey", "bo.journey"):
        gitea.add_user(login)
    team = gitea.add_team("journey", "devs", ["ada.journey", "bo.journey"], ["billing"])
    with server.app.database.write() as db:
        allow(db, "host", urlsplit(gitea.url).netloc)
    server.owner.knowledge_base(name="Engineering")
    colleague = server.member("Bo")
    ada, bo = visit(server.owner), visit(colleague)

    # Ada connects the organisation, and sets up linking and the webhook.
    ada.go("sources")
    ada.button("Connect a Git host").click()
    ada.dialog.get_by_text("Gitea", exact=True).click()
    ada.fill(Host_address=gitea.url, Organisation="journey", Access_token=gitea.token())
    ada.button("Show what will be imported").click()
    ada.sees("1 of 1 repository")
    ada.button("Import").click()
    ada.button("Set up linking").click()
    client_id, secret = gitea.add_oauth_app(ada.field("Callback address").input_value())
    ada.fill(Client_id=client_id, Client_secret=secret)
    ada.button("Save").click()
    ada.sees(client_id)
    ada.sees("1 repository that you cannot see here")
    ada.check_accessibility()
    hook = server.owner.post(f"connections/{ada.page.url.rpartition('/')[2]}/webhook")
    gitea.add_webhook("journey", hook["url"].replace("localhost", "127.0.0.1"), hook["secret"])
    settle(server)

    # Each reads it only once they have linked their account.
    for visitor, login in (bo, "bo.journey"), (ada, "ada.journey"):
        visitor.go()
        visitor.sees("Link your account at")
        expect(visitor.main).not_to_contain_text("billing")
        link(visitor, gitea, login)
        visitor.ask(QUESTION)
        visitor.sees("Customers have 30 days")
    bos_answer = bo.page.url
    bo.page.goto(f"{bo.url}/account")
    bo.sees("bo.journey · Linked on")
    [source] = [each["id"] for each in server.owner.get("sources") if each["name"] == "billing"]
    ada.go(f"sources/{source}")
    ada.button("Share").click()
    expect(ada.dialog.get_by_text("The host lets them read it")).to_have_count(2)
    ada.check_accessibility()

    # Gitea sends no webhook for a team's members, so this waits for the schedule.
    gitea.remove_member(team, "bo.journey")
    let_minutes_pass(server, 5)
    bo.page.goto(bos_answer)
    bo.button("Evidence 1").first.click()
    expect(bo.evidence).to_contain_text("no longer")
    expect(bo.evidence).not_to_contain_text("30 days")
    assert colleague.get("sources") == []

    search(ada, "quokka")
    ada.sees("Legal insisted")
    gitea.delete_comment("journey/billing", comment)
    wait_for(lambda: not server.owner.found("quokka"))
    search(ada, "quokka")
    ada.sees("Nothing found")

    gitea.rename("journey/billing", "invoices")
    ada.go(f"connections/{hook['url'].rpartition('/')[2]}")
    ada.button("Sync now").click()
    expect(ada.link("invoices")).to_have_attribute("href", f"{urlsplit(ada.workspace).path}/sources/{source}")
    settle(server)
    ada.go()
    ada.ask(QUESTION)
    ada.sees("Customers have 30 days")
    assert colleague.get("sources") == []
