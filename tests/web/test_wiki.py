import re

from playwright.sync_api import expect

from tests.knowledge.wiki.conftest import PLANS


def test_a_disagreement_is_read_traced_edited_and_released(server, visit):
    owner = server.owner
    base = owner.knowledge_base()
    for name, files in PLANS.items():
        owner.source(base, files, name=name)
    visitor = visit(owner)
    visitor.tolerate("409")
    visitor.go("wiki")

    visitor.main.get_by_role("link", name="Its page").click()
    expect(visitor.main.get_by_role("heading", name="Disagreements", exact=True)).to_be_visible()
    visitor.check_accessibility()
    visitor.main.locator("li", has_text="100,000").get_by_role("button").click()
    expect(visitor.dialog.locator(".cited")).to_have_text("The Apollo project budget is $100,000.")
    visitor.button("Close").click()

    visitor.button("Edit").click()
    visitor.field("Markdown").fill("# Budget\n\nFinance says both are drafts. [1](cite:1)")
    visitor.page.go_back()
    expect(visitor.field("Markdown")).to_be_hidden()
    visitor.page.go_forward()
    expect(visitor.field("Markdown")).to_have_value(re.compile("both are drafts"))
    visitor.button("Cancel").click()
    visitor.dialog.get_by_role("button", name="Keep editing").click()
    owner.put(f"wiki/pages/{visitor.page.url.rpartition('/')[2]}", text="Ask Mirela.", expected_version=1)
    visitor.button("Save").click()
    visitor.sees("+Ask Mirela.")
    visitor.button("Save mine over it").click()
    visitor.sees("Edited by a person · Version 3")

    visitor.button("History").click()
    visitor.sees("-Ask Mirela.")
    visitor.button("Version 2").click()
    visitor.button("Restore this version").click()
    visitor.dialog.get_by_role("button", name="Restore this version").click()
    visitor.sees("Edited by a person · Version 4")
    expect(visitor.main.get_by_title("Written by a person")).to_have_text("Ask Mirela.")

    visitor.button("Edit").click()
    visitor.field("Markdown").fill("Never mind.")
    visitor.button("Cancel").click()
    visitor.dialog.get_by_role("button", name="Discard").click()
    visitor.button("Release to the compiler").click()
    visitor.dialog.get_by_role("button", name="Release to the compiler").click()
    visitor.sees("Compiled from the sources · Version 5")

    visitor.go("wiki")
    visitor.button("Dismiss").click()
    visitor.dialog.get_by_role("button", name="Dismiss").click()
    expect(visitor.main.get_by_text("No disagreements were found.")).to_be_visible()
    visitor.button("Show dismissed").click()
    visitor.button("Show again").click()
    visitor.button("Show the others").click()
    visitor.check_accessibility()
    expect(visitor.button("Dismiss")).to_be_visible()
