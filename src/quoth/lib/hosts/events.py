"""What a webhook's delivery announces. The caller has checked its signature."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from quoth.base.errors import InvalidInput
from quoth.lib.hosts.protocol import Event, HostKind, Part

# What to tick when adding the webhook, in the words of each host's form.
EVENTS_TO_SEND: dict[HostKind, tuple[str, ...]] = {
    "github": (
        "Pushes",
        "Repositories",
        "Visibility changes",
        "Collaborator add, remove, or changed",
        "Memberships",
        "Organizations",
        "Teams",
        "Team adds",
        "Issues",
        "Issue comments",
        "Pull requests",
        "Pull request review comments",
    ),
    "gitlab": (
        "Push events",
        "Tag push events",
        "Comments",
        "Issue events",
        "Confidential issue events",
        "Merge request events",
        "Member events",
        "Project events",
        "Subgroup events",
    ),
    "gitea": ("All Events",),
}

# Gitea names its events as GitHub does, but has none for teams or members.
_PUSHES = ("push", "create", "delete", "release")
_REPOSITORIES = ("repository", "public", "installation", "installation_repositories", "organization")
_MEMBERS = ("member", "membership", "team", "team_add", "org_block")
_THREADS = ("issue", "pull_request")

_GITLAB_PARTS: dict[str, Part] = {"issue": "issues", "work_item": "issues", "merge_request": "pulls"}


def events_of(kind: HostKind, headers: Mapping[str, str], body: bytes) -> list[Event]:
    """Empty for a delivery that changes nothing that Quoth keeps."""
    headers = {name.lower(): value for name, value in headers.items()}
    name = headers.get(f"x-{kind}-event", "")
    try:
        is_form = body.startswith(b"payload=")
        payload = json.loads(parse_qs(body.decode())["payload"][0] if is_form else body)
        return _of_gitlab(name, payload) if kind == "gitlab" else _of_github(name, payload)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise InvalidInput(
            "That delivery is not one that this kind of host sends.", "Have the webhook send JSON."
        ) from None


def _of_github(name: str, payload: dict[str, Any]) -> list[Event]:
    repository = _id_of(payload.get("repository"))
    if name in _PUSHES and repository:
        return [Event("push", repository)]
    if name in _REPOSITORIES:
        return [Event("repositories", repository), Event("readers", repository)]
    if name in _MEMBERS:
        return [Event("readers", repository)]
    thread = payload.get("pull_request") or payload.get("issue")
    if name.startswith(_THREADS) and repository and thread:
        is_pull = payload.get("pull_request") or thread.get("pull_request")
        return [Event("thread", repository, "pulls" if is_pull else "issues", int(thread["number"]))]
    return []


def _of_gitlab(name: str, payload: dict[str, Any]) -> list[Event]:
    project = _id_of(payload.get("project"))
    about = payload.get("object_kind")
    if about in ("push", "tag_push", "release") and project:
        return [Event("push", project)]
    if about in _GITLAB_PARTS and project:
        return [Event("thread", project, _GITLAB_PARTS[about], int(payload["object_attributes"]["iid"]))]
    if about == "note" and project:
        noted = [(part, payload[key]) for key, part in _GITLAB_PARTS.items() if payload.get(key)]
        return [Event("thread", project, part, int(thread["iid"])) for part, thread in noted]
    change = payload.get("event_name", "")
    if name == "Member Hook" or change.startswith("user_"):
        return [Event("readers")]
    if change.startswith(("project_", "subgroup_", "group_")):
        return [Event("repositories"), Event("readers")]
    return []


def _id_of(repository: dict[str, Any] | None) -> str | None:
    return str(int(repository["id"])) if repository else None
