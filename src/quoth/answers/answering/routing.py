"""Choosing between the person's sources and the product guide."""

from quoth.answers.answering.relevance import CONFIDENT, confidence, rank_thoughts
from quoth.answers.answering.research import Research
from quoth.answers.context.follow_ups import Topic
from quoth.knowledge.guide.tree import guide_tree

# By this much confidence, the guide must lead the person's own sources.
LEAD = 0.12


def guide_topic(research: Research, topic: Topic, task: str | None) -> Topic | None:
    """What to look for in the guide, which is then searched in place of the sources. None if they come first.

    `task` is the guide's heading for what the question seems to ask in other words.
    """
    root = research.add_root(guide_tree())
    own = confidence(rank_thoughts(research, topic)) if research.first_roots else -LEAD
    guide = confidence(rank_thoughts(research, topic, [root]))
    if task and own < CONFIDENT:
        topic = Topic(task)
    elif guide < own + LEAD:
        research.remove_root(root)
        return None
    research.look_first_in(root)
    return topic
