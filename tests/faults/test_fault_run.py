import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.run import Plan, Run

SHORT = Plan(
    turns=24,
    faults=(("kill", "sync"), ("pause", "turn"), ("outage", "turn")),
    askers=6,
    lease_seconds=2,
    longest_pause=5,
    waits_for_upkeep=False,
)
pytestmark = pytest.mark.long
ENGINES = ["sqlite", "postgresql"] if "QUOTH_TEST_POSTGRES_BIN" in os.environ else ["sqlite"]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Side by side, as much of a run is waiting for leases."""
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as pool:
        # This comes before the fixture that isolates each test.
        patch.delenv("QUOTH_DATABASE_URL", raising=False)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        return {
            engine: pool.submit(Run(engine, tmp_path_factory.mktemp(engine), SHORT).go) for engine in ENGINES
        }


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_a_short_fault_run_loses_and_doubles_nothing(engine, runs):
    if engine not in runs:
        pytest.skip("needs PostgreSQL's programs: run `scripts/test --all`")

    run = runs[engine].result()

    print(run.counts)
    assert run.problems == {}
    assert all(run.counts[f"jobs caught by {fault}"][kind] for fault, kind in SHORT.faults)
    assert run.counts["jobs taken over"] and run.counts["citations opened"]["source"]
    assert run.counts["writes checked"].keys() >= {"ending", "citation", "call", "sync", "index", "wiki_page"}
