"""Opening a citation, one's own or in a shared answer. Access is checked afresh each time."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from quoth.answers.conversations.answers import find_citation
from quoth.answers.conversations.sharing import open_shared_evidence
from quoth.app import App
from quoth.base.errors import Forbidden, NotFound, QuothError
from quoth.base.evidence import Evidence, EvidenceKind, RevisionKind
from quoth.interfaces.api.browsing import original_response
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth, SignedIn
from quoth.knowledge.retrieval.browsing import changes_since, upstream_commit_url, upstream_url, with_lines
from quoth.knowledge.retrieval.freshness import State
from quoth.knowledge.retrieval.passages import open_passage
from quoth.knowledge.retrieval.providers import Opened
from quoth.platform.access.lookups import access_source
from quoth.platform.access.predicate import Actor
from quoth.service.shapes import Location, Number, Shape

router = APIRouter(tags=["evidence"])

Refusal = Literal["forbidden", "source_deleted", "revision_unavailable", "target_unavailable"]
_REFUSALS: tuple[Refusal, ...] = ("forbidden", "source_deleted", "revision_unavailable", "target_unavailable")


class _Excerpt(Shape):
    # A "commit" has its message as text and no path; a "diff" has one hunk.
    kind: EvidenceKind
    path: str
    revision: str
    start_line: int
    end_line: int
    text: str
    locator: Location | None
    table_header: str | None


class RestrictedEvidence(_Excerpt):
    """For someone without direct access: the cited lines, and no way to anything else."""

    mode: Literal["evidence"]


class SourceEvidence(_Excerpt):
    mode: Literal["source"]
    workspace_id: str
    source_id: str
    source: str
    revision_kind: RevisionKind
    revision_label: str
    # For a hunk between two commits: the earlier one.
    base: str | None
    ref_name: str | None
    ref_kind: Literal["branch", "tag"] | None
    upstream_url: str | None
    # How the cited lines compare with the source today, and where they stand if they have only moved.
    state: State
    current_path: str | None
    current_start_line: int | None
    diff: str | None


class GuideEvidence(_Excerpt):
    """Today's page of the product guide."""

    mode: Literal["guide"]
    # False when the page has been revised since it was cited.
    is_as_cited: bool


class Original(_Excerpt):
    source_id: str
    source: str
    revision_kind: RevisionKind
    revision_label: str
    state: State


class WikiEvidence(_Excerpt):
    """Generated text, as it was cited, with the original lines that it rests on."""

    mode: Literal["wiki"]
    workspace_id: str
    page_id: str
    state: State
    originals: list[Original]


class NoEvidence(Shape):
    mode: Literal["unavailable"]
    reason: Refusal
    message: str


OpenedEvidence = Annotated[
    SourceEvidence | RestrictedEvidence | GuideEvidence | WikiEvidence | NoEvidence,
    Field(discriminator="mode"),
]


@router.get(WORKSPACE + "/citations/{citation_id}")
def open_citation(app: Quoth, actor: Member, citation_id: str) -> OpenedEvidence:
    return _shaped(app, lambda: (_open_own(app, actor, citation_id), actor))


@router.get(WORKSPACE + "/citations/{citation_id}/original", response_class=Response)
def download_cited_original(app: Quoth, actor: Member, citation_id: str) -> Response:
    """The very version that was cited, even if the document has been replaced since."""
    opened = _open_own(app, actor, citation_id)
    if opened.mode != "source":
        raise Forbidden(
            "You may see the cited lines, but not the whole file.", "Ask one of the source's managers."
        )
    if not opened.evidence.blob:
        raise NotFound("A commit message or a hunk has no file to download.", code="target_unavailable")
    with app.database.read() as db:
        source = access_source(db, actor, "read", opened.evidence.source_id)
    return original_response(
        opened.evidence.path, app.storage.files_of(source.id, source.kind).original(opened.evidence.blob)
    )


@router.get("/shares/{share_id}/evidence/{marker}")
def open_share_evidence(app: Quoth, me: SignedIn, share_id: str, marker: Number) -> OpenedEvidence:
    return _shaped(app, lambda: open_shared_evidence(app.database, app.trees, me.person_id, share_id, marker))


def _open_own(app: App, actor: Actor, citation_id: str) -> Opened:
    with app.database.read() as db:
        citation = find_citation(db, actor, citation_id)
    return open_passage(app.database, app.trees, actor, citation)


def _excerpt(evidence: Evidence) -> dict[str, Any]:
    return {name: getattr(evidence, name) for name in _Excerpt.model_fields} | {
        "revision": evidence.revision.id
    }


def _shaped(app: App, opening: Callable[[], tuple[Opened, Actor]]) -> OpenedEvidence:
    try:
        opened, actor = opening()
    except QuothError as error:
        if (reason := next((known for known in _REFUSALS if known == error.code), None)) is None:
            raise
        return NoEvidence(mode="unavailable", reason=reason, message=error.message)
    evidence, freshness, revision = opened.evidence, opened.freshness, opened.evidence.revision
    excerpt = _excerpt(evidence)
    if opened.mode == "wiki":
        originals = [
            Original(
                **_excerpt(e),
                source_id=e.source_id,
                source=e.source,
                revision_kind=e.revision.kind,
                revision_label=e.revision_label,
                state=each.freshness.state,
            )
            for each in opened.originals
            if (e := each.evidence)
        ]
        excerpt |= {"workspace_id": actor.workspace_id, "page_id": evidence.blob}
        return WikiEvidence(mode="wiki", state=freshness.state, originals=originals, **excerpt)
    if opened.mode == "guide":
        return GuideEvidence(mode="guide", is_as_cited=freshness.state == "same", **excerpt)
    if opened.mode == "evidence":
        return RestrictedEvidence(mode="evidence", **excerpt)
    with app.database.read() as db:
        source = access_source(db, actor, "read", evidence.source_id)
    if evidence.provenance:
        url = upstream_commit_url(source, revision.id)
    elif url := upstream_url(source, revision.id, evidence.path):
        url = with_lines(url, evidence.start_line, evidence.end_line)
    return SourceEvidence(
        mode="source",
        **excerpt,
        workspace_id=actor.workspace_id,
        source_id=source.id,
        source=source.name,
        revision_kind=revision.kind,
        revision_label=evidence.revision_label,
        base=evidence.provenance.base if evidence.provenance else None,
        ref_name=revision.ref_name,
        ref_kind=revision.ref_kind,
        upstream_url=url,
        state=freshness.state,
        current_path=freshness.path,
        current_start_line=freshness.start_line,
        diff=changes_since(evidence, freshness.changed_file) if freshness.changed_file else None,
    )
