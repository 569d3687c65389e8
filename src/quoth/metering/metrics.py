"""Prometheus metrics. Labels are models' names and closed codes: never a person, a tenant or any text."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from quoth.metering.gateway import Gateway
from quoth.metering.money import ATOMS_PER_CREDIT
from quoth.store.database import Database
from quoth.store.tables.jobs import Job
from quoth.store.tables.metering import ModelCall

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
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
            "quoth_model_tokens", "Tokens reported.", (*by_model, "kind"), registry=registry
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

    def _observe(self, call: ModelCall, seconds: float) -> None:
        by_model = call.model, call.purpose
        self._calls.labels(*by_model, call.state, call.error_code or "").inc()
        self._seconds.labels(*by_model).observe(seconds)
        self._cost.labels(*by_model).inc((call.cost or 0) / ATOMS_PER_CREDIT)
        for kind in ("input", "cached", "output"):
            self._tokens.labels(*by_model, kind).inc(getattr(call, f"{kind}_tokens"))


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
        yield from (jobs, calls)
