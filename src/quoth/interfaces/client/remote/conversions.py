"""A server's replies as the objects that the same commands have without one, so that they print the same."""

from collections.abc import Sequence

from quoth.answers.conversations.answers import Answer, Citation, NearPlace, OpenedCitation
from quoth.base.evidence import Revision
from quoth.interfaces.client.remote.connection import rebuilt
from quoth.knowledge.retrieval.freshness import OUTDATED, State
from quoth.knowledge.sources.status import SourceInfo
from quoth.service.conversations import CitationSummary, ShownTurn
from quoth.service.evidence import GuideEvidence, Original, ShownEvidence, SourceEvidence, WikiEvidence
from quoth.service.people.knowledge_bases import KnowledgeBaseInfo
from quoth.service.sources.listing import SourceDetail


def source_info(source: SourceDetail, bases: Sequence[KnowledgeBaseInfo]) -> SourceInfo:
    """Only a source's editors are told where it comes from."""
    settings = source.settings
    return SourceInfo(
        id=source.id,
        name=source.name,
        kind="git" if source.kind == "git" else "folder",
        location=settings.location if settings else "",
        subfolder=settings.subfolder if settings else "",
        knowledge_base=next((base.name for base in bases if [base.id] == source.knowledge_base_ids[:1]), ""),
        connection_id=source.connection_id,
        part=source.part,
        excludes=settings.excludes if settings else [],
        revision=source.revision,
        revision_label=source.revision_label,
        files=source.files,
        text_state=source.text_state,
        search_state=source.search_state,
        vector_state=source.vector_state,
        synced_at=source.synced_at,
        error=settings.error if settings else None,
        skipped=source.skipped,
        partly_read=source.partly_read,
        encoding=settings.encoding if settings else None,
        ambiguous=source.ambiguous,
    )


def answer(turn: ShownTurn, citations: list[Citation]) -> Answer:
    fields = dict(turn)
    fields["citations"] = citations
    fields["closest"] = [rebuilt(NearPlace, place.model_dump()) for place in turn.closest]
    return Answer(**fields)


def citation(cited: CitationSummary, evidence: ShownEvidence | Original) -> Citation:
    if isinstance(evidence, SourceEvidence | Original):
        source, kind, label = evidence.source, evidence.revision_kind, evidence.revision_label
    else:
        revision = rebuilt(Revision, {"id": cited.revision, "kind": cited.revision_kind})
        source, kind, label = cited.source, revision.kind, str(revision)
    return Citation(
        id=cited.id,
        marker=cited.marker,
        kind=evidence.kind,
        source=source,
        revision=evidence.revision,
        revision_kind=kind,
        revision_label=label,
        path=evidence.path,
        start_line=evidence.start_line,
        end_line=evidence.end_line,
        text=evidence.text,
        locator=evidence.locator,
        table_header=evidence.table_header,
        guessed_encoding=evidence.guessed_encoding,
    )


def opened_citation(cited: CitationSummary, evidence: ShownEvidence, *, is_outdated: bool) -> OpenedCitation:
    state: State
    if isinstance(evidence, SourceEvidence | WikiEvidence):
        state = evidence.state
    else:
        # Without direct access one learns only whether it is out of date.
        is_revised = isinstance(evidence, GuideEvidence) and not evidence.is_as_cited
        state = "changed" if is_outdated or is_revised else "same"
    in_source = evidence if isinstance(evidence, SourceEvidence) else None
    page = evidence if isinstance(evidence, WikiEvidence) else None
    return OpenedCitation(
        **vars(citation(cited, evidence)),
        changed=state in OUTDATED,
        state=state,
        current_path=in_source.current_path if in_source else None,
        current_start_line=in_source.current_start_line if in_source else None,
        mode=evidence.mode,
        page_id=page.page_id if page else None,
        originals=[citation(cited, original) for original in page.originals] if page else [],
        before=in_source.before if in_source else [],
        after=in_source.after if in_source else [],
        last_checked=in_source.last_checked if in_source else None,
    )
