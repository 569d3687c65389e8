"""Adding a source as a member of a server, who gets nothing of the machine's own access."""

from typing import Annotated, Literal

from pydantic import Field

from quoth.app import App
from quoth.base.errors import Conflict
from quoth.knowledge.connectors import allowances
from quoth.knowledge.sources import hosted, management
from quoth.knowledge.sources.management import Options
from quoth.knowledge.sources.origins import UPLOADS_ORIGIN, Origin
from quoth.lib.git.tokens import ANY_USER
from quoth.platform.access import grants
from quoth.platform.access.audit import audit
from quoth.platform.access.lookups import access_knowledge_base
from quoth.platform.access.predicate import Actor
from quoth.service.shapes import Body, Globs, Id, Name, Secret
from quoth.service.sources.listing import SourceDetail, describe_sources

Branch = Annotated[str, Field(min_length=1, max_length=255)]


class NamedReader(Body):
    kind: Literal["person", "group"]
    id: Id


Encoding = Annotated[
    Name | None,
    Field(description="How to read text files that are not Unicode, such as cp1252; `auto` detects it."),
]


class GitCredentials(Body):
    """A token for HTTP, or a private key for SSH. Stored encrypted, and never shown again."""

    username: Annotated[str, Field(max_length=200, pattern="^[^:]*$")] | None = Field(
        default=ANY_USER, description="null sends the token alone, as https://TOKEN@host does."
    )
    token: Annotated[str, Field(max_length=4000)] | None = None
    ssh_key: Annotated[str, Field(max_length=20_000)] | None = None

    @property
    def secret(self) -> str | None:
        if self.ssh_key or not self.token:
            return self.ssh_key or None
        return self.token.strip() if self.username is None else f"{self.username}:{self.token.strip()}"


class _NewSource(Body):
    name: Name | None = None
    excludes: Globs = []
    embed: bool = True
    encoding: Encoding = None
    readers: Annotated[list[NamedReader], Field(max_length=500)] | None = Field(
        default=None,
        description="Who, besides you, may read it directly. Leave out for the whole knowledge base.",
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


NewSource = Annotated[NewGitSource | NewFolderSource | NewUploadsSource, Field(discriminator="kind")]


def list_server_folders(app: App, actor: Actor) -> list[str]:
    """The folders on the server under which a source may lie."""
    with app.database.read() as db:
        return allowances.allowed(db, "folder", actor.organisation_id)


def add_source(app: App, actor: Actor, knowledge_base_id: str, request: NewSource) -> SourceDetail:
    """Returns at once; the source's states tell how its first sync goes."""
    # Checked first too, so that nobody else can have the server look up a host or a folder.
    with app.database.read() as db:
        access_knowledge_base(db, actor, "editor", knowledge_base_id)
    origin = _origin(app, actor, request)
    with app.database.write() as db:
        base = access_knowledge_base(db, actor, "editor", knowledge_base_id)
        if isinstance(request, NewGitSource):
            for same in management.find_same(db, actor, base, origin, request.name):
                if same.branch == request.branch:
                    raise Conflict(
                        f"This repository is here already, as {same.name!r}.",
                        "Use that source, or give this one another name to have both.",
                    )
        source = management.register(
            db,
            app.vault,
            actor,
            base,
            origin,
            Options(request.name, request.excludes, request.embed, request.encoding),
        )
        source.is_hosted = True
        source.branch = request.branch if isinstance(request, NewGitSource) else None
        if request.readers is not None:
            grants.restrict_new_source(
                db, actor, source, [grants.Holder(reader.kind, reader.id) for reader in request.readers]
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


def _origin(app: App, actor: Actor, request: NewSource) -> Origin:
    match request:
        case NewGitSource():
            secret = request.credentials.secret if request.credentials else None
            origin = hosted.git_origin(
                app.database, app.home, actor.organisation_id, request.url, request.subfolder, secret
            )
            hosted.check_credentials(origin.location, origin.credentials)
            return origin
        case NewFolderSource():
            return hosted.folder_origin(app.database, app.home, actor.organisation_id, request.path)
        case NewUploadsSource():
            return UPLOADS_ORIGIN
