"""The client that commands call when a server is named."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import islice

from pydantic import RootModel

from quoth.answers.conversations import turns
from quoth.answers.conversations.answers import Answer, Citation, OpenedCitation
from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.answers.conversations.live import LiveClaim, OnClaims
from quoth.answers.conversations.rechecking import Verdict, Verification
from quoth.answers.conversations.threads import ConversationInfo
from quoth.base.errors import NotFound, QuothError
from quoth.base.progress import ANSWERING, Progress, Step
from quoth.interfaces.client.connecting import Connecting, Connections
from quoth.interfaces.client.navigation import Navigating, UseCase
from quoth.interfaces.client.remote import conversions
from quoth.interfaces.client.remote.address import Server
from quoth.interfaces.client.remote.connection import Connection, Shape, polling, segment
from quoth.interfaces.client.remote.connections import RemoteConnections
from quoth.interfaces.client.remote.knowledge import RemoteKnowledge, RemoteMemory
from quoth.interfaces.client.remote.sources import RemoteSources
from quoth.interfaces.client.remote.usage import RemoteUsage
from quoth.interfaces.client.remote.wiki import RemoteWiki
from quoth.interfaces.client.verified import VerifiedAnswers
from quoth.knowledge.retrieval.finding import Hits, Mode
from quoth.knowledge.sources.origins import paths_by_source
from quoth.service.asking import FollowUp, NewConversation, Question, ScopeRequest
from quoth.service.citations import CitationCheck
from quoth.service.conversations import CitationSummary, ConversationChange, ShownLive, ShownTurn
from quoth.service.evidence import NoEvidence, OpenedEvidence
from quoth.service.history import BlameRun, CommitLog, Comparison, Owners
from quoth.service.navigation import NavigationResults
from quoth.service.searching import SearchRequest, SearchResults
from quoth.service.shapes import Body, checked

# Polls that may fail in a row, as while a proxy reloads, before a running turn is given up.
PATIENCE = 10


@contextmanager
def connect(server: Server, progress: Progress) -> Iterator["RemoteQuoth"]:
    with Connection(server) as connection:
        yield RemoteQuoth(connection, progress)


class RemoteQuoth(RemoteUsage, RemoteSources, Connecting, Navigating):
    def __init__(self, connection: Connection, progress: Progress) -> None:
        super().__init__(connection, progress)
        self.memory = RemoteMemory(connection)
        self.knowledge = RemoteKnowledge(connection, self)
        self.wiki = RemoteWiki(connection, self)
        self.verified = VerifiedAnswers(connection.send_for)
        self._connections: Connections = RemoteConnections(connection, self)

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
    ) -> Hits:
        """The server always counts all matches."""
        request = checked(
            SearchRequest,
            query=query,
            mode=mode,
            sources=None if sources is None else list(sources),
            globs=list(globs),
            ignore_case=ignore_case,
            limit=limit,
            revision=revision,
        )
        return Hits(**dict(self._api.send(SearchResults, "POST search", request)))

    def blame(
        self, source: str, path: str, start_line: int | None = None, end_line: int | None = None
    ) -> list[BlameRun]:
        route = f"sources/{self.scope([source])[0]}/blame"
        return self._api.fetch(list[BlameRun], route, path=path, start_line=start_line, end_line=end_line)

    def owners(self, source: str, path: str = "") -> Owners:
        route = f"sources/{self.scope([source])[0]}/owners"
        return self._api.fetch(Owners, route, path=path)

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
        route = f"sources/{self.scope([source])[0]}/log"
        return self._api.fetch(
            CommitLog, route, path=path, query=query, since=since, until=until, offset=offset, limit=limit
        )

    def diff(
        self, source: str, base: str | None, target: str, path: str = "", *, offset: int = 0, limit: int = 100
    ) -> Comparison:
        route = f"sources/{self.scope([source])[0]}/diff"
        return self._api.fetch(
            Comparison, route, target=target, base=base, path=path, offset=offset, limit=limit
        )

    def _navigate(self, route: str, use_case: UseCase, request: Body) -> NavigationResults:
        return self._api.send(NavigationResults, route, request)

    def check_question(self, question: str, model: str | None = None) -> None:
        turns.check_question(question)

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
        route, request = _request_for(Question(question, sources, model, reasoning, conversation, anyway))
        turn = None
        try:
            turn = self._api.send(ShownTurn, route, request)
            if conversation is None:
                # Whoever waits at a terminal needs no inbox entry.
                quiet = ConversationChange(subscribed=False, unread=False).model_dump(exclude_unset=True)
                self._api.request("PATCH", f"conversations/{turn.conversation_id}", json=quiet)
            turn = self._ended(turn, on_claims)
        except KeyboardInterrupt:
            with suppress(QuothError):
                # If the reply had not come yet, the same request id finds the turn.
                turn = turn or self._api.send(ShownTurn, route, request)
                self._api.request("POST", f"turns/{turn.id}/stop")
            raise
        return conversions.answer(turn, _with_text(turn.citations, self._evidence))

    def debug_output(self, turn_id: str) -> None:
        """What a model said in a failed turn is for the server's operator."""

    def conversations(self, limit: int = 50) -> list[ConversationInfo]:
        return self._api.fetch(list[ConversationInfo], "conversations", limit=limit)

    def turns(self, conversation: str, limit: int = 50) -> list[ShownTurn]:
        return self._api.fetch(list[ShownTurn], f"conversations/{segment(conversation)}/turns", limit=limit)

    def show(self, citation_id: str) -> OpenedCitation:
        citation_id = segment(citation_id)
        turn, evidence = (
            self._api.fetch(ShownTurn, f"citations/{citation_id}/turn"),
            self._evidence(citation_id),
        )
        if isinstance(evidence, NoEvidence):
            raise NotFound(evidence.message, code=evidence.reason)
        for cited in (*turn.citations, *turn.closest):
            if cited.id == citation_id:
                return conversions.opened_citation(cited, evidence, is_outdated=cited.id in turn.outdated)
        raise NotFound("That citation is gone.")

    def verify(
        self, sources: Sequence[str] | None = None, *, conversation: str | None = None, sync: bool = True
    ) -> Verification:
        ids = None if sources is None else list(sources)
        request = checked(CitationCheck, sources=ids, conversation_id=conversation)

        def check() -> list[Verdict]:
            return self._api.send(list[Verdict], "POST citation-checks", request)

        verdicts = check()
        cited = {verdict.source for verdict in verdicts} if sync else set()
        to_sync = [source for source in self._known() if source.name in cited and "edit" in source.rights]
        unsynced = {}
        for source in to_sync:
            try:
                self.sync(source.id)
            except QuothError as error:
                unsynced[source.name] = str(error)
        return Verification(check() if to_sync else verdicts, unsynced)

    def _evidence(self, citation_id: str) -> OpenedEvidence:
        return self._api.fetch(RootModel[OpenedEvidence], f"citations/{citation_id}").root

    def _ended(self, turn: ShownTurn, on_claims: OnClaims | None) -> ShownTurn:
        """Follow the turn until it has ended, reporting each new step and claim."""
        seen = ShownLive(status=turn.status, version=0, steps=[], claims=[])

        @cache
        def opened(citation_id: str) -> OpenedEvidence | None:
            # Its claim may have been withdrawn since. The next look says so.
            with suppress(QuothError):
                return self._evidence(citation_id)
            return None

        while True:
            live = self._patiently(ShownLive, f"turns/{turn.id}/live", after=seen.version)
            if live.status in TERMINAL:
                turn = self._patiently(ShownTurn, f"turns/{turn.id}")
                # Unless it has just been retried elsewhere.
                if turn.status in TERMINAL:
                    return turn
            for step in live.steps:
                if not seen.steps or step.number > seen.steps[-1].number:
                    self.progress(Step(step.stage, step.subject))
            if on_claims is not None and live.claims != seen.claims:
                self.progress(Step(ANSWERING))
                on_claims([LiveClaim(c.id, c.text, _with_text(c.citations, opened)) for c in live.claims])
            seen = live

    def _patiently(self, shape: type[Shape], path: str, **params: object) -> Shape:
        for _ in islice(polling(), PATIENCE):
            try:
                return self._api.fetch(shape, path, **params)
            except QuothError as error:
                if error.code != "server_unreachable":
                    raise
        return self._api.fetch(shape, path, **params)


def _with_text(
    citations: Sequence[CitationSummary], opened: Callable[[str], OpenedEvidence | None]
) -> list[Citation]:
    return [
        conversions.citation(cited, evidence)
        for cited in citations
        if not isinstance(evidence := opened(cited.id), NoEvidence | None)
    ]


def _request_for(question: Question) -> tuple[str, FollowUp]:
    """The route that asks it, and what to send there."""
    text, request_id = turns.check_question(question.text), secrets.token_hex(16)
    if question.conversation_id is not None:
        route = f"POST conversations/{segment(question.conversation_id)}/turns"
        return route, FollowUp(question=text, request_id=request_id, anyway=question.anyway)
    return "POST conversations", checked(
        NewConversation,
        question=text,
        request_id=request_id,
        anyway=question.anyway,
        model=question.model,
        reasoning=question.reasoning,
        scope=None if question.sources is None else _scope_of(question.sources),
    )


def _scope_of(places: Sequence[str]) -> ScopeRequest:
    """For source ids, each perhaps with a path."""
    parts = [(source_id, path) for source_id, _, path in (place.partition("/") for place in places)]
    return checked(ScopeRequest, sources=list(dict(parts)), paths=paths_by_source(parts))
