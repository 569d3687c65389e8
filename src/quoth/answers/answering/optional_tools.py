"""Tools that the model is offered only when they have something to find: every schema is paid for in each request."""

from quoth.answers.answering.research import Research
from quoth.answers.answering.tool_context import LoopContext
from quoth.base.progress import Step
from quoth.knowledge.retrieval.tools.results import Json, numbered
from quoth.knowledge.retrieval.tools.tool import ModelText, Offer, Tool

MAX_LINKS = 8
OPENING_LINES = 12
OPENING_BYTES = 1200


class Recall(Tool[LoopContext]):
    """Search what the user asked Quoth to remember. Their own words: never cite them."""

    offers = {"model": Offer("knowledge_recall")}

    query: ModelText

    def expected_bytes(self, context: LoopContext) -> int:
        return 2000

    def run(self, context: LoopContext) -> Json:
        memory = context.research.memory
        assert memory is not None
        recalled = memory.recall(self.query)
        entries = [{"text": each.text, "since": each.valid_from.date().isoformat()} for each in recalled]
        result = context.room.fit(lambda shown: {"memories": entries[:shown]}, len(entries))
        memory.note_shown(recalled[: len(result["memories"])])
        return result


class Links(Tool[LoopContext]):
    """Show the beginnings of the pages that a wiki page links to."""

    offers = {"model": Offer("knowledge_links")}
    points_at = "file"

    def run(self, context: LoopContext) -> Json:
        page = context.file()
        context.report(Step("reading", page.path))
        linked = context.research.roots.wiki.linked_from(page.tree, page.path)
        pages = []
        for number, (tree, path) in enumerate(linked):
            entry = context.name_file(tree, path)
            if number < MAX_LINKS:
                opening = tree.open(path).excerpt(1, OPENING_LINES, OPENING_BYTES)
                entry |= {"evidence": opening, "text": numbered(opening.text.split("\n"), 1)}
            pages.append(entry)
        return context.room.fit(lambda shown: {"total": len(pages), "pages": pages[:shown]}, len(pages))


def of_use(research: Research) -> list[type[Tool[LoopContext]]]:
    """Those of these tools that could find something in this attempt."""
    tools: list[type[Tool[LoopContext]]] = [Recall] if research.memory else []
    return [*tools, Links] if research.roots.wiki.has_links else tools
