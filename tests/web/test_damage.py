from playwright.sync_api import expect

from tests.support import damage
from tests.support.server import wait_for
from tests.support.sources import REFUND_QUESTION


def test_pages_tell_of_a_failing_sync_and_of_a_source_that_was_left_out(server, repo, shop, visit):
    owner = visit(server.owner)
    owner.go()
    owner.ask(REFUND_QUESTION)
    expect(owner.button("Evidence 1")).to_be_visible()
    repo.path.rename(repo.path.with_name("away"))
    server.owner.post(f"sources/{shop}/sync")
    wait_for(lambda: server.owner.get(f"sources/{shop}")["settings"]["error"])

    owner.button("Evidence 1").click()
    expect(owner.evidence).to_contain_text("Unchanged when last checked, on")
    expect(owner.evidence).not_to_contain_text("Still the same today")

    server.owner.source(server.owner.knowledge_base(), {"a.md": "Refunds are accepted within 14 days.\n"})
    damage.delete_store(server.app.storage.files_of(shop, "mirror").git.path)
    server.app.storage.close()
    owner.go()
    owner.ask(REFUND_QUESTION)
    owner.sees("Left out, because Quoth’s copy is damaged: shop.")
    owner.go("search?q=refunds")
    owner.sees("Left out, because Quoth’s copy is damaged: shop.")


def test_a_path_cannot_reverse_itself(server, visit):
    source = server.owner.source(server.owner.knowledge_base(), {"re\u202etxt.md": "Numbat.\n"})
    owner = visit(server.owner)
    for page in (f"sources/{source}/browse", "search?q=numbat"):
        owner.go(page)
        expect(owner.main).to_contain_text("re\ufffdtxt.md")
