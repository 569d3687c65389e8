"""Opening one's own citations, and checking them against their sources. Access is checked afresh each time."""

from collections.abc import Sequence
from contextlib import suppress

from quoth.answers.conversations import answers, rechecking
from quoth.answers.conversations.answers import Answer, OpenedCitation
from quoth.answers.conversations.rechecking import Verdict, Verification
from quoth.app import App
from quoth.base.errors import Forbidden, NotFound, QuothError
from quoth.knowledge.connectors.registry import connector_for
from quoth.knowledge.retrieval.originals import may_see_secrets, original
from quoth.knowledge.retrieval.passages import open_passage
from quoth.knowledge.retrieval.providers import Opened
from quoth.knowledge.sources import work
from quoth.knowledge.sources.as_one import grouped
from quoth.platform.access.lookups import access_source, site_id, sources_for, sources_named
from quoth.platform.access.predicate import Actor
from quoth.platform.store.tables.conversations import Attempt, Citation
from quoth.service import evidence
from quoth.service.browsing import Download
from quoth.service.connections.own_machine import sync_site
from quoth.service.evidence import OpenedEvidence
from quoth.service.shapes import Body, Id, Ids, checked
from quoth.service.trees import naming_damage


class CitationCheck(Body):
    sources: Ids | None = None
    conversation_id: Id | None = None


def show_citation(app: App, actor: Actor, citation_id: str) -> OpenedCitation:
    """A citation at its own revision, compared with its source as it is now. Raises if it no longer opens."""
    return answers.as_citation(*_open(app, actor, citation_id.strip()))


def open_citation(app: App, actor: Actor, citation_id: str) -> OpenedEvidence:
    return evidence.shown(app, lambda: (_open(app, actor, citation_id)[1], actor))


def download_cited_original(app: App, actor: Actor, citation_id: str) -> Download:
    """The very version that was cited, even if the document has been replaced since."""
    _, opened = _open(app, actor, citation_id)
    cited = opened.evidence
    if opened.mode != "source":
        raise Forbidden(
            "You may see the cited lines, but not the whole file.", "Ask one of the source's managers."
        )
    if not cited.blob:
        raise NotFound("A commit message or a hunk has no file to download.", code="target_unavailable")
    with app.database.read() as db:
        [tree] = app.trees.current(db, [access_source(db, actor, "read", cited.source_id)])
        with_secrets = may_see_secrets(db, actor, tree.source_id)
    return Download(cited.path, original(tree, cited.path, cited.blob, with_secrets=with_secrets))


def get_citing_turn(app: App, actor: Actor, citation_id: str) -> Answer:
    with app.database.read() as db:
        attempt = db.get_one(Attempt, answers.find_citation(db, actor, citation_id).attempt_id)
        return answers.load_answer(db, actor, attempt.turn_id)


def check_citations(app: App, actor: Actor, request: CitationCheck) -> list[Verdict]:
    """What has become of each citation in your answers, as of its source's last sync."""
    return naming_damage(
        app,
        actor,
        lambda: rechecking.verify(app.database, app.trees, actor, request.sources, request.conversation_id),
    )


def verify_here(
    app: App, actor: Actor, sources: Sequence[str] | None, conversation_id: str | None, *, sync: bool
) -> Verification:
    """With no server: sync the sources that are cited, and then check the citations."""
    with app.database.read() as db:
        ids = None if sources is None else [source.id for source in sources_named(db, actor, "ask", sources)]
        cited = rechecking.cited_sources(db, actor, ids, conversation_id)
        to_sync = sources_for(db, actor, "edit", cited) if sync else []
    unsynced = {}
    for source, *_ in grouped(to_sync):
        try:
            if site := site_id(source):
                sync_site(app, actor, site, thorough=False)
            else:
                app.foreground.run(work.refresh(source.id))
        except QuothError as error:
            unsynced[source.name] = str(error)
    app.foreground.keep_house()
    request = checked(CitationCheck, sources=ids, conversation_id=conversation_id)
    return Verification(check_citations(app, actor, request), unsynced)


def _open(app: App, actor: Actor, citation_id: str) -> tuple[Citation, Opened]:
    with app.database.read() as db:
        citation = answers.find_citation(db, actor, citation_id)
    if citation.source_id and citation.passage_id:
        _look_again(app, actor, citation.source_id)
    return citation, open_passage(app.database, app.trees, actor, citation)


def _look_again(app: App, actor: Actor, source_id: str) -> None:
    """With no server to keep it up to date, a folder on this machine is read again. A URL waits for a sync."""
    if app.here is None:
        return
    with app.database.read() as db:
        sources = sources_for(db, actor, "edit", [source_id])
    if sources and connector_for(sources[0].kind).is_local:
        # The citation opens even when its folder is no longer there.
        with suppress(QuothError):
            app.here.run(work.refresh(source_id))
