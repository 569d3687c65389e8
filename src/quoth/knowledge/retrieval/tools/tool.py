"""What a tool is, and what it may ask of whoever serves it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from quoth.base.errors import InvalidInput
from quoth.base.progress import Step
from quoth.knowledge.retrieval.chains import Chain
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.history import Commit, History
from quoth.knowledge.retrieval.navigation import Navigation
from quoth.knowledge.retrieval.tools.results import Json, Room
from quoth.knowledge.retrieval.tree import Child, File, Tree
from quoth.lib.index.results import Results

# Quoth's own model in the answer loop, or an outside agent over MCP.
Audience = Literal["model", "agent"]
# What a call points at. Each server adds its own arguments for naming that.
PlaceKind = Literal["nothing", "sources", "source", "folder", "file"]

# A model's query or name. Under 2,000, because llama.cpp refuses schemas with larger length bounds.
ModelText = Annotated[str, Field(min_length=1, max_length=1500)]
# These two keep their bounds out of the schema, where each would cost tokens in every request.
Text = Annotated[str, Field(max_length=4096), WithJsonSchema({"type": "string"})]
Offset = Annotated[int, Field(ge=0, le=10**6), WithJsonSchema({"type": "integer"})]
Line = Annotated[int, Field(ge=1)]

# The fields of a result, each with its type: str, int, bool, a list of one type, or more fields.
Fields = dict[str, Any]
# What `name_file`, `describe_lines` and `Room.page` give an agent.
FILE: Fields = {"source": str, "path": str}
LINES: Fields = {"start_line": int, "end_line": int, "where": str, "link": str}
SITE_PAGE: Fields = {"title": str, "under": str, "edited": str}
PAGE: Fields = {"truncated": bool, "next_offset": int}


class ToolContext(Protocol):
    """One call, as its server sees it: what it points at, and how places are named in its result.

    The server checks access. A tool only ever holds trees that its caller may use.
    """

    @property
    def audience(self) -> Audience: ...

    @property
    def room(self) -> Room: ...

    @property
    def path(self) -> str:
        """The folder or file that the call names."""

    def trees(self) -> Sequence[Tree]:
        """The sources that the call names, or all of them."""

    def tree(self) -> Tree:
        """The one source that the call names."""

    def children(self) -> Sequence[tuple[Tree, Child]]:
        """What is in the folder that the call names, each with its tree: a site has several."""

    def file(self) -> File: ...

    def history(self) -> History: ...

    def chains(self, history: History, commits: Iterable[Commit]) -> Mapping[str, Chain]:
        """By commit id: the pull request and issues behind it, as far as the caller may see those."""

    def find(self, query: Query) -> tuple[Sequence[Tree], Results]:
        """Search the sources that the call names. A match's `target` is a position among the trees."""

    def navigate(self) -> Navigation:
        """Definitions and references in the sources that the call names."""

    def name_file(self, tree: Tree, path: str) -> Json:
        """The arguments with which a later call names this file."""

    def name_child(self, tree: Tree, child: Child) -> Json | str:
        """One entry of a folder's listing."""

    def report(self, step: Step) -> None: ...


@dataclass(frozen=True, eq=False)
class Offer:
    """How a tool appears to one audience."""

    name: str
    # In place of the tool's docstring.
    description: str = ""
    # Arguments that this audience is not offered. They keep their defaults.
    without: Collection[str] = ()
    # Arguments that this audience must give, and the type that each must have.
    required: Mapping[str, Any] = field(default_factory=dict)


class BrokenRule(InvalidInput):
    """A call that breaks a rule. Its words are fixed, and never repeat what the caller sent."""

    def __init__(self, code: str, requirement: str, argument: str | None = None) -> None:
        super().__init__(requirement, code=code)
        self.argument = argument


ServerContext = TypeVar("ServerContext", bound=ToolContext)


class Tool(BaseModel, Generic[ServerContext]):
    """A tool. Its fields are its arguments, its docstring is its description, and an instance is one call.

    A `Tool[ToolContext]` runs on either server. One that needs more names that server's own context.
    """

    model_config = ConfigDict(frozen=True)

    offers: ClassVar[Mapping[Audience, Offer]] = {}
    points_at: ClassVar[PlaceKind] = "nothing"
    # Every field that an agent may get, for the output schema. Evidence is not sent to one.
    returns: ClassVar[Fields] = {}
    # Then the model is offered it only if it may read some source's history.
    needs_history: ClassVar[bool] = False
    # Then the model is not offered it in a small window, where its schema would take the room of a read.
    needs_room: ClassVar[bool] = False
    is_read_only: ClassVar[bool] = True
    # The most that a model is shown of one result, however large its window.
    max_result_bytes: ClassVar[int] = 32 * 1024
    # What `check` enforces: each rule's code, and its requirement in words.
    rules: ClassVar[Mapping[str, str]] = {}

    def check(self, context: ServerContext) -> None:
        """Raise `self.broken(...)` if the arguments make no sense together. It must read no source."""

    def expected_bytes(self, context: ServerContext) -> int:
        """How much room to reserve for the result, before any call in the same reply runs."""
        return 12 * 1024

    def identity(self) -> Any:
        """A hashable value that is equal for two calls which differ only in spelling."""
        return tuple(frozenset(value) if isinstance(value, list) else value for _, value in self)

    def run(self, context: ServerContext) -> Json:
        """The result, within `context.room`. The model can cite any `Evidence` that is a value in it."""
        raise NotImplementedError

    def broken(self, code: str, argument: str | None = None) -> BrokenRule:
        return BrokenRule(code, self.rules[code], argument)
