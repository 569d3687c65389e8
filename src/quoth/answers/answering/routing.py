"""Choosing between the person's sources and the product guide."""

from quoth.answers.answering.relevance import CONFIDENT, PLAUSIBLE, confidence, rank_thoughts
from quoth.answers.answering.research import Research
from quoth.answers.context.follow_ups import Topic
from quoth.knowledge.guide.questions import names_quoth, task_asked
from quoth.knowledge.guide.tree import guide_tree

# By this much confidence, the guide must lead the person's own sources.
LEAD = 0.12
# And by this much, if they may hold an answer and the question does not name Quoth.
LEAD_WHEN_CONTESTED = 0.5
# Of a question's words, weighted by rarity.
LEAST_SHARE = 0.5


def guide_topic(research: Research, topic: Topic, task: str | None) -> Topic | None:
    """What to look for in the guide, which is then searched in place of the sources. None if they come first.

    `task` is the guide's heading for what the question seems to ask in other words.
    """
    ranked = rank_thoughts(research, topic) if research.first_roots else []
    own = confidence(ranked) if research.first_roots else -LEAD
    is_named = names_quoth(topic.query)
    if own >= CONFIDENT and not is_named:
        return None
    root = research.add_root(guide_tree())
    guide = confidence(rank_thoughts(research, topic, [root]))
    # Resembling a task is not enough to take a question from sources that speak of its subject.
    is_contested = own >= PLAUSIBLE and not is_named
    # A task that is asked in its very words is contested only by a passage that holds enough of them.
    if is_contested and ranked[0].share < LEAST_SHARE and task_asked(topic.asked, None):
        is_contested = False
    leads = guide >= own + (LEAD_WHEN_CONTESTED if is_contested else LEAD)
    if task and own < CONFIDENT and (leads or not is_contested):
        topic = Topic(task)
    elif not leads:
        research.remove_root(root)
        return None
    research.look_first_in(root)
    return topic
