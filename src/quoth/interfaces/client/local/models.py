"""The Python API for models and their usage. Imports are inside the methods, so that a search starts quickly."""

from datetime import date
from typing import TYPE_CHECKING, Any

from quoth.app import App
from quoth.platform.access.predicate import Actor
from quoth.platform.metering.catalogue import ModelInfo
from quoth.platform.metering.credits import Credits
from quoth.platform.metering.limits import RecipientLimit
from quoth.platform.metering.probing import Check
from quoth.platform.metering.reports import Report, Usage
from quoth.service.operators.authority import MachineOwner

if TYPE_CHECKING:
    from quoth.service.models import ModelPolicy
    from quoth.service.people.organisations import OrganisationAdmin


class LocalModels:
    app: App
    actor: Actor
    operator = MachineOwner()

    def add_model(self, name: str, **entry: Any) -> ModelInfo:
        """Takes the options of `quoth model add`, as `profile`, `base_url`, `model_id` and so on."""
        from quoth.service.operators.models import add_model

        return add_model(self.app, self.operator, name, **entry)

    def change_model(self, name: str, **options: Any) -> ModelInfo:
        """Takes the options of `quoth model set`."""
        from quoth.service.operators.models import change_model

        return change_model(self.app, self.operator, self._model_id(name), **options)

    def remove_model(self, name: str) -> None:
        from quoth.service.operators.models import remove_model

        remove_model(self.app, self.operator, self._model_id(name))

    def test_model(self, name: str) -> list[Check]:
        from quoth.service.operators.models import test_model

        return test_model(self.app, self.operator, self._model_id(name))

    def models(self) -> list[ModelInfo]:
        from quoth.service.operators.models import list_catalogue

        return list_catalogue(self.app, self.operator)

    def default_model(self) -> str | None:
        from quoth.service.operators.models import get_default_model

        return get_default_model(self.app, self.operator)

    def limit_models(self, kb: str, limit: RecipientLimit | None = None) -> "ModelPolicy":
        """Which models may see a knowledge base's text. With a `limit`, that replaces the present one."""
        from quoth.service.models import LimitRequest, find_knowledge_base, get_model_limit, set_model_limit

        base_id = find_knowledge_base(self.app, self.actor, kb)
        if limit is None:
            return get_model_limit(self.app, self.actor, base_id)
        request = LimitRequest.model_construct(local_only=limit.local_only, allowed=limit.allowed)
        return set_model_limit(self.app, self.actor, base_id, request)

    def close_to_mcp(self, kb: str, closed: bool = True) -> None:
        """Keep MCP clients, whose models no limit can bind, out of a knowledge base. False lets them in again."""
        from quoth.service.models import find_knowledge_base
        from quoth.service.people.knowledge_bases import KnowledgeBaseChange, update_knowledge_base

        base_id = find_knowledge_base(self.app, self.actor, kb)
        update_knowledge_base(self.app, self.actor, base_id, KnowledgeBaseChange(closed_to_mcp=closed))

    def usage(self) -> dict[str, Usage]:
        """By model, for all time."""
        return self.usage_report().models

    def usage_report(
        self, since: date | None = None, until: date | None = None, organisation: str | None = None
    ) -> Report:
        from quoth.service.usage import get_usage

        return get_usage(self.app, self._as_admin(organisation), since, until)

    def usage_csv(
        self, since: date | None = None, until: date | None = None, organisation: str | None = None
    ) -> bytes:
        from quoth.service.usage import export_usage

        return export_usage(self.app, self._as_admin(organisation), since, until)

    def credits(self, organisation: str | None = None) -> Credits | None:
        """None if the organisation has no credit limit."""
        from quoth.service.usage import get_credits

        return get_credits(self.app, self._as_admin(organisation)).credits

    def _model_id(self, name: str) -> str:
        from quoth.service.operators.models import find_model

        return find_model(self.app, self.operator, name)

    def _as_admin(self, organisation: str | None) -> "OrganisationAdmin":
        from quoth.service.operators.organisations import read_as_admin

        return read_as_admin(self.app, self.operator, organisation)
