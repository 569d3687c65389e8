"""Choosing between the person's sources and the product guide."""

from quoth.answers.answering.relevance import confidence, rank_thoughts
from quoth.answers.answering.research import Research
from quoth.answers.context.follow_ups import Topic
from quoth.knowledge.guide.tree import guide_tree

# By this much confidence, the guide must lead the person's own sources.
LEAD = 0.12


def prefer_guide(research: Research, topic: Topic) -> bool:
    """For a question that may be about Quoth. If the guide fits it best, the answerer looks there first."""
    root = research.add_root(guide_tree())
    own = confidence(rank_thoughts(research, topic)) if research.first_roots else None
    if own is not None and confidence(rank_thoughts(research, topic, [root])) < own + LEAD:
        research.remove_root(root)
        return False
    research.look_first_in(root)
    return True
