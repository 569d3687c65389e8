"""Telling which file another one became, by the lines that they share."""

from collections import Counter, defaultdict
from collections.abc import Mapping

LEAST_LIKENESS = 0.5
# A line that this many files hold says nothing about any of them, and would make pairing quadratic.
COMMON = 50


def likeness(first: str, second: str) -> float:
    """From 0 to 1: the share of the longer text's distinct lines that both hold."""
    old, new = _lines(first), _lines(second)
    return len(old & new) / max(len(old), len(new), 1)


def pair_up(removed: Mapping[str, str], added: Mapping[str, str]) -> dict[str, str]:
    """For texts by path: each new path that is a rename, with its old path. The most alike pair first."""
    holders: dict[str, list[str]] = defaultdict(list)
    for path, text in removed.items():
        for line in _lines(text):
            holders[line].append(path)
    scored = []
    for path, text in added.items():
        telling = (holders[line] for line in _lines(text) if len(holders[line]) <= COMMON)
        shared = Counter(old for paths in telling for old in paths)
        best = sorted(shared, key=lambda old: (-shared[old], old))[:3]
        scored += [(-likeness(removed[old], text), path, old) for old in best]
    pairs: dict[str, str] = {}
    taken = set()
    for score, path, old in sorted(scored):
        if -score >= LEAST_LIKENESS and path not in pairs and old not in taken:
            pairs[path] = old
            taken.add(old)
    return pairs


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""}
