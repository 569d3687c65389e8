"""What a mock host holds, and the helpers that change it."""

import itertools
import secrets
import subprocess
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

ADMIN = "boss"
LONG_AGO = datetime(2024, 1, 1, tzinfo=UTC)


@dataclass
class Comment:
    id: int
    body: str
    created_at: datetime
    updated_at: datetime
    path: str | None = None
    line: int | None = None
    # GitLab's.
    internal: bool = False
    system: bool = False


@dataclass
class Thread:
    id: int
    number: int
    title: str
    body: str
    created_at: datetime
    updated_at: datetime
    is_pull: bool = False
    state: str = "open"
    labels: tuple = ()
    comments: list = field(default_factory=list)
    # GitLab's.
    confidential: bool = False
    # A pull request's files, its one commit, and the commit that merged it.
    files: dict | None = None
    head: str | None = None
    merge_commit: str | None = None


@dataclass
class Repository:
    id: int
    full_name: str
    visibility: str
    pushed_at: datetime = LONG_AGO
    topics: tuple = ()
    fork: bool = False
    archived: bool = False
    # As GitLab has them: "enabled", "private" or "disabled".
    levels: dict = field(default_factory=lambda: dict.fromkeys(("code", "issues", "pulls"), "enabled"))
    collaborators: set = field(default_factory=set)
    threads: dict = field(default_factory=dict)
    last_number: int = 0
    head: str | None = None
    # By id: the message, the parents and the time. `history` has those on main, oldest first.
    commits: dict = field(default_factory=dict)
    history: list = field(default_factory=list)


@dataclass
class Team:
    organisation: str
    members: set
    repositories: set
    # Without "code", its members are GitLab's Guests. GitHub has no such role.
    parts: tuple


