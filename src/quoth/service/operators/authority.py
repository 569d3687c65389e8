"""Who acts as an operator, and what each act needs of them.

An act that the console offers takes an `OperatorActor`, and states its need with `@requires`. One that stays with
the command line takes a `MachineOwner`.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar, cast

from sqlalchemy.orm import Session

from quoth.app import App
from quoth.platform.access.audit import act_as
from quoth.platform.identity.operators import OperatorRole, authorise
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.operators import OperatorSession

Act = TypeVar("Act", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True)
class Need:
    role: OperatorRole
    fresh_passkey: bool


class MachineOwner:
    """Whoever can open the data folder. They may do everything, and the audit log names no operator for it."""

    def write(self, app: App) -> AbstractContextManager[Session]:
        return app.database.write()


@dataclass(frozen=True, slots=True)
class ConsoleSession:
    """An operator's sign-in, which has just been found to meet one act's need."""

    id: str
    operator_id: str
    cookie: str
    need: Need

    @contextmanager
    def write(self, app: App) -> Iterator[Session]:
        """A transaction that begins only if the need is still met, and whose audit entries name the operator."""
        with app.database.write() as db:
            authorise(db, self.cookie, self.need.role, fresh=self.need.fresh_passkey)
            act_as(db, self.operator_id)
            yield db


OperatorActor = MachineOwner | ConsoleSession


def requires(role: OperatorRole, *, fresh_passkey: bool = False) -> Callable[[Act], Act]:
    """Let a console session do this act only with this role, or a higher one. Changes also take a fresh passkey."""
    need = Need(role, fresh_passkey)

    def guard(act: Act) -> Act:
        @wraps(act)
        def guarded(app: App, operator: OperatorActor, *arguments: Any, **options: Any) -> Any:
            if isinstance(operator, ConsoleSession) and operator.need != need:
                operator = recognise_operator(app, operator.cookie, need)
            return act(app, operator, *arguments, **options)

        vars(guarded)["need"] = need
        return cast("Act", guarded)

    return guard


def need_of(act: Callable[..., Any]) -> Need:
    """What `@requires` stated, so that the console can refuse a request before it looks at its content."""
    return cast("Need", vars(act)["need"])


def recognise_operator(app: App, cookie: str, need: Need) -> ConsoleSession:
    """Raises unless the cookie's operator meets the need. It only reads, so no stranger holds the write lock."""
    with app.database.read() as db:
        session = authorise(db, cookie, need.role, fresh=need.fresh_passkey)
        return ConsoleSession(session.id, session.operator_id, cookie, need)


def keep_signed_in(app: App, operator: ConsoleSession) -> None:
    """Restart the idle time after which the sign-in ends."""
    with operator.write(app) as db:
        db.get_one(OperatorSession, operator.id).seen_at = now()
