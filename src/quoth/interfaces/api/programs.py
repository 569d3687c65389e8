"""Who is asking at /mcp and /v1. Only a token counts there: those protocols have no guard against forged requests."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from quoth.answers.conversations.addresses import AnswerLinks
from quoth.base.errors import Unauthenticated
from quoth.interfaces.api.dependencies import Quoth, optional_credential
from quoth.platform import links
from quoth.platform.access.members import enter_workspace
from quoth.platform.access.predicate import Actor
from quoth.platform.access.workspace_choice import choose_workspace
from quoth.platform.identity.tokens import Credential


@dataclass(frozen=True, slots=True)
class TokenHolder:
    actor: Actor
    credential: Credential
    links: AnswerLinks

    def recheck(self, db: Session) -> None:
        enter_workspace(db, self.credential.holder(db).person_id, self.actor.workspace_id)


def _token_holder(
    request: Request, app: Quoth, found: Annotated[Credential | None, Depends(optional_credential)]
) -> TokenHolder:
    if found is None or found.kind != "api":
        raise Unauthenticated("This needs an API token.", "Send it as `Authorization: Bearer TOKEN`.")
    with app.database.read() as db:
        actor = choose_workspace(db, found.holder(db).person_id, request.path_params.get("workspace_id"))
        return TokenHolder(actor, found, AnswerLinks(links.base_url(db, app.settings), actor.workspace_id))


WithToken = Annotated[TokenHolder, Depends(_token_holder)]
