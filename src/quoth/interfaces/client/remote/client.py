"""What commands call in place of `quoth.local.Quoth` when a server is named."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, NoReturn

from quoth.answers.conversations import turns
from quoth.answers.conversations.answers import Answer, OpenedCitation
from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.answers.conversations.rechecking import Verdict, Verification
from quoth.answers.conversations.threads import ConversationInfo
from quoth.base.errors import InvalidInput, NotFound, QuothError
from quoth.base.evidence import Revision
from quoth.base.progress import Progress, Step
from quoth.interfaces.client.remote.address import Server, only_local
from quoth.interfaces.client.remote.connection import Connection, polling, rebuilt, segment
from quoth.interfaces.client.remote.knowledge import RemoteKnowledge, RemoteMemory
from quoth.interfaces.client.remote.sources import Json, RemoteSources
from quoth.interfaces.client.remote.usage import RemoteUsage
from quoth.interfaces.client.remote.wiki import RemoteWiki
from quoth.knowledge.retrieval.finding import Hit

# Polls that may fail in a row, as while a proxy reloads, before a running turn is given up.
PATIENCE = 10


@contextmanager
def connect(server: Server, progress: Progress) -> Iterator["RemoteQuoth"]:
    with Connection(server) as connection:
        yield RemoteQuoth(connection, progress)


class RemoteHits(list[Hit]):
    """As `Hits`. The API gives neither scores nor counts by file, so those are None."""

    def __init__(self, found: Json) -> None:
        unscored: Any = None
        hits = rebuilt(list[Hit], [{"score": 0} | hit for hit in found.pop("hits")])
        super().__init__(replace(hit, score=unscored) for hit in hits)
        vars(self).update({"file_counts": None} | found)


class RemoteQuoth(RemoteUsage, RemoteSources):
    def __init__(self, connection: Connection, progress: Progress) -> None:
        super().__init__(connection, progress)
        self.memory = RemoteMemory(connection)
        self.knowledge = RemoteKnowledge(connection, self)
        self.wiki = RemoteWiki(connection, self)

    def __getattr__(self, name: str) -> NoReturn:
        raise only_local("This command")

    def search(
        self,
        query: str,
        sources: Sequence[str] | None,
        mode: str,
        limit: int,
        *,
        count_all: bool,
        **options: Any,
    ) -> RemoteHits:
        """The server always counts all matches."""
        return RemoteHits(
            self._api.post("search", query=query, sources=sources, mode=mode, limit=limit, **options)
        )

    def check_question(self, question: str, model: str | None = None) -> None:
        turns.check_question(question)

    def conversations(self, limit: int = 50) -> list[ConversationInfo]:
        return rebuilt(list[ConversationInfo], self._api.get("conversations", limit=limit))

    def ask(
        self,
        question: str,
        sources: Sequence[str] | None = None,
        model: str | None = None,
        *,
        reasoning: str | None = None,
        conversation: str | None = None,
    ) -> Answer:
        body: Json = {"question": turns.check_question(question), "request_id": secrets.token_hex(16)}
        if conversation is None:
            path = "conversations"
            body |= {"model": model, "reasoning": reasoning, "scope": sources and {"sources": sources}}
        elif (sources, model, reasoning) != (None, None, None):
            raise InvalidInput(
                "A conversation keeps its model and its sources.", "Start a new one to change them."
            )
        else:
            path = f"conversations/{segment(conversation)}/turns"
        turn = None
        try:
            turn = self._api.post(path, **body)
            if conversation is None:
                # Whoever waits at a terminal needs no inbox entry.
                quiet = {"subscribed": False, "unread": False}
                self._api.call("PATCH", f"conversations/{turn['conversation_id']}", json=quiet)
            turn = self._ended(turn)
        except KeyboardInterrupt:
            with suppress(QuothError):
                # If the reply had not come yet, the same request id finds the turn.
                self._api.post(f"turns/{(turn or self._api.post(path, **body))['id']}/stop")
            raise
        opened = [(cited, self._api.get(f"citations/{cited['id']}")) for cited in turn["citations"]]
        citations = [_citation(*each) for each in opened if each[1]["mode"] != "unavailable"]
        return rebuilt(Answer, turn | {"citations": citations})

    def debug_output(self, turn_id: str) -> None:
        """What a model said in a failed turn is for the server's operator."""

    def show(self, citation_id: str) -> OpenedCitation:
        path = f"citations/{segment(citation_id)}"
        turn, evidence = self._api.get(f"{path}/turn"), self._api.get(path)
        cited = next((each for each in turn["citations"] if each["id"] == citation_id.strip()), None)
        if cited is None or evidence["mode"] == "unavailable":
            raise NotFound(evidence.get("message", "That citation is gone."), code=evidence.get("reason"))
        # Without direct access one learns only whether it is out of date.
        is_outdated = cited["id"] in turn["outdated"] or evidence.get("is_as_cited") is False
        state = evidence.get("state", "changed" if is_outdated else "same")
        now = {"current_path": None, "current_start_line": None, "state": state}
        return rebuilt(
            OpenedCitation, now | _citation(cited, evidence) | {"changed": state in ("changed", "gone")}
        )

    def verify(
        self, sources: Sequence[str] | None = None, *, conversation: str | None = None, sync: bool = True
    ) -> Verification:
        def check() -> list[Verdict]:
            checked = self._api.post("citation-checks", sources=sources, conversation_id=conversation)
            return rebuilt(list[Verdict], checked)

        verdicts, unsynced = check(), {}
        cited = {verdict.source for verdict in verdicts if sync}
        to_sync = [s for s in self._api.get("sources") if s["name"] in cited and "edit" in s["rights"]]
        for source in to_sync:
            try:
                self.sync(source["id"])
            except QuothError as error:
                unsynced[source["name"]] = str(error)
        return Verification(check() if to_sync else verdicts, unsynced)

    def _ended(self, turn: Json) -> Json:
        reported: Json = {}
        failures = 0
        for _ in polling():
            if turn["status"] in TERMINAL:
                break
            for stage, count in turn["activity"]["totals"].items():
                if reported.get(stage) != count:
                    self.progress(Step(stage))
            reported = turn["activity"]["totals"]
            try:
                turn, failures = self._api.get(f"turns/{turn['id']}"), 0
            except QuothError as error:
                if error.code != "server_unreachable" or (failures := failures + 1) > PATIENCE:
                    raise
        return turn


def _citation(cited: Json, evidence: Json) -> Json:
    label = str(Revision(cited["revision"], cited["revision_kind"]))
    originals = [
        {"id": cited["id"], "marker": cited["marker"]} | each for each in evidence.get("originals", ())
    ]
    return {"revision_label": label} | cited | evidence | {"originals": originals}
