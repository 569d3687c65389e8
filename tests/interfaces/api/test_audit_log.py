import ast
import csv
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path

import quoth

SOURCE = Path(quoth.__file__).parent


def test_the_log_reads_as_sentences_with_todays_names_and_keeps_private_names_private(server):
    owner, mia = server.owner, server.member("=Mia")
    log = f"{owner.organisation}/audit"

    def sentences(**filters):
        return [entry["sentence"] for entry in owner.get(log, **filters)]

    base = owner.knowledge_base(name="Legal")
    source = owner.source(base, name="Contracts")
    owner.put(f"knowledge-bases/{base}/roles/person/{mia.id}", role="editor")
    hidden = mia.source(mia.knowledge_base(name="Job hunt", private=True), name="Applications")
    owner.patch(f"sources/{source}", name="Agreements")
    me = owner.get("/me")["name"]

    added, *rest = sentences(about=mia.id)
    assert added.startswith(f"=Mia added a source (#{hidden[4:10]}) to a knowledge base (#")
    assert rest == [f"{me} gave =Mia the role of editor in Legal."]
    assert sentences(about=source) == [f"{me} added Agreements to Legal."]
    assert sentences(topic="access", language="zh-Hans") == [f"{me} 将 =Mia 设为 Legal 的编辑者。"]
    everything, today = sentences(), datetime.now(UTC).date()
    assert sentences(limit=2) + sentences(offset=2) == everything
    assert sentences(since=str(today - timedelta(1)), until=str(today)) == everything
    assert sentences(until=str(today - timedelta(2))) == sentences(since=str(today + timedelta(1))) == []

    exported = owner.request("GET", f"{log}.csv")
    rows = list(csv.DictReader(exported.text.splitlines()))
    assert [row["what"].removeprefix("'") for row in rows] == everything and rows[0]["actor"] == "'=Mia"
    assert "Applications" not in exported.text and "Job hunt" not in exported.text
    assert mia.refusal("GET", f"{log}.csv") == (403, "forbidden")


def test_every_action_that_is_audited_has_a_sentence():
    table = tomllib.loads((SOURCE / "platform/access/audit_sentences.toml").read_text("utf-8"))
    worded = {key.split()[0] for topic in table.values() for key in topic}
    audited = {
        argument.value
        for text in (path.read_text("utf-8") for path in SOURCE.rglob("*.py"))
        if "audit" in text
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2].startswith("audit")
        for argument in node.args
        if isinstance(argument, ast.Constant) and isinstance(argument.value, str)
    }
    assert len(audited) > 40 and audited - worded == set()
