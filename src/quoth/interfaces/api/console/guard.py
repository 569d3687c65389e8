"""Which operator is asking. Only the operator's cookie counts here, and it counts nowhere else."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from quoth.interfaces.api.cookies import OPERATOR_COOKIE
from quoth.interfaces.api.dependencies import Quoth, require_csrf
from quoth.interfaces.api.edge import SAFE_METHODS
from quoth.platform.access.audit import act_as
from quoth.platform.identity import operators
from quoth.platform.identity.operators import OperatorRole
from quoth.platform.identity.tokens import Credential
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.operators import OperatorSession


@dataclass(frozen=True, slots=True)
class Acting:
    operator_id: str
    session_id: str
    secret: str
    _database: Database
    _authorise: Callable[[Session], OperatorSession]

    @contextmanager
    def write(self) -> Iterator[Session]:
        """Commits only if the operator still may, and puts their name to what is audited."""
        with self._database.write() as db:
            act_as(db, self._authorise(db).operator_id)
            yield db


def _requiring(role: OperatorRole, *, changes_need_passkey: bool = True) -> Callable[..., Acting]:
    def acting(request: Request, app: Quoth) -> Acting:
        secret = OPERATOR_COOKIE.read(app.settings, request) or ""
        fresh = changes_need_passkey and request.method not in SAFE_METHODS
        authorise = partial(operators.authorise, secret=secret, role=role, fresh=fresh)
        # First without the write lock, which a stranger should not get to hold.
        with app.database.read() as db:
            authorise(db)
        require_csrf(request, Credential("cookie", secret))
        with app.database.write() as db:
            (session := authorise(db)).seen_at = now()
        return Acting(session.operator_id, session.id, secret, app.database, authorise)

    return acting


Viewer = Annotated[Acting, Depends(_requiring("viewer"))]
Support = Annotated[Acting, Depends(_requiring("support"))]
Admin = Annotated[Acting, Depends(_requiring("admin"))]
# Only for showing a passkey again, and for signing out.
Unverified = Annotated[Acting, Depends(_requiring("viewer", changes_need_passkey=False))]