class Contents:
    """Set `clock` to date issues and comments in the past. Pushes always are, so that their marks are steady."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.clock = lambda: datetime.now(UTC)
        self.users = {}
        self.organisations = {}
        self.repositories = {}
        self.teams = {}
        self.tokens = {}
        self._ids = itertools.count(1)
        self.add_user(ADMIN)

    def announce(self, about, organisation, repository=None, thread=None):
        """Told of each change, for webhooks."""

    def add_user(self, name):
        self.users[name] = {"id": next(self._ids), "login": name}
        return self.users[name]

    def add_organisation(self, name, visibility="private"):
        """Owned by ADMIN."""
        self.organisations[name] = {"id": next(self._ids), "visibility": visibility}

    def token(self, user=ADMIN):
        token = secrets.token_hex(20)
        self.tokens[token] = user
        return token

    def expire(self, token):
        del self.tokens[token]

    def add_repository(self, full_name, files=None, *, private=True, **facts):
        facts.setdefault("visibility", "private" if private else "public")
        repository = self.repositories[full_name] = Repository(next(self._ids), full_name, **facts)
        folder = self.git_folder(repository)
        for name in ("objects", "refs"):
            (folder / name).mkdir(parents=True)
        (folder / "HEAD").write_text("ref: refs/heads/main\n")
        (folder / "config").write_text("[core]\nbare = true\n")
        if files:
            self._land(repository, self._write(repository, "heads/main", files, "Begin"))
        self._tell("repository", repository)
        return {"id": repository.id}

    def git_folder(self, repository):
        return self.folder / str(repository.id)

    def rename(self, full_name, name):
        self.transfer(full_name, f"{full_name.rpartition('/')[0]}/{name}")

    def transfer(self, full_name, new_full_name):
        repository = self.repositories[new_full_name] = self.repositories.pop(full_name)
        repository.full_name = new_full_name
        self.announce("repository", full_name.split("/")[0], repository)

    def delete_repository(self, full_name):
        self._tell("repository", self.repositories.pop(full_name))

    def commit(self, full_name, files, message="Change"):
        """Write files on main. Returns the commit's id."""
        repository = self.repositories[full_name]
        return self._land(repository, self._write(repository, "heads/main", files, message))

    def tag(self, full_name, name):
        repository = self.repositories[full_name]
        subprocess.run(["git", "-C", self.git_folder(repository), "tag", name, repository.head], check=True)
        self._note_push(repository)

    def add_team(self, organisation, name, members=(), repositories=(), parts=("code", "issues", "pulls")):
        """Returns its id."""
        ids = {self.repositories[f"{organisation}/{each}"].id for each in repositories}
        team = next(self._ids)
        self.teams[team] = Team(organisation, set(members), ids, tuple(parts))
        self.announce("member", organisation)
        return team

    def add_member(self, team, login):
        self.teams[team].members.add(login)
        self.announce("member", self.teams[team].organisation)

    def remove_member(self, team, login):
        self.teams[team].members.discard(login)
        self.announce("member", self.teams[team].organisation)

    def add_collaborator(self, full_name, login):
        self.repositories[full_name].collaborators.add(login)
        self._tell("member", self.repositories[full_name])

    def remove_collaborator(self, full_name, login):
        self.repositories[full_name].collaborators.discard(login)
        self._tell("member", self.repositories[full_name])

    def add_issue(self, full_name, title, body="", **facts):
        """Returns its number."""
        repository = self.repositories[full_name]
        repository.last_number += 1
        thread = Thread(
            next(self._ids), repository.last_number, title, body, self.clock(), self.clock(), **facts
        )
        repository.threads[thread.number] = thread
        self._tell("thread", repository, thread)
        return thread.number

    def edit_issue(self, full_name, number, **facts):
        """Or a pull request."""
        repository = self.repositories[full_name]
        vars(repository.threads[number]).update(facts, updated_at=self.clock())
        self._tell("thread", repository, repository.threads[number])

    def delete_issue(self, full_name, number):
        repository = self.repositories[full_name]
        self._tell("thread", repository, repository.threads.pop(number))

    def add_comment(self, full_name, number, body, **facts):
        """Returns its id."""
        comment = Comment(next(self._ids), body, self.clock(), self.clock(), **facts)
        self.repositories[full_name].threads[number].comments.append(comment)
        self.edit_issue(full_name, number)
        return comment.id

    def add_review_comment(self, full_name, number, body, path, line):
        return self.add_comment(full_name, number, body, path=path, line=line)

    def edit_comment(self, full_name, comment, body):
        thread, found = self._comment(full_name, comment)
        found.body, found.updated_at = body, self.clock()
        self.edit_issue(full_name, thread.number)

    def delete_comment(self, full_name, comment):
        """No listing of what changed shows it."""
        thread, found = self._comment(full_name, comment)
        thread.comments.remove(found)
        self._tell("thread", self.repositories[full_name], thread)

    def add_pull(self, full_name, title, body, files):
        """A pull request of one commit. Returns its number."""
        repository = self.repositories[full_name]
        head = self._write(repository, f"pull/{repository.last_number + 1}/head", files, title)
        return self.add_issue(full_name, title, body, is_pull=True, files=files, head=head)

    def merge(self, full_name, number, style="squash"):
        """Or "merge", or "rebase". Returns the commit's id."""
        repository = self.repositories[full_name]
        pull = repository.threads[number]
        message, details = {
            "squash": (f"{pull.title} (#{number})", {}),
            "merge": (f"Merge pull request #{number}", {"merged": pull.head}),
            "rebase": (pull.title, {"authored_at": repository.commits[pull.head][2]}),
        }[style]
        commit = self._write(repository, "heads/main", pull.files, message, **details)
        repository.history += [pull.head] if style == "merge" else []
        self._land(repository, commit)
        self.edit_issue(full_name, number, state="merged", merge_commit=commit)
        return commit

    def _comment(self, full_name, id):
        threads = self.repositories[full_name].threads.values()
        return next((thread, each) for thread in threads for each in thread.comments if each.id == id)

    def _tell(self, about, repository, thread=None):
        self.announce(about, repository.full_name.split("/")[0], repository, thread)

    def _land(self, repository, commit):
        repository.head = commit
        repository.history.append(commit)
        self._note_push(repository)
        return commit

    def _note_push(self, repository):
        repository.pushed_at = LONG_AGO + timedelta(minutes=next(self._ids))
        self._tell("push", repository)

    def _write(self, repository, ref, files, message, merged=None, authored_at=None):
        """Commit on top of main, in one process."""
        time = LONG_AGO + timedelta(minutes=next(self._ids))
        authored_at = authored_at or time
        parents = [parent for parent in (repository.head, merged) if parent]

        def data(text):
            return f"data {len(text.encode())}\n{text}\n"

        script = f"commit refs/{ref}\nmark :1\n"
        for role, when in (("author", authored_at), ("committer", time)):
            script += f"{role} Boss <boss@example.com> {when.timestamp():.0f} +0000\n"
        script += data(message)
        script += "".join(
            f"{word} {parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False)
        )
        for path, text in files.items():
            script += f"D {path}\n" if text is None else f"M 100644 inline {path}\n{data(text)}"
        command = ["git", "-C", self.git_folder(repository), "fast-import", "--quiet"]
        done = subprocess.run(
            command, input=f"{script}\nget-mark :1\n".encode(), check=True, capture_output=True
        )
        commit = done.stdout.decode().strip()
        repository.commits[commit] = (message, parents, authored_at)
        return commit
