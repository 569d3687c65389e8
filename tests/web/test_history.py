from playwright.sync_api import expect


def test_an_answer_goes_out_of_date_and_history_says_why(q, server, repo, visit):
    q.add(repo)
    owner = visit(server.owner)
    owner.open(server.owner.ask("Within how many days are refunds accepted?"))
    readme = (repo.path / "README.md").read_text().replace("30 days", "14 days")
    repo.commit({"README.md": readme}, "Shorten refunds\n\nThe <b>bank</b> asked for it.")
    q.sync("shop")

    owner.sees("This answer may be out of date")
    owner.button("See what changed in 1").click()
    expect(owner.evidence.locator("del")).to_contain_text("30 days")
    expect(owner.evidence.locator("ins")).to_contain_text("14 days")
    owner.check_accessibility()
    owner.button("Ask again").click()
    expect(owner.page.locator(".turn").last).to_contain_text("14 days")

    owner.ask('Why was "30 days" removed?')
    latest = owner.page.locator(".turn").nth(2)
    latest.get_by_role("button", name="Evidence 1").click()
    expect(owner.evidence).to_contain_text("The <b>bank</b> asked for it.")
    latest.get_by_role("button", name="Evidence 2").click()
    expect(owner.evidence.locator("del")).to_contain_text("30 days")
