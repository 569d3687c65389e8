"""A tour written by a model in the relay's seat: what it costs, what it teaches, and what an update takes.

    python benchmarks/tour.py flask|quoth REPOSITORY OUT [--port N]

Requests appear in OUT/seat, as relay.py's FolderRelay describes. Once the tour is written, OUT/reader holds it and
the ten questions of data/tour_questions.json, for a model that sees nothing else; grade its answers against each
`reference`. Then one function is changed in a clone, and a standing budget brings the tour up to date.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

from relay import FolderRelay

import quoth
from quoth.knowledge.wiki import compiling, markup, touring

QUESTIONS = Path(__file__).with_name("data") / "tour_questions.json"
# A seat takes longer than a provider, and answers all the chapters' requests together.
PATIENCE_SECONDS = 2 * 60 * 60


def git(folder, *arguments):
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def spent(relay):
    """Since the last look. A token is counted as four bytes."""
    sent, received = relay.sizes, relay.reply_sizes
    line = f"{len(sent)} calls, about {sum(sent) // 4:,} tokens in and {sum(received) // 4:,} out"
    sent.clear()
    received.clear()
    return line


def chapters_of(q, source):
    return [q.wiki.read(each.page_id, max_tokens=200_000) for each in q.wiki.tour(source).chapters]


def write_tour(q, relay, name, reader):
    estimate = q.wiki.estimate(name, "relay", only="tour")
    print(f"Estimate: up to {estimate.calls} calls and {estimate.input_bytes // 4:,} tokens in", flush=True)
    (built,) = q.wiki.build(name, model="relay", only="tour")
    print(f"Tour {built.run.state}: {spent(relay)}")
    chapters = chapters_of(q, name)
    text = "\n".join(markup.readable(each.text) for each in chapters)
    citations = sum(len(each.citations) for each in chapters)
    print(f"{len(text.split()):,} words, {citations:,} citations, {text.count('```mermaid')} diagrams")
    print(q.wiki.read(built.coverage_id).text.partition("The model's topic pages")[0], flush=True)
    reader.mkdir()
    (reader / "tour.md").write_text(text, "utf-8")


def update_tour(q, relay, name, clone, change):
    file = clone / change["path"]
    text = file.read_text("utf-8")
    assert text.count(change["old"]) == 1, "the function to change is not there"
    file.write_text(text.replace(change["old"], change["new"]), "utf-8")
    git(clone, "commit", "--all", "--message", "Change one function")

    def outdated():
        return sum(len(each.outdated) for each in q.wiki.tour(name).chapters)

    q.sync(name)
    sections = sum(each.text.count("\n## ") + 1 for each in chapters_of(q, name))
    print(f"After a one-function commit, {outdated()} of {sections} sections are out of date", flush=True)
    q.wiki.set_standing_budget(name, model="relay", max_calls=20)
    print(f"Update: {spent(relay)}; {outdated()} left out of date")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("name", choices=["flask", "quoth"])
    parser.add_argument("repository", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--port", type=int, default=8791)
    options = parser.parse_args()
    name, out = options.name, options.out.resolve()
    case = json.loads(QUESTIONS.read_text("utf-8"))[name]

    os.environ["QUOTH_MODEL_TIMEOUT_SECONDS"] = str(PATIENCE_SECONDS)
    compiling.DEADLINE_SECONDS, touring.CHAPTERS_AT_ONCE = PATIENCE_SECONDS, 12
    relay = FolderRelay(options.port, out / "seat")
    git(out, "clone", options.repository.resolve(), name)
    try:
        with quoth.open(out / "home") as q:
            entry = {"base_url": relay.url, "context_window": 200_000, "local": False}
            q.add_model("relay", profile="openai", model_id="relay", **entry)
            # The questions and their answers are kept from the writer.
            q.add(out / name, embed=False, exclude=["/benchmarks/data/"])
            write_tour(q, relay, name, out / "reader")
            asked = (f"{number}. {each['question']}\n" for number, each in enumerate(case["questions"], 1))
            (out / "reader/questions.md").write_text("".join(asked), "utf-8")
            update_tour(q, relay, name, out / name, case["change"])
    finally:
        relay.close()


if __name__ == "__main__":
    main()
