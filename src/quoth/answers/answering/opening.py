"""The first request of `explore`: the prompt, earlier turns, the roots, a first search and the question."""

from collections.abc import Sequence

from quoth.answers.answering import prompts
from quoth.answers.answering.addresses import Places
from quoth.answers.answering.research import Question, Research
from quoth.answers.answering.tool_context import LoopContext
from quoth.answers.answering.wiki import starting_pages, written_pages
from quoth.knowledge.retrieval.finding import Mode
from quoth.knowledge.retrieval.tools.finding import Search
from quoth.knowledge.retrieval.tools.results import Json, NoRoom, Room, to_json, with_evidence_ids
from quoth.lib.llm.messages import Message, System, User
from quoth.lib.llm.sizing import Size, message_size

FIRST_HITS = 8
FIRST_PAGES = 2
FIRST_HITS_SHARE = 0.2
# What earlier turns must leave free for searching and reading: this share, or this much of a large window.
EXPLORING_SHARE = 0.55
EXPLORING_ROOM = Size(512 * 1024, 48_000)


def opening(research: Research, question: Question, capacity: Size) -> list[Message]:
    """The messages that the loop starts from. `capacity` is what the tools' schemas leave of the window."""
    prompt = System(prompts.EXPLORE)
    roots = to_json({"roots": [research.describe_root(root) for root in research.trees]})
    asked = f"Question: {question.text}"
    room = capacity - message_size(prompt) - message_size(User(f"{roots}\n\n{asked}"))

    for_exploring = room.scaled(EXPLORING_SHARE).capped(EXPLORING_ROOM)
    earlier = question.context.build(room - for_exploring).messages()
    room -= sum(map(message_size, earlier), Size())

    parts = [roots]
    if hits := _first_hits(research, question, Room(room.scaled(FIRST_HITS_SHARE))):
        found = to_json(with_evidence_ids({"hits": hits}, research.evidence.name))
        parts.append(f"A first search found these. Read before you cite.\n{found}")
    return [prompt, *earlier, User("\n\n".join([*parts, asked]))]


def _first_hits(research: Research, question: Question, room: Room) -> list[Json]:
    """Wiki pages that bear on the question, and then the best hits in the sources."""

    def search(
        roots: Sequence[str], query: str, mode: Mode, globs: Sequence[str], limit: int, room: Room
    ) -> list[Json]:
        # Not validated, since a question may be longer than a model's query.
        tool = Search.model_construct(query=query, mode=mode, globs=list(globs), limit=limit)
        context = LoopContext(research, question.text, Places(frozenset(roots)), room)
        try:
            return list(tool.run(context)["hits"])
        except NoRoom:
            return []

    topic, pages = question.topic, []
    if paths := [f"/{place.path}" for place in starting_pages(research, question.text)]:
        pages = search(research.wiki_roots, ".md", "files", paths, len(paths), room.scaled(0.5))
    elif paths := written_pages(research):
        pages = search(research.wiki_roots, topic.query, "ranked", paths, FIRST_PAGES, room.scaled(0.5))
    return pages + search(research.first_roots, topic.query, "ranked", topic.globs, FIRST_HITS, room)
