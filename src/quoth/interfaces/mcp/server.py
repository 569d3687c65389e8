"""The tools, served through the official SDK."""

import logging
from collections.abc import Callable
from functools import cache
from itertools import count
from typing import Any

import mcp_types as types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from pydantic import ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from quoth.base.errors import InvalidInput, QuothError, explained, where_raised
from quoth.interfaces.mcp import asking, files, history, knowledge
from quoth.interfaces.mcp.protocol import Context, failure, plain_server, result_of
from quoth.interfaces.mcp.tool import Tool, compact
from quoth.interfaces.mcp.visit import Visit

log = logging.getLogger(__name__)

TOOLS: dict[str, type[Tool]] = {
    tool.name: tool for tool in (*files.TOOLS, *asking.TOOLS, *knowledge.TOOLS, *history.TOOLS)
}
_VISIT = "quoth.visit"


def create_server(visit_of: Callable[[Context], Visit]) -> Server[Any]:
    listing = [_described(tool) for tool in TOOLS.values()]

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if (tool := TOOLS.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. There are: {', '.join(TOOLS)}.")
        steps = count(1)

        async def report(message: str) -> None:
            await context.session.report_progress(next(steps), message=message)

        try:
            return result_of(compact(await _parsed(tool, params.arguments).call(visit_of(context), report)))
        except QuothError as error:
            return failure(error)
        except Exception as error:
            # The SDK would log its message and send it on, and it can hold someone's text.
            log.error("a tool crashed: %s", where_raised(error))
            return failure(explained(error))

    return plain_server(on_list_tools=list_tools, on_call_tool=call_tool)


def over_http(visit: Visit) -> ASGIApp:
    """For one request, whose token and origin have been checked."""
    manager = StreamableHTTPSessionManager(_http_server(), stateless=True)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async with manager.run():
            await manager.handle_request({**scope, _VISIT: visit}, receive, send)

    return serve


@cache
def _http_server() -> Server[Any]:
    def visit_of(context: Context) -> Visit:
        assert context.request is not None
        visit: Visit = context.request.scope[_VISIT]
        return visit

    return create_server(visit_of)


def _parsed(tool: type[Tool], arguments: dict[str, Any] | None) -> Tool:
    # Models often send null for what they mean to leave out.
    given = {name: value for name, value in (arguments or {}).items() if value is not None}
    try:
        return tool.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(
            f"{'.'.join(map(str, first['loc']))[:100] or 'arguments'}: {first['msg']}."
        ) from None


def _described(tool: type[Tool]) -> types.Tool:
    schema = tool.model_json_schema()
    del schema["title"]
    for argument in schema["properties"].values():
        del argument["title"]
        # Some clients' models take only plain types, and leaving an argument out says the same as null.
        argument.update(argument.pop("anyOf", [{}])[0])
        if argument.get("default", "") is None:
            del argument["default"]
    annotations = types.ToolAnnotations(
        read_only_hint=tool.is_read_only,
        idempotent_hint=tool.is_read_only,
        destructive_hint=False,
        open_world_hint=False,
    )
    description = " ".join(schema.pop("description").split())
    return types.Tool(name=tool.name, description=description, input_schema=schema, annotations=annotations)
