"""One list from two searches: of code and documents, and of issues and pull requests.

Threads repeat the words of every question, and there can be far more of them than files. So they are searched apart,
which leaves the files' order as it would be without them, and they are given only some places among those.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from quoth.lib.index.results import MAX_FILE_COUNTS, Match, Results, TermWeights
from quoth.lib.index.words import terms

# A thread may take the last place of every run of this many.
ONE_IN = 5
# How many of the best files a thread is compared with.
COMPARED = 5
# To get a place, a thread must hold this much as large a share of the query as they do, or be nearer in meaning.
AS_GOOD = 0.8
# The best thread comes first if the files hold less than this share of the query, and it holds this much more.
POOR_SHARE = 0.5
LEAD = 0.3
_CHARACTERS_READ = 4000


def blend(files: Results, threads: Results, limit: int) -> Results:
    """Two ranked searches as one."""
    share = _share_of_query(files.weights, threads.weights)
    rivals = files.matches[:COMPARED]
    to_beat = max(map(share, rivals), default=0)
    nearest = max((match.similarity for match in rivals if match.similarity is not None), default=math.inf)
    considered = threads.matches[: max(COMPARED, limit // ONE_IN + 1)]
    placed = [
        each for each in considered if share(each) >= AS_GOOD * to_beat or (each.similarity or 0) > nearest
    ]
    leads = placed and to_beat < POOR_SHARE and share(placed[0]) >= to_beat + LEAD
    matches = list(files.matches)
    for number, match in enumerate(placed, 1):
        matches.insert(0 if leads and number == 1 else number * ONE_IN - 1, match)
    matches += [match for match in threads.matches if match not in placed]
    return _as_one(files, threads, _with_falling_scores(matches), limit)


def append(files: Results, threads: Results, limit: int) -> Results:
    """Two searches for exact text or for names as one, with every file before any thread."""
    return _as_one(files, threads, [*files.matches, *threads.matches], limit)


def among(results: Results, positions: Sequence[int]) -> Results:
    """The results of searching some trees, with each target as its position among all."""
    return replace(
        results,
        matches=[replace(match, target=positions[match.target]) for match in results.matches],
        file_counts=[count._replace(target=positions[count.target]) for count in results.file_counts],
    )


def _as_one(files: Results, threads: Results, matches: list[Match], limit: int) -> Results:
    return Results(
        matches[:limit],
        files.total + threads.total,
        files.total_is_exact and threads.total_is_exact,
        [*files.file_counts, *threads.file_counts][:MAX_FILE_COUNTS],
        files.truncated or threads.truncated or len(matches) > limit,
        list(dict.fromkeys([*files.degraded, *threads.degraded])),
        [*files.damaged, *threads.damaged],
    )


def _share_of_query(*corpora: TermWeights) -> Callable[[Match], float]:
    """Each search scores on a scale of its own. This is common to both: how much of the query's rarity a match holds."""
    chunks = sum(corpus.documents for corpus in corpora)
    holding = {
        term: sum(each.frequency.get(term, 0) for each in corpora)
        for corpus in corpora
        for term in corpus.frequency
    }
    rarity = {term: math.log1p(chunks / count) for term, count in holding.items() if count}

    def share(match: Match) -> float:
        held = set(
            terms(f"{match.path} {match.scope.name if match.scope else ''} {match.text[:_CHARACTERS_READ]}")
        )
        return sum(rarity[term] for term in held & rarity.keys()) / (sum(rarity.values()) or 1)

    return share


def _with_falling_scores(matches: list[Match]) -> list[Match]:
    scores = sorted((match.score for match in matches), reverse=True)
    return [replace(match, score=score) for match, score in zip(matches, scores, strict=True)]
