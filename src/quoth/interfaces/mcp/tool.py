"""What all tools share. A tool is its arguments, and its docstring is what an agent reads about it."""

import json
from collections.abc import Awaitable, Callable, Iterable
from typing import Annotated, Any, ClassVar, TypeVar

from anyio.to_thread import run_sync
from pydantic import BaseModel, ConfigDict, Field, field_validator

from quoth.base.locator import Locator
from quoth.interfaces.mcp.visit import Visit

# Of the part of a result that grows with the sources.
MAX_CHARACTERS = 20_000

Result = dict[str, Any]
Report = Callable[[str], Awaitable[None]]
Item = TypeVar("Item")

Name = Annotated[str, Field(min_length=1, max_length=255)]
SourceName = Annotated[Name, Field(description="A source's name or id.")]
SourceNames = Annotated[
    list[Name] | None, Field(max_length=100, description="Names or ids of sources. Default: all.")
]
InnerPath = Annotated[str, Field(max_length=4096)]
Offset = Annotated[int, Field(ge=0, le=10**6, description="The `next_offset` of the page before.")]
Line = Annotated[int, Field(ge=1, le=10**9)]


class Tool(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: ClassVar[str]
    is_read_only: ClassVar[bool] = True

    @field_validator("*")
    @classmethod
    def _storable(cls, value: Any) -> Any:
        for text in value if isinstance(value, list) else [value]:
            if isinstance(text, str) and b"\0" in text.encode():
                raise ValueError("must not hold a NUL character")
        return value

    async def call(self, visit: Visit, report: Report) -> Result:
        with visit.looking():
            return await run_sync(self.run, visit)

    def run(self, visit: Visit) -> Result:
        raise NotImplementedError


def fitting(items: Iterable[Item], room: int = MAX_CHARACTERS) -> list[Item]:
    """As many as fit, and always the first."""
    taken: list[Item] = []
    for item in items:
        if (room := room - len(json.dumps(compact(item), ensure_ascii=False))) < 0 and taken:
            break
        taken.append(item)
    return taken


def paged(key: str, items: Iterable[Any], offset: int, total: int) -> Result:
    """`items` starts at the offset."""
    end = offset + len(page := fitting(items))
    return {key: page, "total": total, "next_offset": end if end < total else None}


def compact(value: Any) -> Any:
    """Without the fields that are None."""
    if isinstance(value, dict):
        return {name: compact(each) for name, each in value.items() if each is not None}
    return [compact(each) for each in value] if isinstance(value, list) else value


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}… [{len(text) - most:,} more characters]"


def place(source: str, path: str, start_line: int, end_line: int, locator: Locator | None) -> Result:
    """With the names that read_file takes."""
    lines = {"start_line": start_line, "end_line": end_line} if path and start_line else {}
    return {
        "source": source,
        "path": path or None,
        **lines,
        "where": shortened(str(locator or ""), 200) or None,
    }
