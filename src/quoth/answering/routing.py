"""Choosing between the person's sources and the product guide."""

from quoth.answering.relevance import best_fit, rank_pieces
from quoth.answering.workbench import Workbench
from quoth.context.follow_ups import Topic
from quoth.knowledge.guide import guide_tree

# By this much of the question, the guide must fit better than any of the person's own sources.
LEAD = 0.2


def prefer_guide(bench: Workbench, topic: Topic) -> bool:
    """For a question that may be about Quoth. If the guide fits it best, the answerer looks there first."""
    root = bench.add_root(guide_tree())
    own = best_fit(rank_pieces(bench, topic)) if bench.first_roots else None
    if own is not None and best_fit(rank_pieces(bench, topic, [root])) < own + LEAD:
        del bench.trees[root]
        return False
    bench.first_roots = [root]
    # How well the sources could be searched no longer bears on the answer.
    bench.degraded.clear()
    return True
