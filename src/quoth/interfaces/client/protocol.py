"""What a command can ask of Quoth, whether that is this machine's data folder or a server."""

import os
from collections.abc import Sequence
from datetime import date
from typing import Protocol

from quoth.answers.conversations.answers import Answer, OpenedCitation
from quoth.answers.conversations.live import OnClaims
from quoth.answers.conversations.rechecking import Verification
from quoth.answers.conversations.threads import ConversationInfo
from quoth.interfaces.client.connecting import Connecting
from quoth.interfaces.client.navigation import Navigating
from quoth.interfaces.client.parts import KnowledgeClient, MemoryClient, WikiClient
from quoth.interfaces.client.verified import VerifiedAnswers
from quoth.knowledge.retrieval.finding import Hits, Mode
from quoth.knowledge.sources.status import SourceInfo
from quoth.platform.metering.credits import Credits
from quoth.platform.metering.reports import Report
from quoth.service.conversations import ShownTurn
from quoth.service.history import BlameRun, CommitLog, Comparison, Owners

# A folder, a URL, or a source's name.
Place = str | os.PathLike[str]


class Client(Connecting, Navigating, Protocol):
    """Implemented by `local.Quoth` and `remote.RemoteQuoth`. A source is given by its name or its id."""

    @property
    def memory(self) -> MemoryClient: ...

    @property
    def knowledge(self) -> KnowledgeClient: ...

    @property
    def wiki(self) -> WikiClient: ...

    @property
    def verified(self) -> VerifiedAnswers: ...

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
    ) -> SourceInfo: ...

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
    ) -> SourceInfo: ...

    def exclude(self, source: str, add: Sequence[str] = (), *, remove: Sequence[str] = ()) -> SourceInfo: ...

    def refresh(self, source: str) -> None: ...

    def remove(self, source: str, *, file: str | None = None) -> None: ...

    def sources(self, names: Sequence[str] | None = None) -> list[SourceInfo]: ...

    def parts(self, places: Sequence[Place]) -> list[str]: ...

    def scope(self, places: Sequence[Place]) -> list[str]: ...

    def search(
        self,
        query: str,
        sources: Sequence[str] | None = None,
        mode: Mode = "ranked",
        limit: int = 10,
        *,
        globs: Sequence[str] = (),
        ignore_case: bool = False,
        count_all: bool = False,
        revision: str | None = None,
    ) -> Hits: ...

    def blame(
        self, source: str, path: str, start_line: int | None = None, end_line: int | None = None
    ) -> list[BlameRun]: ...

    def owners(self, source: str, path: str = "") -> Owners: ...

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
    ) -> CommitLog: ...

    def diff(
        self, source: str, base: str | None, target: str, path: str = "", *, offset: int = 0, limit: int = 100
    ) -> Comparison: ...

    def check_question(self, question: str, model: str | None = None) -> None: ...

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
    ) -> Answer: ...

    def debug_output(self, turn_id: str) -> str | None: ...

    def conversations(self, limit: int = 50) -> list[ConversationInfo]: ...

    def turns(self, conversation: str, limit: int = 50) -> Sequence[Answer | ShownTurn]: ...

    def show(self, citation_id: str) -> OpenedCitation: ...

    def verify(
        self, sources: Sequence[str] | None = None, *, conversation: str | None = None, sync: bool = True
    ) -> Verification: ...

    def usage_report(
        self, since: date | None = None, until: date | None = None, organisation: str | None = None
    ) -> Report: ...

    def usage_csv(
        self, since: date | None = None, until: date | None = None, organisation: str | None = None
    ) -> bytes: ...

    def credits(self, organisation: str | None = None) -> Credits | None: ...
