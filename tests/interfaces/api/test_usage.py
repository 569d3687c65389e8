"""Usage, credits, monthly limits and metrics, over HTTP."""

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.metering import PRICED, grant
from tests.support.model_server import Http, answer

QUESTION = "When does the marker library close?"
METRICS_TOKEN = "an operator's own token"


@pytest.fixture
def scraped(monkeypatch):
    monkeypatch.setenv("QUOTH_METRICS_TOKEN", METRICS_TOKEN)


@pytest.fixture
def member(q, server, model):
    server.owner.source(server.owner.knowledge_base(), {"marker.txt": "The library closes at nine.\n"})
    model.add_to(q, **PRICED)
    model.fallback = answer("At nine, marker.")
    return server.member("=Marker")


def scrape(server, token):
    return httpx2.get(f"{server.url}/metrics", headers={"Authorization": f"Bearer {token}"}, trust_env=False)


def test_admins_see_everyones_usage_and_members_only_their_own(q, server, member):
    owner, organisation, stranger = server.owner, member.organisation, server.tenant("Elsewhere")
    grant(q, 5)
    assert member.ask(QUESTION)["usage"]["cost"] == "0.0003"
    owner.ask(QUESTION)

    everyones = owner.get(f"{organisation}/usage")

    assert (everyones["total"]["cost"], everyones["models"]["scripted"]["calls"], len(everyones["days"])) == (
        "0.0006",
        2,
        1,
    )
    assert [person["name"] for person in everyones["people"]] == ["=Marker", "Owner"]
    own = member.get(f"{organisation}/my-usage", person=owner.id)
    assert own == owner.get(f"{organisation}/usage", person=member.id) and own["total"]["calls"] == 1
    assert owner.get(f"{organisation}/usage", until="2020-01-01")["total"]["calls"] == 0
    assert owner.get(f"{organisation}/credits")["credits"] == {
        "granted": "5",
        "balance": "4.9994",
        "reserved": "0",
        "settled": "0.0006",
    }
    assert stranger.get(f"{stranger.organisation}/usage", person=member.id)["total"]["calls"] == 0
    for path in ("usage", "usage.csv", "credits"):
        assert member.refusal("GET", f"{organisation}/{path}")[0] == 403
    for path in ("usage", "my-usage", "my-usage.csv", "my-allowance", "credits"):
        assert stranger.refusal("GET", f"{organisation}/{path}")[0] == 404

    exported = owner.request("GET", f"{organisation}/usage.csv")
    assert exported.headers["content-type"].startswith("text/csv") and len(exported.text.splitlines()) == 3
    own_rows = member.request("GET", f"{organisation}/my-usage.csv").text
    assert ",'=Marker," in own_rows and "Owner" not in own_rows


def test_monthly_limits_are_set_by_admins_and_bind_one_person(server, member):
    owner, organisation = server.owner, member.organisation
    personal = f"{organisation}/members/{member.id}/monthly-limit"
    owner.put(f"{organisation}/monthly-limit", credits=20)
    member.ask(QUESTION)
    owner.put(personal, credits="0.0003")

    assert member.get(f"{organisation}/my-allowance") == {"monthly_limit": "0.0003", "spent": "0.0003"}
    assert member.refusal("POST", "conversations", {"question": QUESTION}) == (403, "monthly_limit_reached")
    assert owner.ask(QUESTION)["status"] == "completed"
    assert owner.get(f"{organisation}/credits") == {
        "currency": "USD",
        "credits": None,
        "monthly_limit": "20",
        "monthly_limits": {member.id: "0.0003"},
    }
    assert member.refusal("PUT", personal, {"credits": None})[0] == 403
    stranger = server.tenant("Elsewhere")
    assert (
        owner.refusal("PUT", f"{organisation}/members/{stranger.id}/monthly-limit", {"credits": 1})[0] == 404
    )
    for bad in (-1, "lots", 1e300, True):
        assert owner.refusal("PUT", personal, {"credits": bad})[0] == 422

    owner.put(personal, credits=None)
    assert member.ask(QUESTION)["status"] == "completed"


def test_metrics_are_closed_until_the_operator_sets_a_token(server):
    assert [scrape(server, token).status_code for token in ("None", server.owner.token)] == [401, 401]


def test_metrics_count_calls_and_hold_no_content(scraped, server, member, model):
    model.script(Http(429, {}, {"Retry-After": "0"}))
    member.ask(QUESTION)

    text = scrape(server, METRICS_TOKEN).text

    samples = {
        (sample.name, *sorted(sample.labels.values())): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["quoth_model_calls_total", "", "answer", "scripted", "settled"] == 1
    assert samples["quoth_model_calls_total", "answer", "model_rate_limited", "released", "scripted"] == 1
    assert samples["quoth_model_tokens_total", "answer", "input", "scripted"] == 100
    assert samples["quoth_model_cost_credits_total", "answer", "scripted"] == 0.0003
    assert samples["quoth_recent_attempts", "", "completed"] == 1
    assert not any(word in text.lower() for word in ("marker", "per_", "org_", "wks_", "att_", "src_"))
    assert scrape(server, server.owner.token).status_code == 401
