"""The Python API for models and their usage."""

from datetime import date
from typing import Any

from quoth.app import App
from quoth.base.cancellation import Cancellation
from quoth.platform.access.predicate import Actor
from quoth.platform.metering import availability, catalogue, policies, probing, reports
from quoth.platform.metering.catalogue import ModelInfo
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from quoth.platform.metering.limits import RecipientLimit
from quoth.platform.store.database import Database
from quoth.service.operations import models as model_changes


class LocalModels:
    app: App
    actor: Actor
    _database: Database

    def add_model(self, name: str, **entry: Any) -> ModelInfo:
        """Takes the options of `quoth model add`, as `profile`, `base_url`, `model_id` and so on."""
        with self._database.write() as db:
            return model_changes.add_model(db, self.app.vault, name, **entry)

    def change_model(self, name: str, **options: Any) -> ModelInfo:
        """Takes the options of `quoth model set`."""
        with self._database.write() as db:
            return model_changes.change_model(db, self.app.vault, catalogue.find_model(db, name), **options)

    def models(self) -> list[ModelInfo]:
        with self._database.read() as db:
            return [ModelInfo.of(model) for model in catalogue.list_models(db)]

    def default_model(self) -> str | None:
        with self._database.read() as db:
            model = availability.default_model(db, self.actor.organisation_id)
            return model.name if model else None

    def test_model(self, name: str) -> list[probing.Check]:
        with self._database.read() as db:
            model = catalogue.find_model(db, name)
        caller = Caller(Payer(self.actor.organisation_id, self.actor.person_id), Cancellation())
        frozen = catalogue.freeze(model, model.reasoning)
        return probing.try_model(self.app.gateway, caller, frozen, model.answerer)

    def limit_models(self, kb: str, limit: RecipientLimit | None = None) -> policies.ModelPolicy:
        """Which models may see a knowledge base's text. With a `limit`, that replaces the present one."""
        with self._database.write() as db:
            base_id = policies.base_named(db, self.actor, kb)
            if limit is not None:
                policies.set_policy(db, self.app.settings, self.actor, base_id, limit)
            return policies.read_policy(db, self.app.settings, self.actor, base_id)

    def remove_model(self, name: str) -> None:
        with self._database.write() as db:
            model_changes.remove_model(db, catalogue.find_model(db, name))

    def usage(self) -> dict[str, reports.Usage]:
        """By model, for all time."""
        return self.usage_report().models

    def usage_report(self, since: date | None = None, until: date | None = None) -> reports.Report:
        with self._database.read() as db:
            return reports.report(db, reports.Selection(self.actor.organisation_id, None, since, until))
