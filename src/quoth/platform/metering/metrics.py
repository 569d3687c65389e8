"""Prometheus metrics. Labels are models' names and closed codes: never a person, a tenant or any text."""

import collections
from collections.abc import Iterator
from datetime import timedelta

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from quoth.platform.metering.gateway import Call, Gateway
from quoth.platform.metering.ledger import Settlement
from quoth.platform.metering.money import ATOMS_PER_CREDIT
from quoth.platform.store.database import Database
from quoth.platform.store.tables.base import now
from quoth.platform.store.tables.conversations import Attempt
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.metering import ModelCall
from quoth.platform.store.tables.tenancy import Organisation

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
RECENT = timedelta(hours=1)
SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320, 640)


class Metrics:
    """Counters are this process's own. Gauges are read from the database, and cover every process."""

    def __init__(self, database: Database, gateway: Gateway) -> None:
        self._registry = registry = CollectorRegistry()
        by_model = ("model", "purpose")
        self._calls = Counter(
            "quoth_model_calls", "Calls closed.", (*by_model, "state", "error"), registry=registry
        )
        self._tokens = Counter(
            "quoth_model_tokens",
            "Tokens, estimated where none were reported.",
            (*by_model, "kind"),
            registry=registry,
        )
        self._cost = Counter("quoth_model_cost_credits", "Cost of calls.", by_model, registry=registry)
        self._seconds = Histogram(
            "quoth_model_call_seconds",
            "Time from sending to closing.",
            by_model,
            registry=registry,
            buckets=SECONDS,
        )
        registry.register(_Backlog(database))
        gateway.observers.append(self._observe)

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def _observe(self, call: Call, settlement: Settlement, seconds: float) -> None:
        by_model, outcome = (call.recipient.name, call.purpose), settlement.outcome
        self._calls.labels(*by_model, outcome.state, outcome.error_code or "").inc()
        self._seconds.labels(*by_model).observe(seconds)
        self._cost.labels(*by_model).inc((settlement.cost or 0) / ATOMS_PER_CREDIT)
        for kind in ("input", "cached", "output"):
            self._tokens.labels(*by_model, kind).inc(getattr(outcome.tokens, kind))


class _Backlog(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("quoth_jobs", "Jobs, of which turns are one kind.", labels=("kind", "state"))
        calls = GaugeMetricFamily("quoth_ledger_calls", "Calls without a known outcome.", labels=("state",))
        with self._database.read() as db:
            for kind, state, count in db.execute(
                select(Job.kind, Job.state, func.count()).group_by(Job.kind, Job.state)
            ):
                jobs.add_metric((kind, state), count)
            for state in ("reserved", "unknown"):
                calls.add_metric(
                    (state,), db.scalar(select(func.count()).where(ModelCall.state == state)) or 0
                )
            # By organisation, because that is how attempts are indexed.
            recent = (
                Attempt.organisation_id.in_(select(Organisation.id)),
                Attempt.created_at >= now() - RECENT,
            )
            outcomes = db.execute(select(Attempt.status, Attempt.failure).where(*recent))
            tally = collections.Counter(
                (status, failure["code"] if failure else "") for status, failure in outcomes
            )
        attempts = GaugeMetricFamily(
            "quoth_recent_attempts", "Begun in the last hour.", labels=("status", "error")
        )
        for labels, count in tally.items():
            attempts.add_metric(labels, count)
        yield from (jobs, calls, attempts)
