"""Service accounts, SCIM's set-up and password links, in the browser."""

import pytest
from playwright.sync_api import expect

from tests.support.server import PASSWORD


@pytest.mark.long
def test_an_admin_makes_ways_in_for_a_program_a_provider_and_a_member(server, visit):
    server.member("Ada")
    owner = visit(server.owner)
    owner.go("members")

    def request(method, path, label):
        secret = owner.field(label).input_value()
        owner.button("Close").click()
        headers = {"Authorization": f"Bearer {secret}"}
        return server.owner.http.request(method, server.url + path, headers=headers)

    owner.button("New service account").click()
    owner.fill(Name="Chat")
    owner.button("Create").click()
    owner.button("New token").click()
    owner.fill(Name="Open WebUI")
    owner.field("What it may do").select_option("read")
    owner.button("Create").click()
    assert "`ask`" in request("POST", "/v1/chat/completions", "API token").text
    expect(owner.main.locator(".item", has_text="Open WebUI")).to_contain_text("Read · ")

    owner.button("Switch on").click()
    expect(owner.field("SCIM address")).to_have_value(f"http://localhost:{server.port}/scim/v2")
    assert request("GET", "/scim/v2/Users", "SCIM token").json()["totalResults"] == 0
    owner.sees("On, for My workspace")
    owner.check_accessibility()

    owner.main.locator(".item", has_text="ada@example.com").get_by_role("button").click()
    owner.page.get_by_role("menuitem", name="Password link").click()
    owner.button("Create link").click()
    ada = visit(None)
    ada.page.goto(owner.dialog.get_by_role("textbox").input_value())
    ada.page.locator("input[type=password]").fill(PASSWORD)
    ada.page.locator("button[type=submit]").click()
    ada.sees("Add something to ask about")
    ada.page.goto(f"{ada.url}/account")
    ada.sees("through a link from Owner")
