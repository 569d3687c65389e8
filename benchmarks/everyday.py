"""How often an answer with no model is right, wrong or missing, on questions as colleagues type them.

    python benchmarks/everyday.py QUESTIONS.jsonl CORPORA [--unadded] [--half odd|even] [--kind KIND] [--show]

A question has `corpus` (a folder of CORPORA), `kind`, `question` and `answers`, which is empty if there is none.
It is right if one of them is in the first 1,500 characters of the answer or of its cited text, or if there is none
and Quoth gives none. Any other answer is wrong. docs/benchmarks.md says which questions were tuned on.
"""

import argparse
import json
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import quoth

CHARACTERS_READ = 1500


@dataclass
class Result:
    half: str
    kind: str
    grade: str
    is_answerable: bool
    # By the answer, or by one of the closest places.
    is_held: bool
    seconds: float


def plain(text):
    return " ".join(text.replace("\\", "").split())


def holds(text, answers):
    return any(plain(each) in plain(text)[:CHARACTERS_READ] for each in answers)


def grade(answer, answers):
    if answer.status == "completed":
        cited = "\n".join(citation.text for citation in answer.citations)
        return "right" if holds(answer.text, answers) or holds(cited, answers) else "wrong"
    if answer.status != "no_answer":
        raise SystemExit(f"{answer.question!r} ended as {answer.status}: {answer.error}")
    return "missed" if answers else "right"


def report(name, results):
    shares = [sum(r.grade == each for r in results) / len(results) for each in ("right", "wrong", "missed")]
    answerable = [r.is_held for r in results if r.is_answerable]
    held = f"{sum(answerable) / len(answerable):.0%}" if answerable else ""
    seconds = median(r.seconds for r in results)
    print(f"{name:16}{len(results):>10}", *(f"{s:>7.0%}" for s in shares), f"{held:>7} {seconds:>12.2f}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--unadded", action="store_true", help="ask as `quoth ask --in FOLDER` does")
    parser.add_argument("--home", type=Path, help="a data folder that has each corpus as a source already")
    parser.add_argument("--half", choices=("odd", "even"))
    parser.add_argument("--kind", action="append")
    parser.add_argument("--show", action="store_true", help="print what was not right")
    options = parser.parse_args()

    results, added = [], set()
    with tempfile.TemporaryDirectory() as scratch, quoth.open(options.home or Path(scratch, "home")) as q:
        for number, line in enumerate(options.questions.read_text("utf-8").splitlines(), 1):
            item, half = json.loads(line), "odd" if number % 2 else "even"
            if options.half not in (None, half) or item["kind"] not in (options.kind or [item["kind"]]):
                continue
            folder, answers = options.corpora / item["corpus"], item["answers"]
            if not (options.unadded or options.home or folder in added):
                q.add(folder)
                added.add(folder)
            sources = q.scope([folder]) if options.unadded else [item["corpus"]]
            started = time.process_time()
            answer = q.ask(item["question"], sources)
            seconds = time.process_time() - started
            given = grade(answer, answers)
            is_held = given == "right" or any(holds(hit.text, answers) for hit in answer.closest)
            results.append(Result(half, item["kind"], given, bool(answers), is_held, seconds))
            if options.show and given != "right":
                print(
                    f"{number} {given}{', held' * is_held}: {item['question']!r}\n    {answer.text[:400]!r}"
                )

    groups = defaultdict(list)
    for name in ("kind", "half"):
        for result in results:
            groups[getattr(result, name)].append(result)
    print(f"{'':16} questions   right   wrong  missed    held  processor s")
    for name, members in {**groups, "all": results}.items():
        report(name, members)


if __name__ == "__main__":
    main()
