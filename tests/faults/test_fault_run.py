import os

import pytest

from tests.faults.run import Plan, Run

SHORT = Plan(
    turns=24,
    faults=(("damage", "turn"), ("kill", "sync"), ("pause", "turn"), ("outage", "turn")),
    askers=6,
    lease_seconds=2,
    longest_pause=5,
    waits_for_upkeep=False,
)
pytestmark = pytest.mark.long


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_a_short_fault_run_loses_and_doubles_nothing(engine, tmp_path):
    if engine == "postgresql" and "QUOTH_TEST_POSTGRES_BIN" not in os.environ:
        pytest.skip("needs PostgreSQL's programs: run `scripts/test --all`, or set QUOTH_TEST_POSTGRES_BIN")

    run = Run(engine, tmp_path, SHORT).go()

    print(run.counts)
    assert run.problems == {}
    assert all(run.counts[f"jobs caught by {fault}"][kind] for fault, kind in SHORT.faults)
    assert run.counts["jobs taken over"] and run.counts["citations opened"]["source"]
    assert run.counts["writes checked"].keys() >= {"ending", "citation", "call", "sync", "index", "wiki_page"}
