"""Single sign-on, against a real provider."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.support.gitea import ADMIN


@pytest.mark.long
@pytest.mark.only_sqlite
def test_someone_signs_on_with_gitea_and_their_groups_follow_its_teams(gitea, server_with):
    client = gitea.api(
        "POST",
        "/user/applications/oauth2",
        ADMIN,
        name="Quoth",
        redirect_uris=["http://localhost/sign-on"],
        confidential_client=True,
    )
    gitea.add_user("signer")
    gitea.api("POST", "/orgs", username="Signers")
    team = gitea.api("POST", "/orgs/Signers/teams", name="Devs", units=["repo.code"], permission="read")["id"]
    gitea.api("PUT", f"/teams/{team}/members/signer")
    server = server_with(
        public_url="http://localhost",
        oidc_issuer=gitea.url,
        oidc_client_id=client["client_id"],
        oidc_client_secret=client["client_secret"],
        oidc_domains="example.com",
        oidc_scopes="groups read:user",
        oidc_groups='{"Signers:devs": "Developers"}',
    )

    def sign_on():
        browser = server.browser()
        back = urlsplit(gitea.authorise(browser.post("/sign-on/start")["url"], "signer"))
        reply = dict(parse_qsl(back.query))
        me = browser.enter("/sign-on/finish", code=reply["code"], state=reply["state"])
        [group] = server.owner.get("groups")
        return me["id"], me["email"], group["member_ids"]

    person, email, developers = sign_on()
    assert (email, developers) == ("signer@example.com", [person])
    gitea.api("DELETE", f"/teams/{team}/members/signer")
    assert sign_on() == (person, email, [])
