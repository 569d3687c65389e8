"""One rule for every kind of name."""

import pytest

from quoth.base.errors import InvalidInput
from quoth.platform.identity.claims import identity_from
from tests.support.repository import write_files
from tests.support.scim import GROUP, Scim

pytestmark = pytest.mark.only_sqlite

HIDDEN = ["a\u202eb", "a\u2028b", "a\x9bb", "a\u200bb", "a\u2066b", "a\ufeffb"]
# A Persian word with its non-joiner, an emoji with its joiner, and an ideographic space.
FINE = "می\u200cخواهم 👩\u200d💻 日本\u3000語"


def test_typed_names_refuse_hidden_characters(server):
    owner = server.owner
    base = owner.knowledge_base()
    source = owner.source(base)
    for name in HIDDEN:
        for method, path, more in (
            ("POST", "knowledge-bases", {}),
            ("POST", "groups", {}),
            ("POST", f"knowledge-bases/{base}/sources", {"kind": "uploads"}),
            ("PATCH", f"sources/{source}", {}),
            ("PATCH", "/me", {}),
        ):
            response = owner.request(method, path, json={"name": name, **more})
            assert "hidden or control" in response.json()["error"]["message"], (path, name)
    assert owner.patch(f"sources/{source}", name=FINE)["name"] == FINE

    scim = Scim(server, owner)
    assert scim.refusal("POST", "Groups", {"schemas": [GROUP], "displayName": HIDDEN[0]}) == 400
    scim.add_user("ada@example.com", displayName="A\u202eda\u2028L\x9b")
    assert "Ada L" in [member["name"] for member in owner.get("members")]


def test_a_sign_on_providers_names_lose_them_and_no_group_passes_for_another(q):
    claims = {"iss": "https://id.test", "sub": "1", "email": "ada@example.com", "email_verified": True}
    settings = q.app.settings.model_copy(update={"oidc_domains": ["example.com"]})
    identity = identity_from(settings, [claims | {"name": "A\u202eda", "groups": ["ad\u200bmins", FINE]}])
    assert (identity.name, identity.groups) == ("Ada", {"ad\ufffdmins", FINE})


def test_the_terminal_marks_them_in_paths(q, cli, tmp_path):
    q.add(write_files(tmp_path / "notes", {"a\u202eb\u2028c\x9b.txt": "Numbat.\n"}))
    assert "a\ufffdb\ufffdc\ufffd.txt:1" in cli("search", "Numbat").stdout


def test_a_folders_name_loses_them(q, tmp_path):
    folder = tmp_path / "re\u202eport\u2028s\x9b"
    folder.mkdir()
    (folder / "a.txt").write_text("Numbat.\n")
    for options in ({"name": HIDDEN[0]}, {"kb": HIDDEN[1]}):
        with pytest.raises(InvalidInput):
            q.add(folder, **options)
    assert q.add(folder).name == "report s"
