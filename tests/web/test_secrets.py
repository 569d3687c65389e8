import pytest
from playwright.sync_api import expect

from tests.support.planted import planted


@pytest.mark.long
def test_a_manager_releases_a_match_and_masks_it_again(server, visit):
    secrets = planted()[:12]
    source = server.owner.source(server.owner.knowledge_base(), {each.path: each.text for each in secrets})
    owner = visit(server.owner)
    owner.go(f"sources/{source}")
    row = owner.page.locator(".item", has_text="billing.py:1")

    row.get_by_role("button", name="Release").click()
    owner.dialog.get_by_role("button", name="Release").click()
    expect(row).to_contain_text("Released")
    owner.check_accessibility()
    assert server.owner.found(secrets[0].value) == ["billing.py"]

    row.get_by_role("button", name="Mask again").click()
    expect(row).not_to_contain_text("Released")
    row.get_by_role("link").click()
    expect(owner.main).to_contain_text('STRIPE_KEY = "«masked»"')
