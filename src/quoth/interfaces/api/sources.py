"""Adding, configuring, syncing and deleting sources."""

from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.interfaces.api.source_shapes import SourceDetail, SourceSummary, describe_sources
from quoth.knowledge.connectors import allowances
from quoth.knowledge.sources import hosted, management, work
from quoth.knowledge.sources.management import Options
from quoth.knowledge.sources.origins import Origin
from quoth.platform.access import grants
from quoth.platform.access.audit import audit
from quoth.platform.access.grants import Holder
from quoth.platform.access.lookups import access_knowledge_base, access_source, sources_for
from quoth.platform.jobs import queue
from quoth.service.shapes import Body, Id, Name, Secret

router = APIRouter(prefix=WORKSPACE, tags=["sources"])

Globs = Annotated[list[Secret], Field(max_length=200)]
Branch = Annotated[str, Field(min_length=1, max_length=255)]


class Reader(Body):
    kind: Literal["person", "group"]
    id: Id


class GitCredentials(Body):
    """A token for HTTP, or a private key for SSH. Stored encrypted, and never shown again."""

    username: Annotated[str, Field(max_length=200, pattern="^[^:]*$")] = "git"
    token: Annotated[str, Field(max_length=4000)] | None = None
    ssh_key: Annotated[str, Field(max_length=20_000)] | None = None

    @property
    def secret(self) -> str | None:
        return self.ssh_key or (f"{self.username}:{self.token.strip()}" if self.token else None)


class _NewSource(Body):
    name: Name | None = None
    excludes: Globs = []
    embed: bool = True
    readers: Annotated[list[Reader], Field(max_length=500)] | None = Field(
        None, description="Who, besides you, may read it directly. Leave out for the whole knowledge base."
    )


class NewGitSource(_NewSource):
    kind: Literal["git"]
    url: Secret
    branch: Branch | None = None
    subfolder: Secret = ""
    credentials: GitCredentials | None = None


class NewFolderSource(_NewSource):
    kind: Literal["folder"]
    path: Secret


class NewUploadsSource(_NewSource):
    kind: Literal["uploads"]


class SourceChange(Body):
    name: Name | None = None
    excludes: Globs | None = Field(
        None, description="More paths to leave out. Their cited passages are erased."
    )
    embed: bool | None = None
    credentials: GitCredentials | None = None
    branch: Branch | None = Field(
        None, description="The branch to follow; HEAD for the repository's default."
    )
    expected_branch: Branch | None = Field(
        None, description="Change the branch only if it now follows this one."
    )


@router.get("/sources", response_model=list[SourceSummary])
def list_sources(app: Quoth, actor: Member) -> list[SourceDetail]:
    with app.database.read() as db:
        return describe_sources(db, app, actor, sources_for(db, actor, "see"))


@router.get("/server-folders")
def list_server_folders(app: Quoth, actor: Member) -> list[str]:
    """The folders on the server under which a source may lie."""
    with app.database.read() as db:
        return allowances.allowed(db, "folder", actor.organisation_id)


@router.post("/knowledge-bases/{knowledge_base_id}/sources", status_code=201)
def add_source(
    app: Quoth,
    actor: Member,
    knowledge_base_id: str,
    body: Annotated[NewGitSource | NewFolderSource | NewUploadsSource, Field(discriminator="kind")],
) -> SourceDetail:
    """Returns at once; the source's states tell how its first sync goes."""
    with app.database.read() as db:
        access_knowledge_base(db, actor, "editor", knowledge_base_id)
    if isinstance(body, NewGitSource):
        secret = body.credentials.secret if body.credentials else None
        origin = hosted.git_origin(
            app.database, app.home, actor.organisation_id, body.url, body.subfolder, secret
        )
    elif isinstance(body, NewFolderSource):
        origin = hosted.folder_origin(app.database, app.home, actor.organisation_id, body.path)
    else:
        origin = Origin("uploads", "", "Uploads")
    with app.database.write() as db:
        base = access_knowledge_base(db, actor, "editor", knowledge_base_id)
        source = management.register(
            db, app.vault, actor, base, origin, Options(body.name, body.excludes, body.embed)
        )
        source.is_hosted = True
        source.branch = body.branch if isinstance(body, NewGitSource) else None
        if body.readers is not None:
            grants.restrict_new_source(
                db, actor, source, [Holder(reader.kind, reader.id) for reader in body.readers]
            )
        audit(
            db,
            actor.organisation_id,
            actor.person_id,
            "source_added",
            source=source.id,
            knowledge_base=base.id,
        )
        return describe_sources(db, app, actor, [source])[0]


@router.get("/sources/{source_id}")
def get_source(app: Quoth, actor: Member, source_id: str) -> SourceDetail:
    with app.database.read() as db:
        return describe_sources(db, app, actor, [access_source(db, actor, "see", source_id)])[0]


@router.patch("/sources/{source_id}")
def update_source(app: Quoth, actor: Member, source_id: str, body: SourceChange) -> SourceDetail:
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        if body.name is not None:
            management.rename(db, actor, source, body.name)
        if body.credentials is not None:
            hosted.replace_credentials(db, app.vault, source, body.credentials.secret, actor.person_id)
        if body.branch is not None:
            management.switch_branch(
                db, source, None if body.branch == "HEAD" else body.branch, body.expected_branch
            )
            audit(db, actor.organisation_id, actor.person_id, "branch_switched", source=source.id)
        if body.embed is not None:
            source.embed = body.embed
            queue.enqueue(db, (work.embed if body.embed else work.tidy)(source.id))
        management.exclude(db, app.storage, source, body.excludes or ())
        return describe_sources(db, app, actor, [source])[0]


@router.post("/sources/{source_id}/sync", status_code=202)
def sync_source(app: Quoth, actor: Member, source_id: str) -> SourceDetail:
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        queue.enqueue(db, work.sync(source.id))
        # These do nothing if all is well, and otherwise are how a failed build is tried again.
        queue.enqueue(db, work.index(source.id))
        return describe_sources(db, app, actor, [source])[0]


@router.delete("/sources/{source_id}", status_code=204)
def delete_source(app: Quoth, actor: Member, source_id: str) -> None:
    with app.database.write() as db:
        source = access_source(db, actor, "edit", source_id)
        audit(db, actor.organisation_id, actor.person_id, "source_deleted", source=source.id)
        management.remove_source(db, app.storage, source)
