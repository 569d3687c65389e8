"""What outside agents do that people do not, and where an agent may do less than its person."""

from dataclasses import dataclass
from typing import Literal

from quoth.answers.conversations.addresses import AnswerLinks
from quoth.answers.conversations.answers import OpenedCitation
from quoth.app import App
from quoth.base.errors import InvalidInput, NotFound
from quoth.knowledge.connectors.registry import connector_for
from quoth.knowledge.memory.wording import asked_to_remember
from quoth.knowledge.retrieval.tree import File
from quoth.knowledge.sources.as_one import grouped
from quoth.platform import links
from quoth.platform.access.lookups import knowledge_bases_for, sources_for
from quoth.platform.access.predicate import Actor
from quoth.service import asking, browsing, citations, wiki
from quoth.service.shapes import Shape


class UsableSource(Shape):
    name: str
    id: str
    kind: Literal["git", "documents"]
    knowledge_base: str | None
    files: int
    access: Literal["read", "ask"]


class CitationStanding(Shape):
    """Where a citation was read, and what has become of its lines."""

    revision: str | None
    state: str | None = None
    # For lines that have moved.
    current_path: str | None = None
    current_start_line: int | None = None
    # While the source's sync is failing: when `state` was last known to hold.
    last_checked: str | None = None


@dataclass(frozen=True, slots=True)
class Quoted:
    file: File
    start_line: int
    end_line: int


def server_address(app: App) -> str:
    """The address at which agents reach this server."""
    with app.database.read() as db:
        return links.base_url(db, app.settings)


def links_without_server(app: App, actor: Actor) -> AnswerLinks | None:
    """Links into the web app, if the settings say where one runs."""
    public_url = app.settings.public_url
    return AnswerLinks(public_url.rstrip("/"), actor.workspace_id) if public_url else None


def list_usable_sources(app: App, actor: Actor) -> list[UsableSource]:
    """The sources that the actor may ask about, and whether they may also read each."""
    with app.database.read() as db:
        sources = sources_for(db, actor, "ask")
        readable = {source.id for source in sources_for(db, actor, "read")}
        bases = {base.id: base.name for base in knowledge_bases_for(db, actor, "viewer")}
    return [
        UsableSource(
            name=source.name,
            id=source.id,
            kind="git" if connector_for(source.kind).has_history else "documents",
            knowledge_base=bases.get(source.knowledge_base_id),
            files=source.file_count + sum(each.file_count for each in rest),
            access="read" if source.id in readable else "ask",
        )
        for source, *rest in grouped(sources)
    ]


def submit(app: App, actor: Actor, question: asking.Question) -> str:
    """Ask for an agent, and return the turn's id. It may not say "remember that …" as its person can."""
    if asked_to_remember(question.text.strip()):
        # Text that an agent has read could otherwise plant itself in every later answer.
        raise InvalidInput("An agent cannot save a memory.", "The person can, in Quoth itself.")
    return asking.submit(app, actor, question)


def show_citation(app: App, actor: Actor, citation_id: str) -> tuple[OpenedCitation, CitationStanding]:
    """Open a citation. Someone who may only ask gets the cited lines, and nothing else about the source."""
    opened = citations.show_citation(app, actor, citation_id)
    is_wiki = opened.kind == "wiki"
    if opened.mode == "evidence":
        return opened, CitationStanding(revision=None if is_wiki else opened.revision)
    has_moved = opened.state == "moved"
    return opened, CitationStanding(
        revision=None if is_wiki else opened.revision_label,
        state=opened.state,
        current_path=opened.current_path if has_moved else None,
        current_start_line=opened.current_start_line if has_moved else None,
        last_checked=opened.last_checked.isoformat(timespec="seconds") if opened.last_checked else None,
    )


def find_quotation(app: App, actor: Actor, source: str, path: str, quotation: str) -> Quoted | None:
    """Where the words first stand in a file as it is now, character for character but for line ends."""
    _, file = browsing.open_file(app, actor, source, path)
    text, quotation = file.document.text.replace("\r\n", "\n"), quotation.replace("\r\n", "\n")
    if (start := text.find(quotation)) < 0:
        return None
    first = text.count("\n", 0, start) + 1
    return Quoted(file, first, first + quotation.rstrip("\n").count("\n"))


def identify_wiki_page(app: App, actor: Actor, name: str) -> str:
    """The id of a source's overview, for a source's name. Any other name is taken for a page's id."""
    try:
        [status] = wiki.describe_wikis(app, actor, [name])
    except NotFound:
        return name
    if status.overview_id is None:
        raise NotFound(
            f"The wiki of {status.source} has not been built.", "Use search and read_file instead."
        )
    return status.overview_id
