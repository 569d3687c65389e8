"""How much of its person's rights an API token carries."""

from typing import Literal, get_args

from quoth.base.errors import Forbidden

# Each includes those before it. Whoever can ask can bring out any text, and whoever manages can grant it.
Scope = Literal["read", "ask", "manage"]
SCOPES: tuple[Scope, ...] = get_args(Scope)


def require_scope(held: Scope, needed: Scope) -> None:
    if SCOPES.index(held) < SCOPES.index(needed):
        raise Forbidden(
            f"This needs a token with the scope `{needed}`, and yours has `{held}`.",
            "Create one under Account.",
            code="insufficient_scope",
        )
