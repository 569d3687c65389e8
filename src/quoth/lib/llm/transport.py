"""Sending one request, under a total deadline, in a way that a stop ends at once.

Requests run on one event loop in a background thread; callers wait in their own. The vendors' SDKs are not
used here: they add headers, keys and log levels from the environment, and take seconds to import.
"""

import asyncio
import json
import threading
from collections.abc import Mapping
from concurrent.futures import wait
from dataclasses import dataclass

import httpx2

from quoth.base.cancellation import Cancellation
from quoth.lib.llm.addresses import is_loopback
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.profiles import Endpoint

MAX_RESPONSE_BYTES = 8 * 1024 * 1024
CONNECT_SECONDS = 10
POLL_SECONDS = 0.05
ANTHROPIC_VERSION = "2023-06-01"


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content: bytes

    def json(self) -> object:
        """None if it is not JSON."""
        try:
            parsed: object = json.loads(self.content)
        except (ValueError, RecursionError):
            return None
        return parsed


class Transport:
    def __init__(self) -> None:
        self._clients: dict[bool, httpx2.AsyncClient] = {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="quoth-models", daemon=True)
        self._thread.start()

    def send(
        self,
        endpoint: Endpoint,
        path: str,
        content: bytes | None,
        seconds: float,
        cancellation: Cancellation,
        idempotency_key: str | None = None,
    ) -> Response:
        """POST this JSON, or GET if there is none."""
        # Built apart from the client, so that it carries these headers alone, and no cookie from an earlier reply.
        request = httpx2.Request(
            "GET" if content is None else "POST",
            endpoint.base_url + path,
            headers=_headers(endpoint, idempotency_key),
            content=content,
            extensions={"timeout": httpx2.Timeout(None, connect=CONNECT_SECONDS).as_dict()},
        )
        # Text meant for a local model must not travel through a proxy.
        direct = endpoint.local or is_loopback(endpoint.base_url)
        future = asyncio.run_coroutine_threadsafe(self._send(request, direct, seconds), self._loop)
        try:
            while not wait([future], POLL_SECONDS).done:
                # A reply that beats the stop is kept, since it says what the call cost.
                if cancellation.is_over() and future.cancel():
                    cancellation.check()
            return future.result()
        finally:
            future.cancel()

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _send(self, request: httpx2.Request, direct: bool, seconds: float) -> Response:
        try:
            # A total deadline, because a busy server's keep-alive lines defeat a read timeout.
            async with asyncio.timeout(seconds):
                response = await self._client(direct).send(request, stream=True)
                try:
                    return Response(response.status_code, response.headers, await _read(response))
                finally:
                    await response.aclose()
        except TimeoutError:
            raise ModelFailure("model_timeout", answered=False) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
            raise ModelFailure("model_unreachable") from None
        except httpx2.RequestError:
            raise ModelFailure("model_overloaded", answered=False) from None

    def _client(self, direct: bool) -> httpx2.AsyncClient:
        if direct not in self._clients:
            limits = httpx2.Limits(max_connections=None, max_keepalive_connections=20)
            try:
                # Given a transport, the client takes no proxy from the environment, but still its certificates.
                transport = httpx2.AsyncHTTPTransport(limits=limits) if direct else None
                self._clients[direct] = httpx2.AsyncClient(limits=limits, transport=transport)
            except (ImportError, OSError, ValueError, httpx2.InvalidURL):
                raise ModelFailure("network_settings_invalid") from None
        return self._clients[direct]

    async def _close(self) -> None:
        pending = asyncio.all_tasks() - {asyncio.current_task()}
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        for client in self._clients.values():
            await client.aclose()


def _headers(endpoint: Endpoint, idempotency_key: str | None) -> dict[str, str]:
    headers = {
        "Accept": "application/json",
        "Accept-Encoding": "identity",
        "Content-Type": "application/json",
        "User-Agent": "quoth",
        "Idempotency-Key": idempotency_key,
    }
    if endpoint.wire == "messages":
        headers |= {"anthropic-version": ANTHROPIC_VERSION, "x-api-key": endpoint.key}
    elif endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    return {name: value for name, value in headers.items() if value}


async def _read(response: httpx2.Response) -> bytes:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_RESPONSE_BYTES:
            raise ModelFailure("model_reply_too_large", answered=False)
    return bytes(content)
