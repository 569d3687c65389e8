"""How often the evidence in `explore`'s first request includes a relevant file, and how large that request is.

    python benchmarks/first_request.py QUESTIONS.jsonl CORPORA [--home FOLDER] [--half tuned|held-out] [--show N...]

QUESTIONS is in `quoth eval`'s format, and CORPORA has a folder for each corpus. No model is involved: a server on
loopback takes each first request and gives up. Search is lexical. Run it from the repository's root.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import fmean, median

import quoth

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.model_server import ModelServer, call, completion

TUNED_ON = {"django", "pytest", "requests"}


def measure(q, server, question):
    started = time.process_time()
    answer = q.ask(question["question"], [question["corpus"]], model="listener")
    assert answer.status == "no_answer", answer.error
    request, relevant = server.requests.pop(), set(question["relevant"])
    paths = {
        key: {file["path"] for file in request.opening.get(key, ())} for key in ("found", "uses", "others")
    }
    return request, {
        "in evidence": bool(paths["found"] & relevant),
        "anywhere": bool(set().union(*paths.values()) & relevant),
        "files": len(paths["found"]),
        "bytes": int(request.headers["content-length"]),
        "seconds": time.process_time() - started,
    }


def report(label, rows):
    column = {name: [row[name] for row in rows] for name in rows[0]}
    print(
        f"{label:9} {len(rows):3} questions: a relevant file in the evidence {fmean(column['in evidence']):.1%}, "
        f"or in a pointer {fmean(column['anywhere']):.1%}; median {median(column['files']):.0f} files, "
        f"{median(column['bytes']) / 1000:.1f} KB (most {max(column['bytes']) / 1000:.1f}), "
        f"{median(column['seconds']):.2f} s of processor time a turn"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("questions", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--home", type=Path, help="keep the indexes here for the next run")
    parser.add_argument("--half", choices=["tuned", "held-out"])
    parser.add_argument("--show", type=int, nargs="+", help="print the requests for these questions, from 0")
    arguments = parser.parse_args()
    halves = {"tuned": [], "held-out": []}
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer() as server,
        quoth.open(arguments.home or Path(scratch)) as q,
    ):
        server.fallback = lambda request: completion(call("no_answer"))
        if "listener" in [model.name for model in q.models()]:
            q.remove_model("listener")
        server.add_to(q, "listener")
        for number, line in enumerate(arguments.questions.read_text("utf-8").splitlines()):
            question = json.loads(line)
            half = "tuned" if question["corpus"] in TUNED_ON else "held-out"
            if arguments.half not in (None, half) or number not in (arguments.show or [number]):
                continue
            if question["corpus"] not in [source.name for source in q.sources()]:
                q.add(arguments.corpora / question["corpus"], name=question["corpus"], embed=False)
            request, row = measure(q, server, question)
            halves[half].append(row)
            if arguments.show:
                print(request.body["messages"][-1]["content"], question["relevant"], sep="\n", end="\n\n")
        q.remove_model("listener")
    for label, rows in (halves | {"all": halves["tuned"] + halves["held-out"]}).items():
        if rows:
            report(label, rows)


if __name__ == "__main__":
    main()
