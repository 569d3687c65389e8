"""Checking an installation. Each check runs even if others fail, and names its remedy."""

import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from sqlalchemy import func, select, text

from quoth.app import App
from quoth.base import web_build
from quoth.base.cancellation import Cancellation
from quoth.base.errors import QuothError
from quoth.lib.git import process
from quoth.platform.access.tenancy import local_owner
from quoth.platform.jobs import kinds
from quoth.platform.metering import catalogue, pricing
from quoth.platform.metering.gateway import Caller
from quoth.platform.metering.ledger import Payer
from quoth.platform.metering.probing import Check, inspect_model
from quoth.platform.store.tables.jobs import Job
from quoth.platform.store.tables.metering import Model, ModelCall
from quoth.platform.store.tables.sources import Source
from quoth.service.doctor_storage import check_backups, check_sources

OLDEST_GIT = (2, 32)
LOW_SPACE_BYTES = 1024**3


def examine(home: Path) -> Iterator[Check]:
    yield _git()
    yield _web_app()
    try:
        app = App(home)
    except QuothError as error:
        yield Check.failing("database" if error.code == "database_unavailable" else "set-up", error)
        return
    with closing(app):
        yield _folder(home)
        parts = {
            "database": _database,
            "sources": check_sources,
            "backups": check_backups,
            "models": _models,
            "embedder": _search,
        }
        for name, checks in parts.items():
            try:
                yield from checks(app)
            except QuothError as error:
                yield Check.failing(name, error)


def _git() -> Check:
    try:
        said = process.run(["--version"], process.isolated_environment()).text
    except QuothError as error:
        return Check.failing("git", error)
    version = re.search(r"(\d+)\.(\d+)\S*", said)
    if version is None or (int(version[1]), int(version[2])) < OLDEST_GIT:
        detail = f"Git {version[0]} is too old." if version else "Git does not run."
        return Check("git", "failed", detail, "Install Git 2.32 or later.")
    return Check("git", "ok", f"Version {version[0]}.")


def _web_app() -> Check:
    if problem := web_build.problem():
        return Check("web app", "warning", problem.message, problem.remedy)
    return Check("web app", "ok", "Built.")


def _folder(home: Path) -> Check:
    name = "data folder"
    try:
        with tempfile.TemporaryFile(dir=home):
            free = shutil.disk_usage(home).free
    except OSError as error:
        return Check(
            name, "failed", f"{home} cannot be written to: {error.strerror}.", "Correct its permissions."
        )
    if sys.platform != "win32" and stat.S_IMODE(home.stat().st_mode) & 0o077:
        return Check(
            name, "failed", f"Other users of this machine can enter {home}.", "Give it mode 700 with chmod."
        )
    detail = f"{home}, with {free / 1024**3:,.1f} GB free."
    if free < LOW_SPACE_BYTES:
        return Check(name, "warning", detail, "Free some space, or move it and set QUOTH_HOME.")
    return Check(name, "ok", detail)


def _database(app: App) -> Iterator[Check]:
    with app.database.read() as db:
        is_sound = not app.database.is_sqlite or db.scalar(text("PRAGMA quick_check(1)")) == "ok"
    if not is_sound:
        yield Check("database", "failed", "SQLite finds it damaged.", "Restore it from a backup.")
        return
    app.gateway.recover()
    with app.database.write() as db:
        unknown = db.scalar(select(func.count()).where(ModelCall.state == "unknown"))
    yield Check("database", "ok", f"{'SQLite' if app.database.is_sqlite else 'PostgreSQL'}, up to date.")
    if unknown:
        detail = f"Calls that got no whole reply, and whose cost is an estimate: {unknown:,}."
        yield Check("ledger", "warning", detail, "Compare `quoth usage` with the provider's bill.")


def _models(app: App) -> Iterator[Check]:
    with app.database.read() as db:
        models = catalogue.list_models(db)
    if not models:
        yield Check("models", "ok", "None, so answers are quotations.", "Add one with `quoth model add`.")
    for model in models:
        if not model.enabled:
            yield Check(model.name, "ok", "Disabled, and not checked.")
            continue
        try:
            checks = inspect_model(app.gateway, catalogue.freeze(model, model.reasoning), model.answerer)
        except QuothError as error:
            checks = [Check.failing("entry", error)]
        checks += _advice(model, app.settings.currency)
        yield from (replace(check, name=f"{model.name} {check.name}") for check in checks)


def _advice(model: Model, currency: str) -> Iterator[Check]:
    """What the catalogue itself knows to be amiss."""
    change = f"quoth model set {model.name}"
    if catalogue.lacks_tools(model):
        detail = f"It is disabled for `explore`. {model.tool_failure}"
        yield Check("tool check", "failed", detail, f"Run `{change} --answerer quick`, or test it again.")
    if model.input_price is not None:
        return
    if model.list_prices and currency != pricing.LIST_CURRENCY:
        detail = f"Its list price is in {pricing.LIST_CURRENCY}, and credits are in {currency}."
        yield Check("price", "failed", detail, f"Run `{change} --input-price N --output-price N`.")
    elif pricing.is_at_listed_provider(model) and pricing.prices_of(model) is None:
        detail = "Its provider charges for it, but it has no price here, so it uses no credits."
        can_take_list = currency == pricing.LIST_CURRENCY and pricing.listed_prices(model) is not None
        options = "--list-prices" if can_take_list else "--input-price N --output-price N"
        yield Check("price", "warning", detail, f"Run `{change} {options}`.")


def _search(app: App) -> Iterator[Check]:
    """The embedder and the reranker are each tried on one word of Quoth's own."""
    embeddings, owner = app.embeddings, local_owner(app.database)
    caller = Caller(Payer(owner.organisation_id), Cancellation())
    if embeddings.can_rerank:
        try:
            embeddings.rerank(caller, "quoth", ["quoth"])
            yield Check("reranker", "ok", f"{app.settings.rerank_model} answers.")
        except QuothError as error:
            yield Check.failing("reranker", error)
    if embeddings.digest is not None and not app.database.is_sqlite:
        try:
            app.projections.vector_index.prepare(embeddings.spec)
            yield Check("pgvector", "ok", "Ready.")
        except QuothError as error:
            yield Check("pgvector", "warning", error.message, error.remedy)
    if embeddings.digest is None:
        yield Check("embedder", "ok", "Not used: QUOTH_SEARCH_ROUTE is lexical.")
    elif not embeddings.is_ready():
        detail = f"{embeddings.spec.model} is not downloaded yet, so search is by words alone."
        yield Check("embedder", "warning", detail, "`quoth add` and `quoth sync` download it.")
    else:
        [vector] = embeddings.embedder(caller).embed(["quoth"], query=True)
        yield Check("embedder", "ok", f"{embeddings.spec.model} gives {len(vector)} dimensions.")
    yield from _vectors(app)


def _vectors(app: App) -> Iterator[Check]:
    """An embedder that answers one word can still fail on a source."""
    failed = (
        select(Job.source_id, Job.error_code).filter_by(kind=kinds.EMBED).where(Job.error_code.is_not(None))
    )
    with app.database.read() as db:
        failures = [(db.get_one(Source, source_id), code) for source_id, code in db.execute(failed)]
    for source, code in failures:
        if app.projections.wants_vectors(source):
            detail = f"Embedding {source.name} failed ({code}), so some of it is searched by words alone."
            yield Check(
                "vectors", "failed", detail, f"`quoth sync {source.id}` tries again, and gives the reason."
            )
