"""What the command line needs of a server, beyond what the web app does."""

from fastapi import APIRouter

from quoth.access.workspace_choice import choose_workspace
from quoth.api.conversations import Turn
from quoth.api.dependencies import WORKSPACE, Member, Quoth, SignedIn
from quoth.api.wire import Shape
from quoth.conversations.answers import Answer, find_citation, load_answer
from quoth.store.tables.conversations import Attempt

router = APIRouter(tags=["command line"])


class DefaultWorkspace(Shape):
    id: str


@router.get("/me/default-workspace")
def get_default_workspace(app: Quoth, me: SignedIn) -> DefaultWorkspace:
    """The one that /mcp, /v1 and the command line use when their address names none."""
    with app.database.read() as db:
        return DefaultWorkspace(id=choose_workspace(db, me.person_id, None).workspace_id)


@router.get(WORKSPACE + "/citations/{citation_id}/turn", response_model=Turn)
def get_citing_turn(app: Quoth, actor: Member, citation_id: str) -> Answer:
    with app.database.read() as db:
        return load_answer(
            db, actor, db.get_one(Attempt, find_citation(db, actor, citation_id).attempt_id).turn_id
        )
