"""Listing models, and answering a chat at once or as a stream."""

import json
import secrets
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import anyio
from fastapi import APIRouter, Header, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from quoth.answers.conversations.answers import Answer
from quoth.answers.conversations.lifecycle import TERMINAL
from quoth.answers.conversations.live import LiveClaim
from quoth.answers.conversations.resent import Claim
from quoth.base.errors import QuothError
from quoth.interfaces.api.admission import require_worker
from quoth.interfaces.api.completions.failures import OpenAIRoute, TurnFailed, error_body
from quoth.interfaces.api.completions.replies import ClaimWriter, message_of
from quoth.interfaces.api.completions.requests import CompletionRequest
from quoth.interfaces.api.dependencies import ServedApp
from quoth.interfaces.api.programs import WithToken
from quoth.platform.metering.reports import Usage
from quoth.service import chats, conversations, waiting
from quoth.service.programs import Program

router = APIRouter(prefix="/v1", route_class=OpenAIRoute)

KEEP_ALIVE_SECONDS = 10.0
# OpenAI's SDKs wait up to 8 seconds before they try again.
RETRY_GRACE_SECONDS = 10.0
# Every message is resent with each question.
MAX_CHAT_BYTES = 4 * 1024 * 1024

Reply = tuple[dict[str, Any], Usage]
# Given the running turn, and the claims that stand.
Meanwhile = Callable[[Answer, Sequence[LiveClaim]], Awaitable[None]]


@router.get("/models")
def list_chat_models(app: ServedApp, holder: WithToken) -> dict[str, Any]:
    return {"object": "list", "data": [_model(name) for name in chats.list_model_ids(app, holder.actor)]}


@router.get("/models/{model_id:path}")
def get_chat_model(app: ServedApp, holder: WithToken, model_id: str) -> dict[str, Any]:
    chats.check_model_id(app, holder.actor, model_id)
    return _model(model_id)


@router.post("/chat/completions", max_body_size=MAX_CHAT_BYTES)
async def complete_chat(
    app: ServedApp,
    holder: WithToken,
    body: CompletionRequest,
    request: Request,
    idempotency_key: Annotated[str | None, Header()] = None,
    x_stainless_retry_count: Annotated[str | None, Header()] = None,
) -> Response:
    def submit() -> Claim:
        earlier, question = body.questions()
        require_worker(request)
        is_retry = x_stainless_retry_count not in (None, "0")
        return chats.submit(
            app,
            holder.actor,
            body.model,
            earlier,
            question,
            idempotency_key=idempotency_key,
            is_retry=is_retry,
        )

    if (text := body.housekeeping_reply()) is not None:

        async def at_once(meanwhile: Meanwhile | None = None) -> Reply:
            return {"role": "assistant", "content": text}, Usage()

        turn_id, reply, give_up = f"task_{secrets.token_hex(8)}", at_once, _nothing
    else:
        turn = _AwaitedTurn(holder, await run_in_threadpool(submit))
        turn_id, reply, give_up = turn.claim.turn_id, turn.reply, turn.give_up
    head = {"id": f"chatcmpl-{turn_id}", "created": int(time.time()), "model": body.model}
    if body.stream:
        with_usage = bool(body.stream_options and body.stream_options.include_usage)
        return _Stream(head, reply, give_up, ClaimWriter(holder.links), with_usage=with_usage)
    may_return = idempotency_key is not None or x_stainless_retry_count is not None
    replied = None
    try:
        replied = await _while_connected(request.receive, reply, RETRY_GRACE_SECONDS * may_return)
    finally:
        if replied is None:
            await give_up()
    if replied is None:
        # Nobody is there to receive it.
        return Response(status_code=400)
    choice = {
        "index": 0,
        "message": replied[0] | {"refusal": None},
        "logprobs": None,
        "finish_reason": "stop",
    }
    return JSONResponse(
        head | {"object": "chat.completion", "choices": [choice], "usage": _usage(replied[1])}
    )


