"""Sending one request, under a total deadline, in a way that a stop ends at once.

Requests run on one event loop in a background thread; callers wait in their own.
"""

import asyncio
import json
import threading
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import wait
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from quoth.cancellation import Cancellation
from quoth.llm.failures import ModelFailure
from quoth.llm.profiles import Endpoint

MAX_RESPONSE_BYTES = 8 * 1024 * 1024
CONNECT_SECONDS = 10
POLL_SECONDS = 0.05

# The SDK adds the machine's platform, and whatever OPENAI_* variables hold, to requests for any server.
_SENT_HEADERS = frozenset({"accept", "content-length", "content-type", "host", "idempotency-key"})
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    # None if it was not JSON.
    body: Any


class Transport:
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._clients: dict[tuple[str, str | None], openai.AsyncOpenAI] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="quoth-models", daemon=True)
        self._thread.start()

    def post(
        self, endpoint: Endpoint, path: str, body: Mapping[str, Any], key: str, cancellation: Cancellation
    ) -> Response:
        future = asyncio.run_coroutine_threadsafe(self._post(endpoint, path, body, key), self._loop)
        try:
            while not wait([future], POLL_SECONDS).done:
                cancellation.check()
            return future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _post(self, endpoint: Endpoint, path: str, body: Mapping[str, Any], key: str) -> Response:
        try:
            # A total deadline, because a busy server's keep-alive lines defeat a read timeout.
            async with asyncio.timeout(self._timeout):
                response = await self._client(endpoint).post(
                    path, cast_to=httpx2.Response, body=body, options={"headers": {"Idempotency-Key": key}}
                )
        except openai.APIStatusError as error:
            response = error.response
        except TimeoutError:
            raise ModelFailure("model_timeout", answered=False) from None
        except openai.APIConnectionError as error:
            if isinstance(error.__cause__, ModelFailure):
                raise error.__cause__ from None
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
                raise ModelFailure("model_unreachable") from None
            raise ModelFailure("model_overloaded", answered=False) from None
        try:
            parsed = json.loads(response.content)
        except (ValueError, RecursionError):
            parsed = None
        return Response(response.status_code, response.headers, parsed)

    def _client(self, endpoint: Endpoint) -> openai.AsyncOpenAI:
        identity = endpoint.base_url, endpoint.key
        if identity not in self._clients:

            async def set_headers(request: httpx2.Request) -> None:
                for name in set(request.headers) - _SENT_HEADERS:
                    del request.headers[name]
                request.headers.update({"User-Agent": "quoth", "Accept-Encoding": "identity"})
                if endpoint.key:
                    request.headers["Authorization"] = f"Bearer {endpoint.key}"

            http = httpx2.AsyncClient(
                event_hooks={"request": [set_headers], "response": [_bound]},
                limits=httpx2.Limits(max_connections=None),
                # Text meant for a model on this machine must not travel through a proxy.
                trust_env=urlsplit(endpoint.base_url).hostname not in _LOOPBACK,
            )
            self._clients[identity] = openai.AsyncOpenAI(
                api_key="set by set_headers",
                base_url=endpoint.base_url,
                max_retries=0,
                timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
                http_client=http,
            )
        return self._clients[identity]

    async def _close(self) -> None:
        pending = asyncio.all_tasks() - {asyncio.current_task()}
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        for client in self._clients.values():
            await client.close()


class _BoundedStream(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        received = 0
        async for chunk in self._stream:
            received += len(chunk)
            if received > MAX_RESPONSE_BYTES:
                raise ModelFailure("model_reply_too_large", answered=False)
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


async def _bound(response: httpx2.Response) -> None:
    assert isinstance(response.stream, httpx2.AsyncByteStream)
    response.stream = _BoundedStream(response.stream)
