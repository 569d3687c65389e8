"""Who is asking never comes from the request's content."""

import pytest

from quoth.interfaces.api.routing import Router
from quoth.service.operators import jobs
from quoth.service.people import account, tokens


@pytest.mark.parametrize("use_case", [tokens.create_token, account.get_me, jobs.retry_job])
def test_a_use_case_is_not_served_without_a_dependency_for_its_caller(use_case):
    with pytest.raises(TypeError, match="A request must not supply"):
        Router().serve("POST /anything", use_case)
