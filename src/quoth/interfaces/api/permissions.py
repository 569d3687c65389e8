"""Knowledge bases, their roles, and who may read each source."""

from typing import Literal

from fastapi import APIRouter
from sqlalchemy.orm import Session

from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth
from quoth.platform.access import grants, knowledge_bases, tenancy
from quoth.platform.access.grants import Holder, HolderKind
from quoth.platform.access.knowledge_bases import KnowledgeBaseInfo
from quoth.platform.access.predicate import Actor, Role
from quoth.service.shapes import Body, Name, Shape

router = APIRouter(prefix=WORKSPACE, tags=["permissions"])

RoleHolderKind = Literal["person", "group"]


class NewKnowledgeBase(Body):
    name: Name
    private: bool = False


class KnowledgeBaseChange(Body):
    name: Name | None = None
    private: bool | None = None
    allow_knowledge_qa_without_source_access: bool | None = None


class RoleAssignment(Body):
    role: Role


class SourceSharing(Body):
    # Whether everyone with a role there may also read the source directly.
    grant_access: bool = True


class RoleEntry(Shape):
    holder: Holder
    role: str


class SourceAccess(Shape):
    readers: list[Holder]
    shared_into: list[str]


@router.get("/knowledge-bases")
def list_knowledge_bases(app: Quoth, actor: Member) -> list[KnowledgeBaseInfo]:
    with app.database.read() as db:
        return knowledge_bases.list_knowledge_bases(db, actor)


@router.post("/knowledge-bases", status_code=201)
def create_knowledge_base(app: Quoth, actor: Member, body: NewKnowledgeBase) -> KnowledgeBaseInfo:
    with app.database.write() as db:
        knowledge_bases.require_free_name(db, actor, body.name)
        return _info(db, actor, tenancy.create_knowledge_base(db, actor, body.name, private=body.private).id)


@router.patch("/knowledge-bases/{knowledge_base_id}")
def update_knowledge_base(
    app: Quoth, actor: Member, knowledge_base_id: str, body: KnowledgeBaseChange
) -> KnowledgeBaseInfo:
    with app.database.write() as db:
        is_open = body.allow_knowledge_qa_without_source_access
        knowledge_bases.configure(
            db, actor, knowledge_base_id, name=body.name, private=body.private, open_to_questions=is_open
        )
        return _info(db, actor, knowledge_base_id)


@router.delete("/knowledge-bases/{knowledge_base_id}", status_code=204)
def delete_knowledge_base(app: Quoth, actor: Member, knowledge_base_id: str) -> None:
    with app.database.write() as db:
        knowledge_bases.delete_knowledge_base(db, actor, knowledge_base_id)


@router.get("/knowledge-bases/{knowledge_base_id}/roles")
def list_roles(app: Quoth, actor: Member, knowledge_base_id: str) -> list[RoleEntry]:
    with app.database.read() as db:
        return [
            RoleEntry(holder=holder, role=role)
            for holder, role in grants.roles_in(db, actor, knowledge_base_id)
        ]


@router.put("/knowledge-bases/{knowledge_base_id}/roles/{kind}/{holder_id}", status_code=204)
def set_role(
    app: Quoth,
    actor: Member,
    knowledge_base_id: str,
    kind: RoleHolderKind,
    holder_id: str,
    body: RoleAssignment,
) -> None:
    """The role `none` denies, whatever else the holder has."""
    with app.database.write() as db:
        grants.set_role(db, actor, knowledge_base_id, Holder(kind, holder_id), body.role)


@router.delete("/knowledge-bases/{knowledge_base_id}/roles/{kind}/{holder_id}", status_code=204)
def clear_role(
    app: Quoth, actor: Member, knowledge_base_id: str, kind: RoleHolderKind, holder_id: str
) -> None:
    with app.database.write() as db:
        grants.set_role(db, actor, knowledge_base_id, Holder(kind, holder_id), None)


@router.get("/sources/{source_id}/access")
def get_source_access(app: Quoth, actor: Member, source_id: str) -> SourceAccess:
    with app.database.read() as db:
        readers, shared_into = grants.grants_on(db, actor, source_id)
        return SourceAccess(readers=readers, shared_into=shared_into)


@router.put("/sources/{source_id}/readers/{kind}/{holder_id}", status_code=204)
def grant_source(app: Quoth, actor: Member, source_id: str, kind: HolderKind, holder_id: str) -> None:
    with app.database.write() as db:
        grants.set_grant(db, actor, source_id, Holder(kind, holder_id), granted=True)


@router.delete("/sources/{source_id}/readers/{kind}/{holder_id}", status_code=204)
def revoke_source(app: Quoth, actor: Member, source_id: str, kind: HolderKind, holder_id: str) -> None:
    with app.database.write() as db:
        grants.set_grant(db, actor, source_id, Holder(kind, holder_id), granted=False)


@router.put("/sources/{source_id}/shared-into/{knowledge_base_id}", status_code=204)
def share_source(
    app: Quoth, actor: Member, source_id: str, knowledge_base_id: str, body: SourceSharing
) -> None:
    with app.database.write() as db:
        grants.share_source(db, actor, source_id, knowledge_base_id, grant_access=body.grant_access)


@router.delete("/sources/{source_id}/shared-into/{knowledge_base_id}", status_code=204)
def unshare_source(app: Quoth, actor: Member, source_id: str, knowledge_base_id: str) -> None:
    with app.database.write() as db:
        grants.unshare_source(db, actor, source_id, knowledge_base_id)


def _info(db: Session, actor: Actor, base_id: str) -> KnowledgeBaseInfo:
    return next(base for base in knowledge_bases.list_knowledge_bases(db, actor) if base.id == base_id)
