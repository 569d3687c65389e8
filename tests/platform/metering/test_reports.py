import csv
import io
from datetime import UTC, date, datetime

import pytest
from sqlalchemy import insert

from quoth.base.errors import InvalidInput
from quoth.platform.access.tenancy import create_organisation
from quoth.platform.metering import reports
from quoth.platform.metering.reports import Selection, Usage
from quoth.platform.metering.usage import MAX_SAFE_INTEGER
from quoth.platform.store.tables.base import new_id, now
from quoth.platform.store.tables.metering import ModelCall
from quoth.platform.store.tables.tenancy import Person


def record(q, *calls):
    usual = {"organisation_id": q.actor.organisation_id, "person_id": q.actor.person_id, "purpose": "answer"}
    usual |= {
        "model": "big",
        "state": "settled",
        "estimated": False,
        "created_at": now(),
        "expires_at": now(),
    }
    usual |= {"input_tokens": 100, "output_tokens": 10, "cost": 100_000_000}
    with q.app.database.write() as db:
        db.execute(insert(ModelCall), [usual | {"idempotency_key": new_id("key")} | call for call in calls])


def on(day, hour=12):
    return {"created_at": datetime(2026, 3, day, hour, 59, 59, tzinfo=UTC)}


def test_totals_by_day_model_and_person_are_exact(q):
    with q.app.database.write() as db:
        other = create_organisation(db, "Other", "Theirs").organisation_id
    record(
        q,
        on(1, 23),
        on(2, 0),
        on(2) | {"state": "unknown", "estimated": True, "input_tokens": 0, "output_tokens": 0},
        on(3) | {"model": "embed", "person_id": None, "cost": None, "output_tokens": 0},
        on(3) | {"organisation_id": other},
    )

    report = q.usage_report()

    assert report.total == Usage(
        4, 300, 20, unknown_calls=1, cost="0.3", estimated_cost="0.1", estimated_calls=1
    )
    assert {day: used.calls for day, used in report.days.items()} == {
        "2026-03-01": 1,
        "2026-03-02": 2,
        "2026-03-03": 1,
    }
    assert {model: used.cost for model, used in report.models.items()} == {"big": "0.3", "embed": None}
    assert [(person.name, person.usage.calls) for person in report.people] == [(None, 1), ("Owner", 3)]
    assert q.usage_report(date(2026, 3, 2), date(2026, 3, 2)).total.calls == 2
    assert q.usage_report(date.min, date.max).total.calls == 4
    with pytest.raises(InvalidInput):
        q.usage_report(date(2026, 3, 2), date(2026, 3, 1))


def test_sums_past_64_bits_stay_exact(q):
    record(q, *[{"input_tokens": MAX_SAFE_INTEGER}] * 1100)

    assert q.usage_report().total.input_tokens == 1100 * MAX_SAFE_INTEGER


def test_names_stay_text_in_a_spreadsheet(q):
    names = ['=HYPERLINK("x")', "+1", "-1", "@SUM(A1)", "\t=1", " =1", "x;=1", 'Zoë "Z", Smith-Jones']
    with q.app.database.write() as db:
        db.add_all(Person(id=f"per_{n}", name=name) for n, name in enumerate(names))
    record(q, *({"person_id": f"per_{n}"} for n in range(len(names))))

    with q.app.database.read() as db:
        exported = reports.to_csv(db, Selection(q.actor.organisation_id))

    rows = list(csv.DictReader(io.StringIO(exported.decode("utf-8-sig"), newline="")))
    assert [row["person"][0] for row in rows[:6]] == ["'"] * 6
    assert [row["person"] for row in rows[6:]] == ["x;'=1", names[-1]]
    assert {(row["calls"], row["cost"]) for row in rows} == {("1", "0.1")}
