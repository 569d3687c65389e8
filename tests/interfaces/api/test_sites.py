"""Connecting a site over HTTP: naming its readers, and what its other managers may see."""

from tests.support.connecting import allow
from tests.support.mirroring import settle


def test_readers_are_named_and_other_managers_learn_no_titles(server, confluence):
    allow(server, confluence)
    page = confluence.add_page("Travel", "The quokka flies economy.")
    confluence.attach(page, "merger.mp4", b"\0\0\0\x18ftypmp42")
    owner, ada, admin = server.owner, server.member("Ada"), server.member("Cy", role="admin")
    site = {"kind": "confluence", "url": confluence.url, "credentials": {"token": confluence.token}}
    site |= {"places": ["ENG"], "embed": False}

    def connect(**options):
        made = owner.post(f"knowledge-bases/{owner.knowledge_base()}/connections", **site, **options)
        settle(server)
        return f"connections/{made['id']}"

    def readers():
        return [bool(each.found("quokka")) for each in (owner, ada, admin)]

    named = connect(permissions="quoth", readers=[ada.get("/me")["email"].upper()])
    assert readers() == [True, True, False]
    owner.patch(named, everyone=True)
    assert readers() == [True, True, True]
    owner.patch(named, everyone=False, readers=[])
    assert readers() == [True, False, False]
    assert owner.get(named)["site"]["is_only_yours"]

    source = owner.get(named)["site"]["source_id"]
    confluence.edit(page, "The quokka flies business.")
    assert owner.post(f"sources/{source}/sync")["work"]
    settle(server)
    assert owner.found("flies business")

    followed = connect()
    assert owner.get(followed)["name"] == "confluence-2"
    for path in named, followed:
        assert [each["title"] for each in owner.get(path)["site"]["left_out_pages"]] == ["merger.mp4"]
        shown = admin.get(path)["site"]
        assert (shown["left_out"], shown["left_out_pages"], shown["places"]) == ({"unsupported": 1}, [], [])
        assert admin.request("POST", f"{path}/preview", {}).status_code == 403
        assert admin.request("PATCH", path, {"places": []}).status_code == 403
    assert owner.request("PATCH", followed, {"everyone": True}).status_code == 422
    assert owner.request("POST", f"{followed}/webhook").status_code == 409
