"""Binding an attempt to the sources that it may use, and checking that it still may."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from quoth.answers.answering.roots import nothing_to_ask
from quoth.answers.context.dependencies import SourceVersion
from quoth.base.errors import Forbidden
from quoth.knowledge.connectors.registry import connector_for
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.sources import work
from quoth.platform.access.lookups import AMONG_WITH_THREADS, site_id
from quoth.platform.access.predicate import MAY_ASK, MAY_READ, Actor
from quoth.platform.jobs.lease import Lease
from quoth.platform.metering.limits import Recipient, barred_sources, not_allowed
from quoth.platform.store.tables.sources import Pin, Source

# Built once, because SQLAlchemy walks a new statement's whole tree to find it in its cache.
_AMONG = Source.id.in_(bindparam("ids", expanding=True))
_SOURCES = select(Source, MAY_READ).where(MAY_ASK, Source.file_count > 0).order_by(Source.name, Source.id)
_SOURCES_AMONG = _SOURCES.where(AMONG_WITH_THREADS)
_VERSIONS = select(Source.id, Source.withdrawal_version, MAY_READ).where(MAY_ASK)
_VERSIONS_AMONG = _VERSIONS.where(_AMONG)


@dataclass(frozen=True)
class BoundSources:
    """The sources of one attempt, each authorised and pinned at the revision that it had at the start."""

    actor: Actor
    lease: Lease
    sources: Sequence[Source]
    trees: Sequence[Tree]
    versions: frozenset[SourceVersion]
    # Whether a source was left out because its knowledge base does not let this model see its text.
    some_withheld: bool

    @property
    def ids(self) -> frozenset[str]:
        return frozenset(source.id for source in self.sources)

    @property
    def readable_histories(self) -> frozenset[str]:
        return frozenset(version.source_id for version in self.versions if version.part == "history")

    def versions_of(self, files: Collection[str], histories: Collection[str]) -> frozenset[SourceVersion]:
        shown = {"files": files, "history": histories}
        return frozenset(version for version in self.versions if version.source_id in shown[version.part])

    def recheck(self, db: Session) -> dict[str, int]:
        """Raise unless all that was bound may still be read, and the attempt still holds its job.

        Gives each source's present withdrawal version.
        """
        self.lease.check(db)
        readable = readable_versions(db, self.actor, self.ids)
        parts = {(each.source_id, each.part) for each in readable}
        if any((each.source_id, each.part) not in parts for each in self.versions):
            raise revoked()
        return {each.source_id: each.withdrawal_version for each in readable}

    def pin(self, source_id: str, revision_id: str) -> None:
        """Keep one more revision of a bound source until the attempt ends."""
        with self.lease.fenced() as db:
            self.recheck(db)
            work.pin(db, self.lease, source_id, revision_id)


def revoked() -> Forbidden:
    return Forbidden(
        "A source, or a file that this answer drew on, was removed or restricted while it was being written.",
        "Ask again.",
        code="access_revoked",
    )


def bind_sources(
    db: Session,
    trees: Trees,
    lease: Lease,
    actor: Actor,
    scope: Sequence[str] | None,
    recipient: Recipient | None,
    *,
    paths: Mapping[str, Sequence[str]],
    may_be_empty: bool,
) -> BoundSources:
    """Bind every source in the scope that the actor may ask about, and that the model may be sent.

    `paths` limits some of them to those files and folders.
    """
    query = _SOURCES if scope is None else _SOURCES_AMONG
    found = db.execute(query, {**actor.binding, "ids": scope}).all()
    withheld = barred_sources(db, [source.id for source, _ in found], recipient) if recipient else set()
    sources: list[Source] = []
    versions: set[SourceVersion] = set()
    for source, may_read in found:
        if source.id not in withheld:
            sources.append(source)
            with_history = may_read and connector_for(source.kind).has_history
            versions |= _parts(source.id, source.withdrawal_version, with_history)
    limits = _with_sites(db, paths)
    limited = (
        tree.limited_to(limits.get(tree.site or tree.source_id, ())) for tree in trees.current(db, sources)
    )
    current = [tree for tree in limited if not tree.only or tree.contents.files]
    if not current and not may_be_empty:
        raise not_allowed(recipient) if recipient and withheld else nothing_to_ask()
    for tree in current:
        db.add(Pin(job_id=lease.job_id, source_id=tree.source_id, revision_id=tree.revision.id))
    return BoundSources(actor, lease, sources, current, frozenset(versions), some_withheld=bool(withheld))


def _with_sites(db: Session, paths: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """The same by each site's id too: the paths that are given for one of its sources hold for all."""
    limits = dict(paths)
    for source in db.scalars(select(Source).where(Source.id.in_(paths))) if paths else ():
        if site := site_id(source):
            limits[site] = [*limits.get(site, ()), *paths[source.id]]
    return limits


def readable_versions(
    db: Session, actor: Actor, ids: Collection[str] | None = None
) -> frozenset[SourceVersion]:
    """What of these sources, or of all, may go into an answer for the actor now."""
    query = _VERSIONS if ids is None else _VERSIONS_AMONG
    versions: set[SourceVersion] = set()
    for source_id, version, may_read in db.connection().execute(
        query, {**actor.binding, "ids": list(ids or ())}
    ):
        versions |= _parts(source_id, version, may_read)
    return frozenset(versions)


def _parts(source_id: str, withdrawal_version: int, with_history: bool) -> set[SourceVersion]:
    parts = {SourceVersion(source_id, "files", withdrawal_version)}
    if with_history:
        parts.add(SourceVersion(source_id, "history", withdrawal_version))
    return parts
