"""How often `quotes` holds the labelled span, and how often it declines, beside BM25 over sentences.

    python benchmarks/quotes.py QUESTIONS.jsonl CORPORA [--unrelated NAME] [--vectors] [--every N]

The questions are `quoth eval`'s, all about one folder of CORPORA. With --unrelated they are also put to that
folder, and to their own with each one's paragraph removed; then no answer is the right one.
"""

import argparse
import math
import re
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

import quoth
from quoth.interfaces.evaluation import holds_span, read_questions
from quoth.lib.index.words import query_terms, terms

LIMIT = 600


class SentenceBM25:
    """The best sentences that fit the limit. It never declines."""

    def __init__(self, folder):
        texts = (file.read_text("utf-8") for file in sorted(folder.glob("*.txt")))
        self.sentences = [
            s for text in texts for s in re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n+", text) if s
        ]
        counts = [Counter(terms(sentence)) for sentence in self.sentences]
        average = fmean(count.total() for count in counts)
        self.postings = defaultdict(list)
        for number, count in enumerate(counts):
            for term, n in count.items():
                self.postings[term].append((number, n / (n + 0.3 + 0.9 * count.total() / average)))

    def answer(self, question):
        scores = Counter()
        for found in (self.postings[term] for term in sorted(set(query_terms(question)))):
            rarity = math.log1p((len(self.sentences) - len(found) + 0.5) / (len(found) + 0.5))
            scores.update({number: rarity * weight for number, weight in found})
        return " ".join(self.sentences[number] for number, _ in scores.most_common(10))[:LIMIT]


def without_own_paragraph(q, folder, questions, scratch, embed):
    """Each question's answer from a copy of the corpus that lacks its relevant files."""
    copy = Path(shutil.copytree(folder, scratch / "reduced", ignore=shutil.ignore_patterns(".git")))
    source = q.add(copy, embed=embed).id
    answers = {}
    for paths in dict.fromkeys(tuple(item.relevant) for item in questions):
        for path in paths:
            (copy / path).unlink()
        q.sync(source)
        answers |= {
            n: q.ask(i.question, [source]) for n, i in enumerate(questions) if tuple(i.relevant) == paths
        }
        for path in paths:
            shutil.copy(folder / path, copy / path)
    return [answers[n] for n in range(len(questions))]


def report(name, values, style=".1%"):
    print(f"{name:44} {format(fmean(values), style):>9}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("questions", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--unrelated")
    parser.add_argument("--vectors", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="use only every Nth question")
    options = parser.parse_args()
    questions = read_questions(options.questions)[:: options.every]
    folder = options.corpora / questions[0].corpus

    def holds(texts, limit=LIMIT):
        return [holds_span(text[:limit], i.answers) for text, i in zip(texts, questions, strict=True)]

    print(f"{len(questions)} questions")
    baseline = SentenceBM25(folder)
    report("BM25 over sentences holds the span", holds([baseline.answer(i.question) for i in questions]))
    with tempfile.TemporaryDirectory() as scratch, quoth.open(Path(scratch, "home")) as q:

        def ask_all(corpus):
            source = q.add(corpus, embed=options.vectors).id
            answers = [q.ask(item.question, [source]) for item in questions]
            if any(answer.degraded or answer.error for answer in answers):
                raise SystemExit("A search was degraded or failed, so the figures would mislead.")
            return answers

        def declined(answers):
            return [answer.status == "no_answer" for answer in answers]

        answers = ask_all(folder)
        texts = [answer.text.replace("\\", "") for answer in answers]
        report("quotes holds the span", holds(texts, None))
        report(f"  in its first {LIMIT} characters", holds(texts))
        report("  characters", [len(answer.text) for answer in answers], ".0f")
        report("  no answer", declined(answers))
        report("  warnings", [bool(answer.warnings) for answer in answers])
        if options.unrelated:
            report(
                f"no answer from {options.unrelated}", declined(ask_all(options.corpora / options.unrelated))
            )
            reduced = without_own_paragraph(q, folder, questions, Path(scratch), options.vectors)
            report("no answer without its own paragraph", declined(reduced))


if __name__ == "__main__":
    main()
