"""Fits the weights in quoth/lib/statements/weights.py, and prints them.

    python benchmarks/disagreement_weights.py PAIRS... [--unrelated FOLDER]...

The files are as for disagreements.py. The tests' own pairs are always used. A label says only that two documents
disagree somewhere, so this is a logistic regression on whether any of their differing values match.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from disagreements import SECTIONS, handbooks, rows, texts_in

from quoth.lib.statements import extract
from quoth.lib.statements.gathering import compared
from quoth.lib.statements.weights import WEIGHTS

TESTS = Path(__file__).parents[1] / "tests" / "lib" / "statements" / "pairs.txt"
# What an example counts for. Unrelated documents far outnumber the pairs.
DISAGREEING, AGREEING, TESTED, STRANGERS = 2.5, 1.0, 2.0, 0.25
# A pair that is seen again, among others or as sections.
AGAIN = 0.5
# Pulls weights towards 0, against fitting what is peculiar to these examples.
PENALTY = 0.5
FOLDS = 5


def differing(documents):
    """For each two positions, the signals of their values that differ."""
    kept = [number for number, statements in enumerate(documents) if statements]
    return {
        (kept[first], kept[second]): signals
        for first, second, found in compared([documents[number] for number in kept])
        if (signals := [[match.signals[name] for name in WEIGHTS] for match in found if not match.agrees])
    }


def examples(pairs, folders):
    """Each is (signals, disagree, what it counts for, the number of its pair if any, inverted if it is seen again)."""
    documents = [extract(pair[side]["text"], pair[side]["name"]) for pair in pairs for side in "ab"]
    for number, pair in enumerate(pairs):
        for signals in differing(documents[2 * number : 2 * number + 2]).values():
            yield signals, pair["disagree"], DISAGREEING if pair["disagree"] else AGREEING, number
    for (first, second), signals in differing(documents).items():
        if first // 2 != second // 2:
            yield signals, False, STRANGERS, None
        else:
            yield signals, pairs[first // 2]["disagree"], AGAIN, ~(first // 2)
    yield from in_handbooks(pairs, documents)
    for folder in folders:
        for signals in differing([extract(text, name) for name, text in texts_in(folder).items()]).values():
            yield signals, False, STRANGERS * 3, None
    for line in TESTS.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            verdict, texts = line.replace("\\n", "\n").split(" ", 1)
            for signals in differing(list(map(extract, texts.split(" <> ")))).values():
                yield signals, verdict == "differ", TESTED / 2 if verdict == "differ" else TESTED * 2, None


def in_handbooks(pairs, documents):
    """The pairs again as sections, or the fit would learn from the manuals that long documents never disagree."""
    for n, (first, second) in enumerate(zip(handbooks(pairs, "a"), handbooks(pairs, "b"), strict=True)):
        group = range(n * SECTIONS, min((n + 1) * SECTIONS, len(pairs)))
        short = [(documents[2 * m + 1], defaultdict(lambda m=m: m)) for m in group if documents[2 * m + 1]]
        for sides in ([first, second], [first, *short]):
            bags = defaultdict(list)
            for x, y, found in compared([statements for statements, _ in sides]):
                for match in found:
                    if x == 0 and not match.agrees:
                        places = (
                            first[1][match.a.statement.start_line],
                            sides[y][1][match.b.statement.start_line],
                        )
                        bags[places].append([match.signals[name] for name in WEIGHTS])
            for (one, other), signals in bags.items():
                yield (
                    signals,
                    one == other and pairs[one]["disagree"],
                    AGAIN if one == other else STRANGERS,
                    ~one,
                )


def fit(examples):
    signals = np.array([row for example in examples for row in example[0]], float)
    owners = np.repeat(np.arange(len(examples)), [len(example[0]) for example in examples])
    disagree, counts = (np.array([example[column] for example in examples])[owners] for column in (1, 2))
    penalty = PENALTY * np.array([name != "base" for name in WEIGHTS])
    weights = np.zeros(len(WEIGHTS))
    for _ in range(40):
        odds = np.exp(np.clip(signals @ weights, -30, 30))
        chance = odds / (1 + odds)
        # Where documents disagree, their matches share one label by their odds.
        share = np.where(disagree, odds / np.bincount(owners, odds)[owners], 1) * counts
        slope = signals.T @ (share * (disagree - chance)) - penalty * weights
        curve = (signals.T * (share * chance * (1 - chance))) @ signals + np.diag(penalty)
        weights += np.linalg.solve(curve, slope)
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", type=Path, nargs="+")
    parser.add_argument("--unrelated", type=Path, action="append", default=[])
    arguments = parser.parse_args()
    pairs = [pair for path in arguments.pairs for pair in rows(path)]
    known = list(examples(pairs, arguments.unrelated))
    flagged = []
    for fold in range(FOLDS):
        left_out = set(range(fold, len(pairs), FOLDS))
        weights = fit([example for example in known if example[3] not in left_out | {~n for n in left_out}])
        flagged += [e[1] for e in known if e[3] in left_out and max(np.array(e[0], float) @ weights) > 0]
    wanted = sum(pair["disagree"] for pair in pairs)
    print(f"# Cross-validated: precision {np.mean(flagged):.0%}, recall {sum(flagged) / wanted:.0%}")
    for name, weight in zip(WEIGHTS, fit(known), strict=True):
        print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    main()
