import zipfile

from playwright.sync_api import expect


def test_a_member_downloads_their_data_and_deletes_their_account(server, visit):
    member = server.member("Member")
    member.post("memories", text="I work in Porto.")
    browser = visit(member)
    browser.page.goto(f"{browser.url}/account")
    with browser.page.expect_download() as download:
        browser.link("Download").click()
    assert b"Porto" in zipfile.ZipFile(download.value.path()).read("memories.json")

    browser.button("Delete account").click()
    browser.dialog.get_by_label("Your email, to confirm").fill("member@example.com")
    browser.check_accessibility()
    browser.tolerate("status of 401")
    browser.button("Delete for good").click()

    expect(browser.button("Sign in")).to_be_visible()
    assert [person["name"] for person in server.owner.get("members")] == ["Owner"]