@dataclass(frozen=True)
class _AwaitedTurn:
    holder: Program
    claim: Claim

    async def reply(self, meanwhile: Meanwhile | None = None) -> Reply:
        holder = self.holder

        async def look(running: Answer) -> None:
            if meanwhile is not None and running.status == "generating":
                live = await run_in_threadpool(conversations.get_live, holder.app, holder.actor, running.id)
                if live.status not in TERMINAL:
                    await meanwhile(running, live.claims)

        answer = await waiting.ended(holder.app, holder.actor, self.claim.turn_id, holder.recheck, look)
        if error := answer.error:
            raise TurnFailed(error.message, error.remedy, code=error.code)
        if answer.status == "canceled":
            raise TurnFailed("The question was stopped in Quoth.", code="canceled")
        return await run_in_threadpool(message_of, answer, holder.links), answer.usage

    async def give_up(self) -> None:
        await waiting.give_up(self.holder.app, self.holder.actor, self.claim.turn_id, self.claim.is_lost)


class _Stream(Response):
    """Each claim is sent once it is verified, and the rest when the answer is whole."""

    def __init__(
        self,
        head: dict[str, Any],
        reply: Callable[[Meanwhile], Awaitable[Reply]],
        give_up: Callable[[], Awaitable[None]],
        writer: ClaimWriter,
        *,
        with_usage: bool,
    ) -> None:
        super().__init__()
        self._head = head | {"object": "chat.completion.chunk"} | ({"usage": None} if with_usage else {})
        self._reply = reply
        self._give_up = give_up
        self._writer = writer

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def write(line: str) -> None:
            await send({"type": "http.response.body", "body": f"{line}\n\n".encode(), "more_body": True})

        async def keep_alive() -> None:
            while True:
                await anyio.sleep(KEEP_ALIVE_SECONDS)
                await write(": working")

        async def write_claims(running: Answer, claims: Sequence[LiveClaim]) -> None:
            if content := await run_in_threadpool(self._writer.claims, running, claims):
                await write(f"data: {json.dumps(self._chunk({'content': content}))}")

        headers = [(b"content-type", b"text/event-stream; charset=utf-8"), (b"x-accel-buffering", b"no")]
        replied, events = None, []
        try:
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await write(f"data: {json.dumps(self._chunk({'role': 'assistant', 'content': ''}))}")
            async with anyio.create_task_group() as group:
                group.start_soon(keep_alive)
                try:
                    replied = await _while_connected(receive, lambda: self._reply(write_claims), 0)
                except QuothError as error:
                    if notice := self._writer.break_off():
                        events.append(self._chunk({"content": notice}))
                    events.append(error_body(error))
                group.cancel_scope.cancel()
        finally:
            if replied is None:
                await self._give_up()
        if replied is not None:
            rest = self._writer.whole(replied[0]["content"])
            events += [self._chunk({"content": rest}), self._chunk({}, "stop")]
            if "usage" in self._head:
                events.append(self._head | {"choices": [], "usage": _usage(replied[1])})
        for event in (*map(json.dumps, events), "[DONE]"):
            await write(f"data: {event}")
        await send({"type": "http.response.body", "body": b""})

    def _chunk(self, delta: dict[str, str], finish_reason: str | None = None) -> dict[str, Any]:
        return self._head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


async def _while_connected(
    receive: Receive, reply: Callable[[], Awaitable[Reply]], grace_seconds: float
) -> Reply | None:
    """None if the client went away, and the reply did not come within the grace after that."""
    outcome: Reply | QuothError | None = None

    async def watch() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        await anyio.sleep(grace_seconds)
        group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        group.start_soon(watch)
        try:
            outcome = await reply()
        except QuothError as error:
            # Raised in here, it would come out wrapped in a group.
            outcome = error
        group.cancel_scope.cancel()
    if isinstance(outcome, QuothError):
        raise outcome
    return outcome


async def _nothing() -> None:
    """There is no turn to stop."""


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "quoth"}


def _usage(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    } | ({"estimated": True} if usage.estimated_calls else {})
