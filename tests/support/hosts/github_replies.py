"""A mock's contents as GitHub words them, with every field that its OpenAPI description requires."""

from tests.support.hosts.contents import ADMIN, LONG_AGO
from tests.support.hosts.mock import stamp

_USER_LINKS = (
    "avatar events followers following gists html organizations received_events repos starred subscriptions"
)
_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git git_commits git_refs git_tags hooks issue_comment issue_events issues keys
    labels languages merges milestones notifications pulls releases ssh stargazers statuses subscribers subscription
    svn tags teams trees"""
_REPOSITORY_COUNTS = (
    "forks forks_count network_count open_issues stargazers_count subscribers_count watchers watchers_count"
)
_DATES = {"created_at": stamp(LONG_AGO), "updated_at": stamp(LONG_AGO)}


def _entity(id, url, links=""):
    return {"id": id, "node_id": f"N{id}", "url": url} | {
        f"{name}_url": f"{url}/{name}" for name in links.split()
    }


def _each(names, value):
    return dict.fromkeys(names.split(), value)


class Replies:
    def __init__(self, mock):
        self._mock = mock
        self._web = mock.url
        self._api = mock.url + mock.api_root

    def user(self, login=ADMIN):
        entity = _entity(self._mock.users[login]["id"], f"{self._api}/users/{login}", _USER_LINKS)
        return entity | {"login": login, "gravatar_id": "", "type": "User", "site_admin": False}

    def profile(self, login):
        counts = _each("followers following public_gists public_repos", 0)
        return (
            self.user(login) | counts | _each("bio blog company email hireable location name", None) | _DATES
        )

    def organisation(self, name):
        links = "avatar events hooks html issues members public_members repos"
        return {
            **_entity(self._mock.organisations[name]["id"], f"{self._api}/orgs/{name}", links),
            **_each("followers following public_gists public_repos", 0),
            **_each("has_organization_projects has_repository_projects", False),
            **_DATES,
            "login": name,
            "type": "Organization",
            "description": None,
            "archived_at": None,
        }

    def installation(self, name):
        id, url = self._mock.organisations[name]["id"], f"{self._api}/installation"
        return {
            **_each("id app_id target_id", id),
            **_each("access_tokens_url html_url repositories_url", url),
            **_each("account single_file_name suspended_at suspended_by", None),
            **_DATES,
            "app_slug": "quoth",
            "target_type": "Organization",
            "repository_selection": "all",
            "events": [],
            "permissions": {"contents": "read"},
        }

    def repository(self, repository):
        name = repository.full_name
        return {
            **_entity(repository.id, f"{self._api}/repos/{name}", _REPOSITORY_LINKS),
            **_each(_REPOSITORY_COUNTS, 0),
            **_each("disabled has_discussions has_downloads has_pages has_projects has_wiki", False),
            **_each("description homepage language license mirror_url", None),
            **_DATES,
            "name": name.split("/")[1],
            "full_name": name,
            "owner": self.user(),
            "html_url": f"{self._web}/{name}",
            "clone_url": f"{self._web}/{name}.git",
            "private": repository.visibility != "public",
            "visibility": repository.visibility,
            "fork": repository.fork,
            "archived": repository.archived,
            "topics": list(repository.topics),
            "has_issues": repository.levels["issues"] != "disabled",
            "default_branch": "main",
            "size": len(repository.history),
            "open_issues_count": sum(thread.state == "open" for thread in repository.threads.values()),
            "pushed_at": stamp(repository.pushed_at),
        }

    def issue(self, repository, thread):
        root = f"{self._api}/repos/{repository.full_name}"
        page = self._page(repository, thread)
        label = {"color": "ffffff", "default": False} | _each("description archived_at archived_by", None)
        issue = {
            **_entity(thread.id, f"{root}/issues/{thread.number}", "comments events labels"),
            **_each("assignee milestone", None),
            **self._written(thread),
            "repository_url": root,
            "html_url": page,
            "number": thread.number,
            "title": thread.title,
            "body": thread.body or None,
            "state": "open" if thread.state == "open" else "closed",
            "closed_at": None if thread.state == "open" else stamp(thread.updated_at),
            "locked": False,
            "labels": [_entity(1, f"{root}/labels/1") | label | {"name": name} for name in thread.labels],
            "comments": sum(comment.path is None for comment in thread.comments),
        }
        return issue | (
            {"pull_request": _each("url html_url diff_url patch_url", page)} if thread.is_pull else {}
        )

    def pull(self, repository, thread):
        issue = self.issue(repository, thread)
        del issue["pull_request"]
        url = f"{issue['repository_url']}/pulls/{thread.number}"
        branch = {
            "label": "main",
            "repo": self.repository(repository),
            "user": self.user(),
            "sha": thread.head,
        }
        links = "comments commits html issue review_comment review_comments self statuses"
        return {
            **issue,
            **_entity(thread.id, url, "commits diff issue patch review_comment review_comments statuses"),
            **_each("additions changed_files commits deletions review_comments", 1),
            **_each("auto_merge mergeable merged_by", None),
            "_links": _each(links, {"href": url}),
            "head": branch | {"ref": f"topic-{thread.number}"},
            "base": branch | {"ref": "main"},
            "merged": thread.state == "merged",
            "merged_at": stamp(thread.updated_at) if thread.state == "merged" else None,
            # That of a trial merge, until there is a real one.
            "merge_commit_sha": thread.merge_commit or "f" * 40,
            "mergeable_state": "unknown",
            "maintainer_can_modify": False,
        }

    def comment(self, repository, thread, comment):
        root = f"{self._api}/repos/{repository.full_name}"
        page = self._page(repository, thread)
        written = self._written(comment) | {"body": comment.body}
        if comment.path is None:
            links = {
                "issue_url": f"{root}/issues/{thread.number}",
                "html_url": f"{page}#issuecomment-{comment.id}",
            }
            return _entity(comment.id, f"{root}/issues/comments/{comment.id}") | written | links
        return {
            **_entity(comment.id, f"{root}/pulls/comments/{comment.id}"),
            **written,
            **_each("commit_id original_commit_id", thread.head),
            "_links": _each("self html pull_request", {"href": page}),
            "pull_request_url": f"{root}/pulls/{thread.number}",
            "pull_request_review_id": comment.id,
            "html_url": f"{page}#discussion_r{comment.id}",
            "diff_hunk": "@@ -1 +1 @@",
            "path": comment.path,
            "line": comment.line,
        }

    def commit(self, repository, id):
        message, parents, authored_at = repository.commits[id]
        url = f"{self._api}/repos/{repository.full_name}/commits/{id}"
        author = {"name": "Boss", "email": "boss@example.com", "date": stamp(authored_at)}
        text = {"url": url, "message": message, "comment_count": 0, "tree": {"sha": id, "url": url}}
        return {
            **_each("url html_url comments_url", url),
            **_each("author committer", None),
            **_each("sha node_id", id),
            "commit": text | _each("author committer", author),
            "parents": [{"sha": parent, "url": url} for parent in parents],
        }

    def _page(self, repository, thread):
        return f"{self._web}/{repository.full_name}/{'pull' if thread.is_pull else 'issues'}/{thread.number}"

    def _written(self, text):
        dates = {"created_at": stamp(text.created_at), "updated_at": stamp(text.updated_at)}
        return dates | {"user": self.user(), "author_association": "OWNER"}
