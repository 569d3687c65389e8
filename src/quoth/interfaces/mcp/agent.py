"""An outside agent, and what its tools are given: sources by name, through the service's access checks."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar

from pydantic import BaseModel, Field, WithJsonSchema

from quoth.answers.conversations.addresses import AnswerLinks
from quoth.app import App
from quoth.base.progress import Step
from quoth.knowledge.retrieval import sites
from quoth.knowledge.retrieval.chains import Chain
from quoth.knowledge.retrieval.damage import LeftOut
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.history import Commit, History
from quoth.knowledge.retrieval.navigation import Navigation
from quoth.knowledge.retrieval.tools.results import Json, Room
from quoth.knowledge.retrieval.tools.tool import Audience, PlaceKind, Text, Tool
from quoth.knowledge.retrieval.tree import Child, File, Tree
from quoth.lib.index.results import Results
from quoth.platform.access.predicate import Actor
from quoth.service import browsing, searching
from quoth.service.catching_up import CatchingUp
from quoth.service.trees import indexed_trees
from quoth.service.waiting import Recheck

MAX_CHARACTERS = 20_000

Name = Annotated[str, Field(min_length=1, max_length=255), WithJsonSchema({"type": "string"})]
# Sends the agent a word on how its call is getting on.
Notify = Callable[[str], Awaitable[None]]


class Agent:
    """The person whom an agent acts as. The optional arguments are what a server adds."""

    def __init__(
        self,
        app: App,
        actor: Actor,
        links: AnswerLinks | None,
        recheck: Recheck = lambda: None,
        admit: Callable[[bool], AbstractContextManager[None]] = lambda is_read_only: nullcontext(),
    ) -> None:
        self.app = app
        self.actor = replace(actor, over_mcp=True)
        # None where no web app is known to be running.
        self.links = links
        self.recheck = recheck
        # Held while a tool runs. It raises if the server cannot take the call.
        self.admit = admit
        self.catching_up = CatchingUp(app, self.actor)


class _Nothing(BaseModel):
    pass


class _Revision(BaseModel):
    revision: Name | None = Field(None, description="Tag, branch or commit")


class _Sources(_Revision):
    sources: list[Name] = Field([], max_length=100, description="Default: all")


class _Source(BaseModel):
    source: Name


class _Folder(_Revision, _Source):
    path: Text = ""


class _File(_Revision, _Source):
    path: Text


# The arguments with which an agent names each kind of place.
ADDRESSES: Mapping[PlaceKind, type[BaseModel]] = {
    "nothing": _Nothing,
    "sources": _Sources,
    "source": _Source,
    "folder": _Folder,
    "file": _File,
}


@dataclass(frozen=True, slots=True)
class Named:
    """The arguments of any of those addresses."""

    sources: Sequence[str] = ()
    source: str = ""
    revision: str | None = None
    path: str = ""


@dataclass(frozen=True, slots=True)
class AgentContext:
    """The `ToolContext` of one call by an agent."""

    audience: ClassVar[Audience] = "agent"
    room: ClassVar[Room] = Room(characters=MAX_CHARACTERS)

    agent: Agent
    named: Named
    left_out: LeftOut

    @property
    def app(self) -> App:
        return self.agent.app

    @property
    def actor(self) -> Actor:
        return self.agent.actor

    @property
    def path(self) -> str:
        return inner_path(self.named.path)

    def trees(self) -> Sequence[Tree]:
        return searching.trees_at(
            self.app, self.actor, self.named.sources or None, self.named.revision, self.left_out
        )

    def tree(self) -> Tree:
        return sites.holding(self._trees_named(), self.path)

    def children(self) -> Sequence[tuple[Tree, Child]]:
        return sites.listing(self._trees_named(), self.path)

    def _trees_named(self) -> Sequence[Tree]:
        commit = browsing.resolve_revision(self.app, self.actor, self.named.source, self.named.revision)
        tree = browsing.look_at(self.app, self.actor, self.named.source, commit, lambda browsed: browsed.tree)
        return indexed_trees(self.app, self.actor, "read", [self.named.source]) if tree.site else [tree]

    def file(self) -> File:
        return self.tree().open(self.path)

    def history(self) -> History:
        return History(self.tree())

    def chains(self, history: History, commits: Iterable[Commit]) -> Mapping[str, Chain]:
        return searching.find_chains(self.app, self.actor, history, commits)

    def find(self, query: Query) -> tuple[Sequence[Tree], Results]:
        trees, found = searching.find_in_trees(
            self.app, self.actor, query, self.named.sources or None, self.named.revision, self.left_out
        )
        return trees, found.results

    def navigate(self) -> Navigation:
        return searching.navigate(self.app, self.actor, self.trees())

    def name_file(self, tree: Tree, path: str) -> Json:
        return {"source": tree.name, "path": path}

    def name_child(self, tree: Tree, child: Child) -> str:
        if child.kind == "directory":
            return f"{child.name}/"
        return child.name if child.kind == "file" else f"{child.name} ({child.kind}, no text)"

    def report(self, step: Step) -> None:
        """Says nothing: these calls are over too soon for progress to help."""


class WaitingTool(Tool[AgentContext]):
    """A tool that takes minutes, and so waits without holding a thread. It has `wait` in place of `run`."""

    async def wait(self, context: AgentContext, notify: Notify) -> Json:
        raise NotImplementedError


def inner_path(typed: str) -> str:
    """A path as a source lists it, from one that may start with `/` or `./`."""
    return "/".join(part for part in typed.split("/") if part not in ("", "."))
