"""The tools as a model sees them: names, descriptions and arguments."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from quoth.knowledge.retrieval.finding import Mode
from quoth.lib.llm.messages import Tool

# Under 2,000, because llama.cpp refuses schemas with larger length bounds.
Text = Annotated[str, Field(min_length=1, max_length=1500)]
# Checked like these, but with no bounds in the schema, where each costs tokens in every request.
Short = Annotated[str, Field(max_length=1500), WithJsonSchema({"type": "string"})]
Offset = Annotated[int, Field(ge=0, le=10**6), WithJsonSchema({"type": "integer"})]
Number = Annotated[int, Field(ge=1)]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, frozen=True)
    tool: ClassVar[str]


class Search(Arguments):
    """Find where to read. Results cannot be cited."""

    tool = "knowledge_search"
    query: Text
    mode: Mode | None = Field(
        None, description="ranked (default): by relevance. exact: literal text. regex: RE2. files: by name."
    )
    roots: list[str] | None = None
    globs: list[str] | None = Field(None, description="Only these paths, like *.py or src/**")
    exclude: list[str] | None = Field(None, description="Globs to leave out")
    ignore_case: bool | None = None


class List(Arguments):
    """List the top of a root, or a directory from an earlier listing."""

    tool = "knowledge_list"
    root: str | None = None
    directory: str | None = Field(None, description="Like d1")
    offset: Annotated[int, Field(ge=0)] | None = Field(None, description="A listing's next_offset")


class Read(Arguments):
    """Read up to 1000 lines of a file, or of root and path. Gives an evidence id to cite."""

    tool = "knowledge_read"
    file: str | None = Field(None, description="Like f1")
    root: str | None = None
    path: Text | None = None
    start_line: Number
    end_line: Number


class Ref(Arguments):
    """Open a Git branch, tag or commit of a root as a new root."""

    tool = "knowledge_ref"
    root: str
    kind: Literal["branch", "tag", "commit"]
    name: Text


class Log(Arguments):
    """List a Git root's commits, newest first, as evidence."""

    tool = "knowledge_history"
    root: str
    path: Short | None = None
    query: Short | None = Field(None, description="Text added, removed or in the message")
    since: Short | None = Field(None, description="YYYY-MM-DD, tag, branch or commit")
    until: Short | None = None
    refs: bool | None = Field(None, description="List tags and branches instead")
    offset: Offset | None = None


class Diff(Arguments):
    """Files changed by a commit or tag, or since base. With path, the patch, as evidence."""

    tool = "knowledge_diff"
    root: str
    base: Short | None = None
    target: Short
    path: Short | None = None
    offset: Offset | None = None


class Answer(Arguments):
    """Give the final answer. Call it alone."""

    tool = "knowledge_answer"
    claims: list[str] = Field(min_length=1, description="Markdown paragraphs, with [E1] after what E1 shows")
    switch_to: str | None = Field(
        None, description="Only if asked to switch the source's branch: that branch's root"
    )
    remember: str | None = Field(
        None, description="Only a lasting fact that the user gave about themselves, verbatim"
    )


class NoAnswer(Arguments):
    """End without an answer, when the sources do not hold one. Call it alone."""

    tool = "knowledge_no_answer"


ARGUMENTS: dict[str, type[Arguments]] = {
    kind.tool: kind for kind in (Search, List, Read, Ref, Log, Diff, Answer, NoAnswer)
}


def _plain_schema(kind: type[Arguments]) -> dict[str, Any]:
    """Without titles, defaults and unions with null: they cost tokens, and some servers refuse them."""
    schema = kind.model_json_schema()
    properties = {}
    for name, field in schema.get("properties", {}).items():
        merged = field.pop("anyOf", [{}])[0] | field
        properties[name] = {key: value for key, value in merged.items() if key not in ("title", "default")}
    return {
        "type": "object",
        "properties": properties,
        "required": schema.get("required", []),
        "additionalProperties": False,
    }


TOOLS_WITH_HISTORY = tuple(
    Tool(name, kind.__doc__ or "", _plain_schema(kind)) for name, kind in ARGUMENTS.items()
)
TOOLS = tuple(tool for tool in TOOLS_WITH_HISTORY if tool.name not in (Log.tool, Diff.tool))
