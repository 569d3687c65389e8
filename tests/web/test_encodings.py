import pytest
from playwright.sync_api import expect

from tests.interfaces.test_encodings import FARES, QUESTION


@pytest.mark.long
@pytest.mark.only_sqlite
def test_an_ambiguous_file_is_named_until_the_encoding_is_set(server, visit):
    source = server.owner.source(server.owner.knowledge_base(), {"fares.txt": FARES})
    turn = server.owner.ask(QUESTION)
    owner = visit(server.owner)
    owner.open(turn)
    warnings = owner.page.get_by_text("The encoding of fares.txt is ambiguous")
    expect(warnings).to_have_count(1)
    owner.page.locator(".citations .citation").click()
    expect(warnings).to_have_count(2)

    owner.go(f"sources/{source}")
    expect(owner.main).to_contain_text("Ambiguous encoding")
    owner.main.get_by_role("button", name="More").first.click()
    owner.page.get_by_role("menuitem", name="Settings").click()
    owner.dialog.get_by_label("Encoding").fill("cp1252")
    owner.dialog.get_by_role("button", name="Save").click()
    expect(owner.main).not_to_contain_text("Ambiguous encoding")
