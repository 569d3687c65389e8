"""A GitLab, after the routes, parameters and entities in its source (lib/api). It has no usable description."""

import json
import re

from tests.support.hosts.contents import ADMIN
from tests.support.hosts.mock import Mock, Refusal, is_since, route, stamp

GUEST, REPORTER, OWNER = 10, 20, 50
PAGING = ("per_page", "page")
ORDER = ("order_by", "sort", *PAGING)
FILTERS = ("scope", "updated_after", *ORDER)
_VALUES = {
    "order_by": "id|created_at|updated_at",
    "sort": "asc|desc",
    "scope": "all|created_by_me",
    "include_subgroups|with_shared|with_projects|confidential": "true|false",
    "per_page|page": r"[1-9]\d{0,2}",
    "updated_after": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ",
}


class GitLab(Mock):
    """An organisation is a group. A repository's name may have subgroups in it, which need no making."""

    kind = "gitlab"
    api_root = "/api/v4"
    authorise_path = "/oauth/authorize"
    token_path = "/oauth/token"

    def __init__(self, tls=None):
        super().__init__(tls)
        # By login: what to say instead of them in lists of members, such as {"state": "blocked"}.
        self.member_facts = {}

    def throttling(self, seconds):
        return Refusal(429, "Retry later", {"Retry-After": seconds})

    def answered(self, request, template, status, reply):
        for name, value in request.query.items():
            if not any(
                re.fullmatch(names, name) and re.fullmatch(values, value) for names, values in _VALUES.items()
            ):
                self.errors.append(f"{name} cannot be {value}")

    def paged(self, request, items):
        request.reply_headers["X-Total"] = len(items)
        return super().paged(request, items)

    def delivery(self, secret, about, repository=None, thread=None):
        project = {"project": {"id": repository.id}} if repository else {}
        if thread is not None:
            noted = {"merge_request" if thread.is_pull else "issue": {"iid": thread.number}}
            event, payload = "Note Hook", {"object_kind": "note", **project, **noted}
        elif about == "push":
            event, payload = "Push Hook", {"object_kind": "push", "event_name": "push", **project}
        elif about == "member":
            event, payload = "Member Hook", {"event_name": "user_update_for_group"}
        else:
            event, payload = "Project Hook", {"event_name": "project_create", "project_id": repository.id}
        headers = {"X-Gitlab-Event": event, "X-Gitlab-Token": secret, "Content-Type": "application/json"}
        return headers, json.dumps(payload).encode()

    def may_read(self, user, repository, role=REPORTER):
        return repository.visibility == "public" or self._roles(repository).get(user, 0) >= role

    @route("/user")
    def _user(self, request):
        if request.user is None:
            raise Refusal(401, "401 Unauthorized")
        return self._person(request.user)

    @route("/groups/{id}", "with_projects")
    def _group(self, request, path):
        self._projects_in(request, path)
        return {"id": self.organisations[path.split("/")[0]]["id"], "full_path": path}

    @route("/groups/{id}/projects", "include_subgroups", "with_shared", *ORDER)
    def _projects(self, request, path):
        found = self._projects_in(request, path)
        if request.query.get("include_subgroups") != "true":
            found = [each for each in found if each.full_name.rpartition("/")[0] == path]
        return [self._project(request, each.id) for each in self.paged(request, found)]

    @route("/groups/{id}/issues", *FILTERS)
    @route("/groups/{id}/merge_requests", *FILTERS)
    def _group_threads(self, request, path):
        return self._threads(request, self._projects_in(request, path))

    @route("/projects/{id}")
    def _project(self, request, id):
        repository = self._find(request, id)
        return {
            "id": repository.id,
            "path_with_namespace": repository.full_name,
            "web_url": f"{self.url}/{repository.full_name}",
            "default_branch": "main",
            "visibility": repository.visibility,
            "repository_access_level": repository.levels["code"],
            "issues_access_level": repository.levels["issues"],
            "merge_requests_access_level": repository.levels["pulls"],
            "empty_repo": repository.head is None,
            "topics": list(repository.topics),
            "archived": repository.archived,
            "last_activity_at": stamp(repository.pushed_at),
        } | ({"mr_default_target_self": False} if repository.fork else {})

    @route("/projects/{id}/members/all", *PAGING)
    def _members(self, request, id):
        roles = sorted(self._roles(self._find(request, id)).items())
        return [
            self._person(login)
            | {"access_level": role, "expires_at": None}
            | self.member_facts.get(login, {})
            for login, role in self.paged(request, roles)
        ]

    @route("/projects/{id}/issues", "confidential", *FILTERS)
    @route("/projects/{id}/merge_requests", *FILTERS)
    def _project_threads(self, request, id):
        return self._threads(request, [self._find(request, id)])

    @route("/projects/{id}/issues/{iid}")
    @route("/projects/{id}/merge_requests/{iid}")
    def _one_thread(self, request, id, iid):
        return self._worded(*self._thread(request, id, iid))

    @route("/projects/{id}/issues/{iid}/notes", *ORDER)
    @route("/projects/{id}/merge_requests/{iid}/notes", *ORDER)
    def _notes(self, request, id, iid):
        return [
            self._written(note)
            | {
                "body": note.body,
                "system": note.system,
                "internal": note.internal,
                "confidential": note.internal,
            }
            | (
                {"position": {"new_path": note.path, "new_line": note.line, "old_line": None}}
                if note.path
                else {}
            )
            for note in self.paged(request, self._thread(request, id, iid)[1].comments)
        ]

    @route("/projects/{id}/merge_requests/{iid}/commits", *PAGING)
    def _commits(self, request, id, iid):
        repository, pull = self._thread(request, id, iid)
        message, _, time = repository.commits[pull.head]
        return [{"id": pull.head, "message": f"{message}\n", "authored_date": stamp(time)}]

    @route("/projects/{id}/merge_requests/{iid}/closes_issues", *PAGING)
    def _closed(self, request, id, iid):
        repository, pull = self._thread(request, id, iid)
        numbers = map(int, re.findall(r"(?i)(?:closes|fixes|resolves) #(\d+)", pull.body))
        issues = [
            self._worded(repository, repository.threads[each])
            for each in numbers
            if each in repository.threads
        ]
        return [*issues, {"id": "OPS-1", "title": "External Issue OPS-1"}]

    def _person(self, login):
        return {"id": self.users[login]["id"], "username": login, "state": "active", "locked": False}

    def _written(self, text):
        dates = {"created_at": stamp(text.created_at), "updated_at": stamp(text.updated_at)}
        return dates | {"id": text.id, "author": self._person(ADMIN)}

    def _roles(self, repository):
        roles = dict.fromkeys(repository.collaborators, REPORTER)
        for team in self.teams.values():
            for login in team.members if repository.id in team.repositories else ():
                roles[login] = max(roles.get(login, 0), REPORTER if "code" in team.parts else GUEST)
        return roles | {ADMIN: OWNER}

    def _projects_in(self, request, path):
        group = self.organisations.get(path.split("/")[0])
        if group is None or (request.user is None and group["visibility"] != "public"):
            raise Refusal(404, "404 Group Not Found")
        found = [each for each in list(self.repositories.values()) if each.full_name.startswith(f"{path}/")]
        return sorted(
            (each for each in found if self.may_read(request.user, each, GUEST)), key=lambda each: each.id
        )

    def _find(self, request, id):
        for repository in list(self.repositories.values()):
            if repository.id == int(id) and self.may_read(request.user, repository, GUEST):
                return repository
        raise Refusal(404, "404 Project Not Found")

    def _thread(self, request, id, iid):
        repository = self._find(request, id)
        thread = repository.threads.get(int(iid))
        if thread is None or thread.is_pull != ("/merge_requests" in request.path):
            raise Refusal(404, "404 Not found")
        return repository, thread

    def _threads(self, request, repositories):
        found = [
            (repository, thread)
            for repository in repositories
            for thread in list(repository.threads.values())
            if thread.is_pull == request.path.endswith("/merge_requests")
            and is_since(thread.updated_at, request.query.get("updated_after"))
            and request.query.get("confidential") in (None, json.dumps(thread.confidential))
        ]
        return [self._worded(*each) for each in self.paged(request, found)]

    def _worded(self, repository, thread):
        page = f"{self.url}/{repository.full_name}/-/{'merge_requests' if thread.is_pull else 'issues'}"
        merging = {"sha": thread.head, "merge_commit_sha": thread.merge_commit, "squash_commit_sha": None}
        return {
            **self._written(thread),
            **(merging if thread.is_pull else {"confidential": thread.confidential}),
            "iid": thread.number,
            "project_id": repository.id,
            "title": thread.title,
            "description": thread.body or None,
            "state": "opened" if thread.state == "open" else thread.state,
            "labels": list(thread.labels),
            "web_url": f"{page}/{thread.number}",
            "user_notes_count": sum(not note.system for note in thread.comments),
        }
