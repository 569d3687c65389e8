from playwright.sync_api import expect

from tests.support.server import wait_for
from tests.support.tours import CHECKOUT, TourModel


def test_a_tour_is_steered_written_read_and_kept_up_to_date(q, server, model, visit):
    model.add_to(q)
    model.fallback = guide = TourModel()
    guide.chapters["Paying"] += "\n\n```mermaid\nflowchart TD\n  check_out -->|sums| total\n```"
    guide.rewritten = "## S1\n\nA quarter is added {src/checkout.py:10}."
    owner = server.owner
    source = owner.source(
        owner.knowledge_base(), {"README.md": "# Shop", "src/checkout.py": CHECKOUT}, name="shop"
    )
    visitor = visit(owner)
    visitor.go("wiki")

    visitor.button("Tour settings").click()
    visitor.field("Outline").fill("## Paying")
    visitor.dialog.get_by_role("checkbox").check()
    visitor.button("Save").click()
    visitor.button("Write with a model").click()
    visitor.field("What to write").select_option("tour")
    visitor.sees("Tour: up to 1 chapter to write")
    visitor.button("Start").click()
    visitor.sees("The model has finished (2 calls)")

    visitor.main.get_by_role("link", name="Take the tour").click()
    contents = visitor.main.get_by_role("navigation", name="Contents")
    contents.get_by_role("link", name="Paying").click()
    expect(contents.get_by_role("button")).to_have_text(["The flow", "Totals"])
    visitor.check_accessibility()

    owner.upload(source, {"src/checkout.py": CHECKOUT.replace("1.2", "1.25")})
    wait_for(lambda: [owner.get("wikis")[0]["run"][name] for name in ("state", "calls")] == ["finished", 1])
    visitor.page.reload()
    visitor.sees("A quarter is added")
