"""The count of an exact search as evidence, which is what "there is no other" rests on."""

import json
from collections.abc import Sequence

from quoth.base.evidence import Evidence, version_of
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.tree import Tree
from quoth.lib.index.results import Results

# Each source has a count of its own, since each has its own readers.
MAX_SOURCES = 8


def count_evidence(trees: Sequence[Tree], query: Query, found: Results) -> list[tuple[Evidence, int]]:
    """For each source, its count and the number of matching lines. Nothing unless that number is certain."""
    if query.mode not in ("exact", "regex") or not found.total_is_exact or len(trees) > MAX_SOURCES:
        return []
    if len(trees) == 1:
        lines = [found.total]
    else:
        lines = [sum(each.count for each in found.file_counts if each.target == n) for n in range(len(trees))]
    if sum(lines) != found.total:
        # Only the files with most matches are counted one by one.
        return []
    return [
        (_evidence(tree, query, count), count)
        for tree, count in zip(trees, lines, strict=True)
        # A count opens for whoever may ask about its source, which is not enough for its history.
        if not (tree.provided_as or tree.is_past)
    ]


def _evidence(tree: Tree, query: Query, count: int) -> Evidence:
    """It names no file that matched, so that it holds nothing to erase when one is excluded."""
    sought = "regular expression" if query.mode == "regex" else "exact text"
    lines = [f"Searched for the {sought} {_quoted(query.text)}{', in any letter case' * query.ignore_case}."]
    if tree.only:
        lines.append("Only in the files that the question was limited to.")
    if query.globs:
        lines.append(f"Only in paths: {_quoted(*query.globs)}.")
    if query.exclude:
        lines.append(f"Not in paths: {_quoted(*query.exclude)}.")
    lines += [
        f"Matching lines: {count:,}.",
        "Files that Quoth skips or was told to leave out were not searched.",
    ]
    text = "\n".join(lines)
    return Evidence(
        "search", tree.source_id, tree.name, tree.revision, "", version_of(text), "", 1, len(lines), text
    )


def _quoted(*texts: str) -> str:
    return ", ".join(json.dumps(text, ensure_ascii=False) for text in texts)
