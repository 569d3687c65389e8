import pytest
from playwright.sync_api import expect


@pytest.mark.long
def test_an_admin_ends_a_share_hands_over_and_deletes_a_workspace(server, visit):
    owner, leaver, heir = server.owner, server.member("Leaver"), server.member("Heir")
    base = leaver.knowledge_base(name="Opening times", private=True)
    leaver.source(base, {"hours.txt": "The library closes at nine on Fridays.\n"})
    leaver.put(f"knowledge-bases/{base}/roles/person/{server.member('Reader').id}", role="viewer")
    leaver.source(leaver.knowledge_base(private=True), name="Diary")
    # Nobody could read all of this one, so it waits for an admin.
    gone = server.member("Gone")
    waiting = gone.knowledge_base(name="Budgets", private=True)
    gone.put(f"knowledge-bases/{waiting}/roles/person/{heir.id}", role="viewer")
    budget = gone.source(waiting)
    gone.put(f"sources/{budget}/readers/knowledge_base/{waiting}", level="ask")
    owner.delete(f"members/{gone.id}")
    turn = leaver.ask("When does the library close on Fridays?")

    sharer = visit(leaver)
    sharer.open(turn)
    sharer.button("Share this answer").click()
    sharer.field("Who can open it").select_option(label="Any account on this server")
    sharer.button("Create link").click()
    expect(sharer.field("Share link")).to_be_visible()
    sharer.page.goto(f"{sharer.url}/account")
    sharer.sees("Any account on this server · Opened by 0 people")
    sharer.button("Delete account").click()
    sharer.sees("Yours alone, and erased with every file: Diary.")
    sharer.sees("Reader will manage it")
    sharer.page.close()

    admin = visit(owner)
    admin.go("organisation?tab=shares")
    admin.sees("Shared by Leaver")
    admin.button("Stop sharing").click()
    admin.dialog.get_by_role("button", name="Stop sharing").click()
    admin.sees("Nobody is sharing an answer.")

    admin.go("members")
    admin.button("Hand over").click()
    admin.field("Hand over to").select_option(heir.id)
    admin.dialog.get_by_role("button", name="Hand over").click()
    expect(admin.page.get_by_text("Budgets")).to_have_count(0)
    admin.button("Edit Leaver").click()
    admin.page.get_by_role("menuitem", name="Remove from the organisation").click()
    admin.sees("A private knowledge base")
    admin.field("Hand over to").select_option(heir.id)
    admin.sees("Heir will manage it")
    admin.check_accessibility()
    admin.button("Remove").click()
    expect(admin.dialog).to_have_count(0)
    expect(admin.main.get_by_text("leaver@example.com")).to_have_count(0)
    assert {base, waiting} <= {
        each["id"] for each in heir.get("knowledge-bases") if each["role"] == "manager"
    }

    doomed = owner.post(f"{owner.organisation}/workspaces", name="Old project")["id"]
    member = server.member("Member", workspace_id=doomed)
    member.source(member.knowledge_base(private=True), {"notes.txt": "Tapirs swim.\n"})
    admin.go("organisation?tab=workspaces")
    admin.button("Delete Old project").click()
    admin.sees("1 source (1 private), with 1 uploaded file")
    admin.field("Its name, to confirm").fill("Old project")
    admin.button("Delete for good").click()
    expect(admin.page.get_by_text("Old project")).to_have_count(0)
