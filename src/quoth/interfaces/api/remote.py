"""What the command line needs of a server, beyond what the web app does."""

from fastapi import APIRouter

from quoth.answers.conversations import rechecking
from quoth.answers.conversations.answers import Answer, find_citation, load_answer
from quoth.interfaces.api.admission import SEARCHES
from quoth.interfaces.api.conversations import Ids, Turn
from quoth.interfaces.api.dependencies import WORKSPACE, Member, Quoth, SignedIn
from quoth.platform.access.workspace_choice import choose_workspace
from quoth.platform.store.tables.conversations import Attempt
from quoth.service.shapes import Body, Id, Shape

router = APIRouter(tags=["command line"])


class DefaultWorkspace(Shape):
    id: str


class CitationCheck(Body):
    sources: Ids | None = None
    conversation_id: Id | None = None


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


@router.post(WORKSPACE + "/citation-checks", dependencies=SEARCHES)
def check_citations(app: Quoth, actor: Member, body: CitationCheck) -> list[rechecking.Verdict]:
    """What has become of each citation in your answers, as of its source's last sync."""
    return rechecking.verify(app.database, app.trees, actor, body.sources, body.conversation_id)
