"""A data folder, opened as its owner."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from quoth.answers.context.snapshot import VERSION as CONTEXT_VERSION
from quoth.answers.context.snapshot import AgentRole, Snapshot
from quoth.answers.conversations.answers import Answer, OpenedCitation
from quoth.answers.conversations.live import OnClaims
from quoth.answers.conversations.rechecking import Verification
from quoth.answers.conversations.threads import ConversationInfo
from quoth.app import App
from quoth.base.progress import Progress, silent
from quoth.interfaces.client.connecting import Connecting, Connections
from quoth.interfaces.client.local.connections import LocalConnections
from quoth.interfaces.client.local.knowledge import LocalKnowledge, LocalMemory
from quoth.interfaces.client.local.models import LocalModels
from quoth.interfaces.client.local.wiki import LocalWiki
from quoth.interfaces.client.navigation import Navigating, UseCase
from quoth.interfaces.client.protocol import Place
from quoth.interfaces.client.verified import VerifiedAnswers
from quoth.knowledge.retrieval.finding import Hits, Mode, Query
from quoth.knowledge.sources.management import Options
from quoth.knowledge.sources.origins import exclude_globs, find_origin
from quoth.knowledge.sources.status import SourceInfo
from quoth.service import asking, browsing, citations, conversations, history, housekeeping, models, searching
from quoth.service.asking import Question
from quoth.service.history import BlameRun, CommitLog, Comparison, Owners
from quoth.service.memory import ContextRequest, build_context
from quoth.service.navigation import NavigationResults
from quoth.service.shapes import Body, checked
from quoth.service.sources import changing, listing, own_machine
from quoth.service.tours import keep_tour_here


class Quoth(LocalModels, Connecting, Navigating):
    def __init__(self, home: Path, progress: Progress = silent) -> None:
        self.progress = progress
        self.app = App(home, lambda step: self.progress(step))
        self.actor = self.app.owner
        self.memory = LocalMemory(self.app)
        self.knowledge = LocalKnowledge(self.app)
        self.wiki = LocalWiki(self.app)
        self.verified = VerifiedAnswers(
            lambda route, use_case, *given: use_case(self.app, self.actor, *given)
        )
        self._connections: Connections = LocalConnections(self.app)
        housekeeping.catch_up_here(self.app)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.app.close()

    def context(
        self,
        question: str,
        *,
        conversation: str | None = None,
        role: AgentRole = "responder",
        version: str = CONTEXT_VERSION,
    ) -> Snapshot:
        """The earlier turns, summary, memories and guide that go with a question, for an agent of your own."""
        request = checked(
            ContextRequest, question=question, conversation_id=conversation, role=role, version=version
        )
        return build_context(self.app, self.actor, request)

    def add(
        self,
        location: Place,
        *,
        name: str | None = None,
        kb: str | None = None,
        exclude: Sequence[str] = (),
        subfolder: str = "",
        embed: bool = True,
        encoding: str | None = None,
    ) -> SourceInfo:
        """Add a folder, a repository or a Git URL, or bring it up to date. Returns once it is indexed."""
        origin = find_origin(os.fspath(location), self.app.home, subfolder)
        options = Options(name, exclude_globs(origin, _listed(exclude)), embed, encoding)
        return self.sources([own_machine.add(self.app, self.actor, origin, kb, options)])[0]

    def sync(
        self,
        source: str,
        *,
        branch: str | None = None,
        expect: str | None = None,
        encoding: str | None = None,
        url: str | None = None,
        host_kind: str | None = None,
        web_url: str | None = None,
    ) -> SourceInfo:
        """Read a source as it is now. `branch` changes which one a URL follows ("HEAD": its default), and `url` the URL."""
        address: dict[str, Any] = {"url": url, "host_kind": host_kind, "web_url": web_url}
        change = checked(
            changing.SourceChange, branch=branch, expected_branch=expect, encoding=encoding, **address
        )
        source_id = own_machine.sync(self.app, self.actor, source, change)
        keep_tour_here(self.app, self.actor, source_id)
        return self.sources([source_id])[0]

    def exclude(self, source: str, add: Sequence[str] = (), *, remove: Sequence[str] = ()) -> SourceInfo:
        """Add globs to a source's excludes and take others back. Returns once it is synced and indexed."""
        change = checked(
            changing.SourceChange, excludes=list(_listed(add)), remove_excludes=list(_listed(remove))
        )
        return self.sync(changing.update_source(self.app, self.actor, source, change).id)

    def refresh(self, source: str) -> None:
        """Take in the edits to a folder or a checkout, as `scope` does for a path."""
        own_machine.refresh(self.app, self.actor, source)

    def remove(self, source: str, *, file: str | None = None) -> None:
        """Delete a source, or one of its documents. Its text has left the disk when this returns."""
        if file is None:
            changing.delete_source(self.app, self.actor, source)
        else:
            changing.delete_file(self.app, self.actor, source, file)

    def sources(self, names: Sequence[str] | None = None) -> list[SourceInfo]:
        return listing.describe_here(self.app, self.actor, _names(names))

    def scope(self, places: Sequence[Place]) -> list[str]:
        """Source ids for names, paths and URLs. Paths are synced first, and new ones are added."""
        return own_machine.sources_at(self.app, self.actor, [os.fspath(place) for place in places])

    def parts(self, places: Sequence[Place]) -> list[str]:
        """As `scope`, for `ask`: it also takes files, and paths in a source such as `shop/src`."""
        return own_machine.parts_at(self.app, self.actor, [os.fspath(place) for place in places])

    def search(
        self,
        query: str,
        sources: Sequence[str] | None = None,
        mode: Mode = "ranked",
        limit: int = 10,
        *,
        globs: Sequence[str] = (),
        exclude: Sequence[str] = (),
        ignore_case: bool = False,
        count_all: bool = False,
        revision: str | None = None,
    ) -> Hits:
        request = Query(query, mode, _listed(globs), _listed(exclude), ignore_case, limit, count_all)
        return searching.find(self.app, self.actor, request, _names(sources), revision)

    def _navigate(self, route: str, use_case: UseCase, request: Body) -> NavigationResults:
        return use_case(self.app, self.actor, request)

    def read(self, source: str, path: str) -> str:
        """A file's text as Quoth holds it."""
        _, file = browsing.open_file(self.app, self.actor, source, path)
        return file.document.text

    def blame(
        self, source: str, path: str, start_line: int | None = None, end_line: int | None = None
    ) -> list[BlameRun]:
        """The runs of lines that each commit last changed, by default from the first line to the last."""
        return history.blame_lines(self.app, self.actor, source, path, start_line, end_line)

    def owners(self, source: str, path: str = "") -> Owners:
        """Whom CODEOWNERS names for a file or a folder, and who made its commits."""
        return history.find_owners(self.app, self.actor, source, path)

    def log(
        self,
        source: str,
        path: str = "",
        *,
        query: str | None = None,
        since: str | None = None,
        until: str | None = None,
        offset: int = 0,
        limit: int = 20,
    ) -> CommitLog:
        """Commits, the newest first. `since` and `until` are each a date, a tag, a branch or a commit."""
        return history.list_commits(self.app, self.actor, source, path, query, since, until, offset, limit)

    def diff(
        self, source: str, base: str | None, target: str, path: str = "", *, offset: int = 0, limit: int = 100
    ) -> Comparison:
        """The files that differ, the change log first. If `base` is None, those that the target changed."""
        return history.compare_revisions(self.app, self.actor, source, target, base, path, offset, limit)

    def check_question(self, question: str, model: str | None = None) -> None:
        """Raise what `ask` would about the question or the model, before any slow work is done for it."""
        asking.check_question(self.app, self.actor, Question(question, model=model))

    def ask(
        self,
        question: str,
        sources: Sequence[str] | None = None,
        model: str | None = None,
        *,
        reasoning: str | None = None,
        conversation: str | None = None,
        on_claims: OnClaims | None = None,
        anyway: bool = False,
    ) -> Answer:
        """Answer with the named model, or the first one added, or with quotations if there is none.

        A source may be followed by a file or folder, as in `shop/src`.
        With a `conversation` id this is a follow-up, which keeps that conversation's model and sources.
        While the model writes, `on_claims` is given all the verified claims that stand, each time they change.
        `anyway` answers afresh even if the question has a verified answer.
        """
        request = Question(question, _names(sources), model, reasoning, conversation, anyway)
        return asking.answer_here(self.app, self.actor, request, on_claims)

    def debug_output(self, turn_id: str) -> str | None:
        """What the model said in a failed turn, if QUOTH_DEBUG_MODEL_OUTPUT is set."""
        return models.get_debug_output(self.app, self.actor, turn_id).text

    def conversations(self, limit: int = 50) -> list[ConversationInfo]:
        """The most recently active first."""
        return conversations.list_conversations(self.app, self.actor, limit=limit)

    def turns(self, conversation: str, limit: int = 50) -> list[Answer]:
        """A conversation's latest turns, oldest first."""
        return conversations.list_turns(self.app, self.actor, conversation, limit=limit)

    def delete_conversation(self, conversation: str) -> None:
        """Its words have left the disk when this returns."""
        conversations.delete_conversation(self.app, self.actor, conversation)

    def show(self, citation_id: str) -> OpenedCitation:
        """Open a citation at its own revision, and compare it with the source as it is now."""
        return citations.show_citation(self.app, self.actor, citation_id)

    def verify(
        self, sources: Sequence[str] | None = None, *, conversation: str | None = None, sync: bool = True
    ) -> Verification:
        """What has become of each citation in one's stored answers, after syncing the sources that they cite."""
        return citations.verify_here(self.app, self.actor, _names(sources), conversation, sync=sync)


def _listed(values: Sequence[str]) -> list[str]:
    # A lone string is also a sequence of strings, but never meant as one.
    return [values] if isinstance(values, str) else list(values)


def _names(sources: Sequence[str] | None) -> list[str] | None:
    return None if sources is None else _listed(sources)
