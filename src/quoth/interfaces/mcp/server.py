"""The tools, served through the official SDK."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import count
from typing import Any

import anyio
import mcp_types as types
from anyio.to_thread import run_sync
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.exceptions import MCPError
from pydantic import BaseModel, ValidationError
from starlette.types import ASGIApp, Receive, Scope, Send

from quoth.app import App
from quoth.base.errors import InvalidInput, QuothError, explained, where_raised
from quoth.interfaces.mcp import asking, knowledge
from quoth.interfaces.mcp.agent import ADDRESSES, Agent, AgentContext, Named, Notify, WaitingTool
from quoth.interfaces.mcp.protocol import RequestContext, failure, over_stdio, plain_server, result_of
from quoth.knowledge.retrieval.damage import LeftOut
from quoth.knowledge.retrieval.tools.registry import OfferedTool, tools_for
from quoth.knowledge.retrieval.tools.results import Json, with_evidence_ids
from quoth.knowledge.retrieval.tools.tool import Tool
from quoth.platform.access.predicate import Actor
from quoth.service import agents
from quoth.service.trees import around_damage

log = logging.getLogger(__name__)

_AGENT = "quoth.agent"


def serve_locally(app: App, actor: Actor) -> None:
    """`quoth mcp` for the data folder's owner. It starts no worker, which would take on other people's jobs."""
    agent = Agent(app, actor, agents.links_without_server(app, actor))
    anyio.run(over_stdio, create_server(lambda request: agent))


def over_http(agent: Agent) -> ASGIApp:
    """The application that serves one HTTP request, whose token and origin have been checked."""
    manager = StreamableHTTPSessionManager(_http_server(), stateless=True)

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async with manager.run():
            await manager.handle_request({**scope, _AGENT: agent}, receive, send)

    return serve


@cache
def _http_server() -> Server[Any]:
    def agent_of(context: RequestContext) -> Agent:
        assert context.request is not None
        agent: Agent = context.request.scope[_AGENT]
        return agent

    return create_server(agent_of)


def create_server(agent_of: Callable[[RequestContext], Agent]) -> Server[Any]:
    tools = tools_for("agent", ADDRESSES, asking, knowledge)
    listing = [_described(offered) for offered in tools.values()]

    async def list_tools(context: RequestContext, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=listing)

    async def call_tool(context: RequestContext, params: types.CallToolRequestParams) -> types.CallToolResult:
        if (offered := tools.get(params.name)) is None:
            raise MCPError(types.INVALID_PARAMS, f"There is no such tool. There are: {', '.join(tools)}.")
        steps = count(1)

        async def notify(message: str) -> None:
            await context.session.report_progress(next(steps), message=message)

        try:
            result = await _call(offered, params.arguments or {}, agent_of(context), notify)
            # An agent cites by source, path and lines, so its evidence gets no id.
            return result_of(with_evidence_ids(result, lambda evidence: None))
        except QuothError as error:
            return failure(error)
        except Exception as error:
            # The SDK would log its message and send it on, and it can hold someone's text.
            log.error("a tool crashed: %s", where_raised(error))
            return failure(explained(error))

    return plain_server(on_list_tools=list_tools, on_call_tool=call_tool)


async def _call(offered: OfferedTool[BaseModel], arguments: Json, agent: Agent, notify: Notify) -> Json:
    address, tool = offered.split(_parse(offered.arguments, arguments))
    context = AgentContext(agent, Named(**dict(address)), LeftOut(agent.app.database))
    tool.check(context)
    with agent.admit(tool.is_read_only):
        await run_sync(agent.catching_up.with_edits)
        if isinstance(tool, WaitingTool):
            return await tool.wait(context, notify)
        return await run_sync(around_damage, agent.app, lambda left_out: _run(tool, context, left_out))


def _run(tool: Tool[AgentContext], context: AgentContext, left_out: LeftOut) -> Json:
    result = tool.run(replace(context, left_out=left_out))
    return result | {"left_out": left_out.names} if left_out.names else result


def _parse(arguments: type[BaseModel], given: Json) -> BaseModel:
    try:
        # An agent may send null even for an argument that this tool does not have.
        parsed = arguments.model_validate({name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        argument = ".".join(map(str, first["loc"]))[:100] or "arguments"
        raise InvalidInput(f"{argument}: {first['msg']}.") from None
    for name, value in parsed:
        texts = value if isinstance(value, list) else [value]
        if any(isinstance(text, str) and "\0" in text for text in texts):
            raise InvalidInput(f"{name}: must not hold a NUL character.")
    return parsed


def _described(offered: OfferedTool[BaseModel]) -> types.Tool:
    annotations = types.ToolAnnotations(read_only_hint=offered.tool.is_read_only, open_world_hint=False)
    # MCP gives this a meaning only for a tool that writes.
    annotations.destructive_hint = None if offered.tool.is_read_only else False
    return types.Tool(
        name=offered.name,
        description=offered.description,
        input_schema=offered.schema,
        output_schema=offered.output_schema,
        annotations=annotations,
    )
