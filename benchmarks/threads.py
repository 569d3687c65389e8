"""Whether issues push code out of a search or of `explore`'s first request, and whether they are still found.

    python benchmarks/threads.py FLASK_HISTORY CORPORA DATA [--hybrid] [--commits N]

Flask's code (CORPORA/flask) is served by the GitHub mock, first alone and then with issues: its latest commit
messages, its change log's entries, and the paragraphs of XQuAD. DATA holds code-ask.jsonl and xquad-en.jsonl.
Run it from the repository's root.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean

import quoth

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.hosts.github import GitHub
from tests.support.model_server import ModelServer, call, completion

REPOSITORY = "pallets/flask"
# A commit's body of this length is an issue without a title, and its first line is the question.
LONG_BODY = 150
ASKED = 60


def questions_in(file, corpus):
    rows = map(json.loads, file.read_text("utf-8").splitlines())
    return [(row["question"], set(row["relevant"])) for row in rows if row["corpus"] == corpus]


def code_of(folder):
    files = (path for path in folder.rglob("*") if path.suffix in (".py", ".rst", ".md", ".toml"))
    return {path.relative_to(folder).as_posix(): path.read_text("utf-8") for path in files}


def add_issues(github, arguments):
    """Returns the questions that only an issue answers: those on Flask, and those on other things."""

    def add(title, body):
        return f"issue-{github.add_issue(REPOSITORY, title, body)}.md"

    log = ["git", "-C", arguments.history, "log", "--no-merges", "--format=%B%x00"]
    messages = subprocess.run(log, capture_output=True, text=True, check=True).stdout.split("\0")
    on_flask = []
    for number, message in enumerate(messages):
        title, _, body = message.strip().partition("\n")
        if (
            len(body) >= LONG_BODY
            and "Bump" not in title
            and len(title.split()) > 3
            and len(on_flask) < ASKED
        ):
            on_flask.append((title, {add("Untitled", body)}))
        elif title and number < arguments.commits:
            add(title, body)
    for entry in re.findall(
        r"(?m)^-   (.*(?:\n    .*)*)", (arguments.corpora / "flask/CHANGES.rst").read_text("utf-8")
    ):
        add(" ".join(entry.split()[:10]), " ".join(entry.split()))
    paragraphs = sorted((arguments.corpora / "xquad-en").glob("*.txt"))
    paths = {file.name: add(*file.read_text("utf-8").split("\n", 1)) for file in paragraphs}
    asked = questions_in(arguments.data / "xquad-en.jsonl", "xquad-en")
    return on_flask, [
        (text, {paths[each] for each in relevant}) for text, relevant in asked[:: len(asked) // ASKED]
    ]


def report(label, q, server, questions, sources=None):
    rows = []
    for question, relevant in questions:
        hits = [hit.path for hit in q.search(question, sources)]
        q.ask(question, sources, model="listener")
        shown = {file["path"] for file in server.requests.pop().opening.get("found", ())}
        found = [bool(relevant.intersection(paths)) for paths in (hits[:1], hits[:5], hits, shown)]
        rows.append([*found, hits[0].startswith("issue-")])
    first, five, ten, request, issue = (fmean(column) for column in zip(*rows, strict=True))
    print(
        f"{label:34} {len(rows):3} questions: first {first:.0%}, in five {five:.0%}, in ten {ten:.0%}, "
        f"in the first request {request:.0%}; an issue comes first {issue:.0%}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("history", "corpora", "data"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--hybrid", action="store_true", help="search by meaning too, which embeds it all")
    parser.add_argument("--commits", type=int, default=1000)
    arguments = parser.parse_args()
    os.environ["QUOTH_SEARCH_ROUTE"] = "hybrid" if arguments.hybrid else "lexical"
    on_code = questions_in(arguments.data / "code-ask.jsonl", "flask")
    with (
        tempfile.TemporaryDirectory() as home,
        GitHub() as github,
        ModelServer() as server,
        quoth.open(home) as q,
    ):
        server.fallback = lambda request: completion(call("no_answer"))
        server.add_to(q, "listener")
        github.add_organisation("pallets")
        github.add_repository(REPOSITORY, code_of(arguments.corpora / "flask"))
        q.connect("github", github.url, "pallets", token=github.token())
        report("Code, alone", q, server, on_code)
        on_flask, on_others = add_issues(github, arguments)
        issues = q.sync("flask#issues").files
        report(f"Code, with {issues:,} issues", q, server, on_code)
        report("An issue, by its commit's title", q, server, on_flask)
        report("  the same, searching only issues", q, server, on_flask, ["flask#issues"])
        report("An issue, by a question of XQuAD", q, server, on_others)


if __name__ == "__main__":
    main()
