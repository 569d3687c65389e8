"""One rule for every kind of name."""

import pytest

from quoth.base.errors import InvalidInput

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


def test_a_folders_name_loses_them(q, tmp_path):
    folder = tmp_path / "re\u202eport\u2028s\x9b"
    folder.mkdir()
    (folder / "a.txt").write_text("Numbat.\n")
    for options in ({"name": HIDDEN[0]}, {"kb": HIDDEN[1]}):
        with pytest.raises(InvalidInput):
            q.add(folder, **options)
    assert q.add(folder).name == "report s"
