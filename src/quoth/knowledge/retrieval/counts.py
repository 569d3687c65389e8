"""The count of an exact search as evidence, which is what "there is no other" rests on."""

import json
from collections import Counter
from collections.abc import Sequence

from quoth.base.evidence import Count, Evidence, Provenance, version_of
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
    trees_of_site = Counter(tree.site for tree in trees if tree.site)
    return [
        (_evidence(tree, query, count, [each.path for each in found.file_counts if each.target == n]), count)
        for n, (tree, count) in enumerate(zip(trees, lines, strict=True))
        # A count opens for whoever may ask about its source, which is not enough for its history.
        if not (tree.provided_as or tree.is_past)
        # The count of some of a site's pages would pass for that of all.
        and not (tree.site and trees_of_site[tree.site] > 1)
    ]


def _evidence(tree: Tree, query: Query, count: int, paths: Sequence[str]) -> Evidence:
    """Its text names no file that matched. It tells of what those hold, though, so it is erased with any of them."""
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
    is_regex = query.mode == "regex"
    counted = Count(
        query.text, is_regex, query.ignore_case, (*query.globs,), (*query.exclude,), tree.only, count
    )
    return Evidence(
        kind="search",
        source_id=tree.source_id,
        source=tree.name,
        revision=tree.revision,
        path="",
        version=version_of(text),
        blob="",
        start_line=1,
        end_line=len(lines),
        text=text,
        provenance=Provenance(paths=tuple(paths), count=counted),
        ref=tree.revision.ref if tree.is_elsewhere else "",
    )


def _quoted(*texts: str) -> str:
    return ", ".join(json.dumps(text, ensure_ascii=False) for text in texts)
