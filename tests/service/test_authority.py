"""What an act needs of an operator or an admin is checked by the use case, and again as it writes."""

from datetime import timedelta

import pytest

from quoth.base.errors import Forbidden
from quoth.service.operators import authority, operators
from quoth.service.people.organisations import OrganisationAdmin, SwitchChange, set_qa_switch
from tests.support.operators import let_pass, operator

NEWCOMER = operators.NewOperator(name="Newcomer", role="admin")


def recognised(server, browser, need):
    return authority.recognise_operator(server.app, browser.http.cookies["quoth-operator"], need)


def test_a_session_recognised_for_one_act_cannot_do_a_greater_one(server):
    session = recognised(server, operator(server, "Vi", "viewer"), authority.Need("viewer", False))
    with pytest.raises(Forbidden, match="role admin"):
        operators.list_operators(server.app, session)
    with pytest.raises(Forbidden, match="role admin"):
        operators.invite_operator(server.app, session, NEWCOMER)


def test_role_and_passkey_are_checked_again_when_writing(q, server):
    session = recognised(server, operator(server, "Ada"), authority.need_of(operators.invite_operator))

    let_pass(server, timedelta(minutes=5))
    with pytest.raises(Forbidden, match="recent passkey"):
        operators.invite_operator(server.app, session, NEWCOMER)

    let_pass(server, timedelta(minutes=-5))
    operators.update_operator(q.app, q.operator, "Ada", operators.OperatorChange(role="support"))
    with pytest.raises(Forbidden, match="role admin"):
        operators.invite_operator(server.app, session, NEWCOMER)
    assert [each.name for each in operators.list_operators(q.app, q.operator)] == ["Ada"]


def test_an_admin_who_was_demoted_meanwhile_changes_nothing(server):
    bo = server.member("Bo")
    with pytest.raises(Forbidden):
        set_qa_switch(
            server.app, OrganisationAdmin(bo.id, bo.actor.organisation_id), SwitchChange(enabled=False)
        )
    assert server.owner.get(f"{bo.organisation}/qa-switch")["enabled"]


def test_who_is_asking_is_refused_before_what_they_send(server):
    stranger, viewer, bo = server.browser(), operator(server, "Vi", "viewer"), server.member("Bo")
    nonsense = {"nonsense": 1}
    assert stranger.refusal("POST", "/admin/operators", nonsense)[0] == 401
    assert viewer.refusal("POST", "/admin/operators", nonsense)[0] == 403
    assert operator(server, "Ada").refusal("POST", "/admin/operators", nonsense)[0] == 422
    switch = f"{bo.organisation}/qa-switch"
    assert [each.refusal("PUT", switch, nonsense)[0] for each in (stranger, bo, server.owner)] == [
        401,
        403,
        422,
    ]
