import json
import logging

from quoth.base.logs import JsonFormatter
from tests.support.model_server import answer, read


def test_a_whole_answer_logs_its_calls_and_no_content(q, repo, model, caplog):
    q.add(repo.path)
    model.add_to(q, key="sk-marker")
    model.script(read("README.md"), answer("Marker claim. [R1]"))

    with caplog.at_level(logging.DEBUG):
        q.ask("Marker question about refunds?")

    lines = [JsonFormatter().format(record) for record in caplog.records if record.name.startswith("quoth")]
    calls = [entry for entry in map(json.loads, lines) if entry["event"] == "model_call"]
    assert [(entry["model"], entry["state"], entry["input_tokens"]) for entry in calls] == [
        ("scripted", "settled", 100)
    ] * 2
    assert not any(word in line.lower() for line in lines for word in ("marker", "refunds", "readme"))


def test_a_librarys_arguments_and_an_exceptions_message_are_left_out(caplog):
    words = "private words"
    try:
        raise ValueError(words)
    except ValueError:
        logging.getLogger("some.library").exception("cannot parse %s", words)

    entry = json.loads(line := JsonFormatter().format(caplog.records[0]))

    assert words not in line
    assert entry["event"] == "cannot parse %s" and entry["exception"].startswith("ValueError < test_logs.py:")
