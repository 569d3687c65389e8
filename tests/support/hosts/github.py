"""A GitHub Enterprise Server. tests/lib/hosts checks what it is asked and answers against GitHub's description."""

import hashlib
import hmac
import json
import re
import time
from datetime import UTC, datetime, timedelta

from tests.support.hosts.contents import ADMIN
from tests.support.hosts.github_replies import Replies
from tests.support.hosts.mock import Mock, Refusal, is_since, route, stamp

PAGING = ("per_page", "page")
ORDER = ("sort", "direction", *PAGING)
REPOSITORY = "/repos/{owner}/{repo}"
HOURLY_REQUESTS = 5000
_APP = "app"


class GitHub(Mock):
    kind = "github"
    api_root = "/api/v3"
    authorise_path = "/login/oauth/authorize"
    token_path = "/login/oauth/access_token"

    def __init__(self, tls=None):
        super().__init__(tls)
        # What every member of an organisation may do with its repositories.
        self.base_permission = "none"
        # Those of a classic token; None for any other.
        self.scopes = None
        # The requests that count against the hourly limit, which is told but not enforced.
        self.counted = 0
        # Called with each request, its path's template, and the reply's status and content.
        self.check = lambda *exchange: None
        self._app_key = None
        self._say = Replies(self)

    def add_app(self):
        """An App, installed for every organisation. Returns its id and private key."""
        from joserfc.jwk import RSAKey

        self._app_key = RSAKey.generate_key(2048)
        return "1234", self._app_key.as_pem(private=True).decode()

    def user_of(self, token):
        if self._app_key is None or token.count(".") != 2:
            return super().user_of(token)
        from joserfc import errors, jwt

        try:
            claims = jwt.decode(token, self._app_key, ["RS256"]).claims
        except errors.JoseError:
            raise Refusal(401, "A JSON web token could not be decoded") from None
        if claims["iss"] != "1234" or not claims["iat"] <= time.time() < claims["exp"] <= time.time() + 600:
            raise Refusal(401)
        return _APP

    def throttling(self, seconds):
        """A short wait as the secondary limit asks for it, and a long one as the hourly limit does."""
        if seconds <= 60:
            return Refusal(403, "You have exceeded a secondary rate limit.", {"Retry-After": seconds})
        return Refusal(403, "API rate limit exceeded", self._limit(0, seconds))

    def allowance(self):
        return self._limit(max(1, HOURLY_REQUESTS - self.counted), 3600)

    def answered(self, request, template, status, reply):
        self.counted += 1
        request.reply_headers |= self.allowance()
        self.check(request, template, status, reply)

    def delivery(self, secret, about, repository=None, thread=None):
        event = {"member": "member" if repository else "membership", "thread": "issues"}.get(about, about)
        payload = {"action": "edited"} | (
            {"repository": self._say.repository(repository)} if repository else {}
        )
        if thread is not None:
            event, payload["issue"] = "issue_comment", self._say.issue(repository, thread)
        body = json.dumps(payload).encode()
        signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        headers = {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}
        return headers | {"Content-Type": "application/json"}, body

    def may_read(self, user, repository):
        return repository.visibility == "public" or user in self._collaborators(repository)

    @route("/user")
    def _user(self, request):
        if request.user is None:
            raise Refusal(401, "Requires authentication")
        request.reply_headers |= {} if self.scopes is None else {"X-OAuth-Scopes": self.scopes}
        return self._say.profile(request.user)

    @route("/orgs/{org}")
    def _organisation(self, request, name):
        told = {"default_repository_permission": self.base_permission} if request.user == ADMIN else {}
        return self._say.organisation(self._known(name)) | told

    @route("/orgs/{org}/members", *PAGING)
    def _members_of(self, request, name):
        return [
            self._say.user(login) for login in self.paged(request, sorted(self._members(self._known(name))))
        ]

    @route("/orgs/{org}/repos", "type", *ORDER)
    def _repositories(self, request, name):
        return [
            self._say.repository(each)
            for each in self.paged(request, self._visible(request, self._known(name)))
        ]

    @route("/orgs/{org}/installation")
    def _installation(self, request, name):
        if request.user != _APP:
            raise Refusal(401)
        return self._say.installation(self._known(name))

    @route("/app/installations/{installation_id}/access_tokens", method="POST", status=201)
    def _installation_token(self, request, id):
        if request.user != _APP:
            raise Refusal(401)
        [self._installed_for] = (name for name, facts in self.organisations.items() if str(facts["id"]) == id)
        return {"token": self.token(), "expires_at": stamp(datetime.now(UTC) + timedelta(hours=1))}

    @route("/installation/repositories", *PAGING)
    def _installed(self, request):
        if request.user is None:
            raise Refusal(401)
        found = self._visible(request, self._installed_for)
        page = [self._say.repository(each) for each in self.paged(request, found)]
        return {"total_count": len(found), "repositories": page}

    @route("/search/issues", "q", *PAGING)
    def _search(self, request):
        name, kind, since = re.fullmatch(
            r"org:(\S+) is:(issue|pull-request) updated:>=(\S+)", request.query["q"]
        ).groups()
        since = datetime.fromisoformat(since)
        found = [
            (repository, thread)
            for repository in self._visible(request, name)
            for thread in list(repository.threads.values())
            if thread.updated_at >= since and thread.is_pull == (kind == "pull-request")
        ]
        items = [self._say.issue(*each) | {"score": 1} for each in self.paged(request, found[:1000])]
        return {
            "total_count": len(found),
            "incomplete_results": False,
            "search_type": "lexical",
            "items": items,
        }

    @route(REPOSITORY)
    def _repository(self, request, *name):
        return self._say.repository(self._find(request, name))

    @route(f"{REPOSITORY}/collaborators", "affiliation", *PAGING)
    def _collaborators_of(self, request, *name):
        logins = self._collaborators(self._find(request, name))
        if request.user != ADMIN:
            raise Refusal(403, "Must have push access to view repository collaborators.")
        if request.query.get("affiliation") == "outside":
            logins -= self._members(name[0])
        return [
            self._say.user(login) | {"role_name": "read"} for login in self.paged(request, sorted(logins))
        ]

    @route(f"{REPOSITORY}/commits", *PAGING)
    def _history(self, request, *name):
        repository = self._find(request, name)
        return [self._say.commit(repository, id) for id in self.paged(request, repository.history[::-1])]

    @route(f"{REPOSITORY}/issues", "state", "since", *ORDER)
    def _issues(self, request, *name):
        repository = self._find(request, name)
        found = [
            each
            for each in self._threads(request, repository)
            if is_since(each.updated_at, request.query.get("since"))
        ]
        return [self._say.issue(repository, each) for each in self.paged(request, found)]

    @route(f"{REPOSITORY}/pulls", "state", *ORDER)
    def _pulls(self, request, *name):
        repository = self._find(request, name)
        found = [each for each in self._threads(request, repository) if each.is_pull]
        return [self._say.pull(repository, each) for each in self.paged(request, found)]

    @route(f"{REPOSITORY}/issues/{{issue_number}}")
    def _issue(self, request, *where):
        return self._say.issue(*self._thread(request, where))

    @route(f"{REPOSITORY}/pulls/{{pull_number}}")
    def _pull(self, request, *where):
        return self._say.pull(*self._thread(request, where))

    @route(f"{REPOSITORY}/pulls/{{pull_number}}/commits", *PAGING)
    def _pull_commits(self, request, *where):
        repository, pull = self._thread(request, where)
        return [self._say.commit(repository, pull.head)]

    @route(f"{REPOSITORY}/issues/comments", "since", *ORDER)
    @route(f"{REPOSITORY}/pulls/comments", "since", *ORDER)
    @route(f"{REPOSITORY}/issues/{{issue_number}}/comments", *PAGING)
    @route(f"{REPOSITORY}/pulls/{{pull_number}}/comments", *PAGING)
    def _comments(self, request, *where):
        repository = self._find(request, where[:2])
        threads = [self._thread(request, where)[1]] if where[2:] else list(repository.threads.values())
        on_lines = request.path.split("/")[4] == "pulls"
        found = [
            (thread, comment)
            for thread in threads
            for comment in thread.comments
            if (comment.path is not None) == on_lines
            and is_since(comment.updated_at, request.query.get("since"))
        ]
        found.sort(
            key=lambda each: each[1].updated_at if request.query.get("sort") == "updated" else each[1].id
        )
        return [self._say.comment(repository, *each) for each in self.paged(request, found)]

    def _limit(self, remaining, seconds):
        reset = int(time.time() + seconds)
        return {
            "X-RateLimit-Limit": HOURLY_REQUESTS,
            "X-RateLimit-Remaining": remaining,
            "X-RateLimit-Reset": reset,
        }

    def _known(self, name):
        if name not in self.organisations:
            raise Refusal(404, "Not Found")
        return name

    def _members(self, name):
        return {ADMIN}.union(*(team.members for team in self.teams.values() if team.organisation == name))

    def _collaborators(self, repository):
        teams = (team.members for team in self.teams.values() if repository.id in team.repositories)
        members = self._members(repository.full_name.split("/")[0]) if self.base_permission != "none" else ()
        return {ADMIN}.union(repository.collaborators, members, *teams)

    def _visible(self, request, name):
        found = [each for each in list(self.repositories.values()) if each.full_name.startswith(f"{name}/")]
        return sorted((each for each in found if self.may_read(request.user, each)), key=lambda each: each.id)

    def _find(self, request, name):
        repository = self.repositories.get("/".join(name))
        if repository is None or not self.may_read(request.user, repository):
            raise Refusal(404, "Not Found")
        return repository

    def _threads(self, request, repository):
        return [
            each
            for each in list(repository.threads.values())
            if request.query.get("state", "open") in ("all", each.state)
        ]

    def _thread(self, request, where):
        repository = self._find(request, where[:2])
        if int(where[2]) not in repository.threads:
            raise Refusal(410, "This issue was deleted")
        return repository, repository.threads[int(where[2])]
