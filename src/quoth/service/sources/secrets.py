"""What is masked in a source, and releasing false matches. All of it is for the source's managers."""

from typing import Annotated

from pydantic import Field

from quoth.app import App
from quoth.knowledge.sources import remasking, work
from quoth.platform.access.audit import audit_member
from quoth.platform.access.lookups import access_source
from quoth.platform.access.predicate import Actor
from quoth.service.shapes import Body, Shape
from quoth.service.sources.listing import with_rest_of_site


class FoundSecret(Shape):
    # Of a site's sources, the one that holds it, which is where it is released.
    source_id: str
    path: str
    line: int
    rule: str
    fingerprint: str = Field(description="The same for each place in this source that holds the same value.")
    is_released: bool


class FoundSecrets(Shape):
    revision: str | None
    secrets: list[FoundSecret]
    total: int


class SecretDecision(Body):
    fingerprint: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
    is_released: bool = Field(
        description="True shows the value to all who may ask about the source, and to models."
    )


def list_secrets(
    app: App,
    actor: Actor,
    source_id: str,
    offset: Annotated[int, Field(ge=0)] = 0,
    limit: Annotated[int, Field(ge=1, le=1000)] = 100,
) -> FoundSecrets:
    """Where the present files hold secrets, without their values."""
    with app.database.read() as db:
        source = access_source(db, actor, "manage", source_id)
        sources = with_rest_of_site(db, actor, "manage", source)
    revision, found = None, []
    for each in sources:
        if each.manifest is None:
            continue
        manifest = app.storage.files_of(each.id, each.kind).manifest(each.manifest)
        revision = manifest.revision.id if each is source else revision
        found += [
            (path, finding, each.id, finding.fingerprint in (manifest.released or ()))
            for path, entry in manifest.entries.items()
            for finding in entry.findings
        ]
    page = [
        FoundSecret(source_id=holder, path=path, **finding._asdict(), is_released=is_released)
        for path, finding, holder, is_released in sorted(found)[offset : offset + limit]
    ]
    return FoundSecrets(revision=revision, secrets=page, total=len(found))


def decide_on_secret(app: App, actor: Actor, source_id: str, request: SecretDecision) -> None:
    """Release a value throughout the source, or mask it again. Returns once that is so."""
    with app.database.write() as db:
        source = access_source(db, actor, "manage", source_id)
        if request.is_released == (request.fingerprint in remasking.released_in(db, source.id)):
            return
        if request.is_released:
            remasking.release(db, app.storage, source, request.fingerprint)
        else:
            remasking.mask_again(db, source, request.fingerprint)
        audit_member(
            db, actor, "secret_released" if request.is_released else "secret_masked", source=source.id
        )
    app.runner.run_now(work.remask(source.id))
