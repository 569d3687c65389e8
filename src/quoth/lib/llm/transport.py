"""Sending one request, under a total deadline, in a way that a stop ends at once.

Requests run on one event loop in a background thread; callers wait in their own. The vendors' SDKs are not
used here: they add headers, keys and log levels from the environment, and take seconds to import.
"""

import asyncio
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from queue import Empty, SimpleQueue

import httpx2

from quoth.base.cancellation import Cancellation
from quoth.lib.llm.addresses import is_loopback
from quoth.lib.llm.clouds import SignIns
from quoth.lib.llm.failures import ModelFailure, find_failure
from quoth.lib.llm.headers import headers_for
from quoth.lib.llm.messages import Partial
from quoth.lib.llm.profiles import Endpoint
from quoth.lib.llm.streams.base import Stream

MAX_RESPONSE_BYTES = 8 * 1024 * 1024
# Each token comes in an event of some 300 bytes.
MAX_STREAM_BYTES = 64 * 1024 * 1024
# Of a call's time, how much a stream that has begun may be silent for. Hidden reasoning takes minutes.
SILENT_SHARE = 0.5
CONNECT_SECONDS = 10
EVENT_STREAM = "text/event-stream"
POLL_SECONDS = 0.05
SIGN_IN_SECONDS = 60
# A shorter value of a header is a label, and could be part of any word.
SHORTEST_SECRET = 8

# Each event's data, from the loop to the caller's thread. None wakes the caller when the request is over.
_Events = SimpleQueue[str | None]


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: Mapping[str, str]
    content: bytes
    # What the request was signed with, which a refusal may quote.
    secrets: tuple[str, ...] = field(default=(), repr=False)
    signed_in: bool = False

    def json(self) -> object:
        """None if it is not JSON."""
        try:
            parsed: object = json.loads(self.content)
        except (ValueError, RecursionError):
            return None
        return parsed

    def without_secrets(self) -> bytes:
        """The body, to keep for debugging. Even with a 200 it can be a refusal that quotes the request."""
        content = self.content
        for secret in self.secrets:
            if len(secret) >= SHORTEST_SECRET:
                for spelling in (secret, json.dumps(secret)[1:-1]):
                    content = content.replace(spelling.encode(), b"[key]")
        return content

    def failure(self, body: object) -> ModelFailure | None:
        """What went wrong, given the parsed body."""
        failure = find_failure(self.status, self.headers, body, self.secrets)
        if failure is not None and failure.code == "model_key_rejected" and self.signed_in:
            return ModelFailure("sign_in_rejected", said=failure.said)
        return failure


class Transport:
    def __init__(self) -> None:
        self._clients: dict[bool, httpx2.AsyncClient] = {}
        self._sign_ins = SignIns()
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
        stream: Stream | None = None,
        on_reply: Callable[[Partial], None] | None = None,
    ) -> Response:
        """POST this JSON, or GET if there is none.

        A streamed reply is fed to `stream`, shown to `on_reply` as it grows, and returned as if it had come whole.
        """
        # Built apart from the client, so that it carries these headers alone, and no cookie from an earlier reply.
        request = httpx2.Request(
            "GET" if content is None else "POST",
            endpoint.base_url + path,
            headers=headers_for(endpoint, idempotency_key),
            content=content,
            extensions={"timeout": httpx2.Timeout(None, connect=CONNECT_SECONDS).as_dict()},
        )
        events: _Events = SimpleQueue()
        sending = self._send(endpoint, request, seconds, events if stream else None)
        future = asyncio.run_coroutine_threadsafe(sending, self._loop)
        future.add_done_callback(lambda _: events.put(None))
        try:
            _follow(future, events, stream, on_reply, cancellation)
        finally:
            future.cancel()
            if stream is not None:
                _feed(stream, events)
        secrets = _secrets_in(endpoint, request)
        if stream is not None and stream.began:
            return _as_whole(stream, future, secrets)
        response = future.result()
        if endpoint.cloud is not None and response.status in (401, 403):
            self._sign_ins.forget(endpoint.cloud)
        return replace(response, secrets=secrets, signed_in=endpoint.cloud is not None)

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _send(
        self, endpoint: Endpoint, request: httpx2.Request, seconds: float, events: _Events | None
    ) -> Response:
        if endpoint.cloud is not None:
            await self._sign(endpoint.cloud, request, min(seconds, SIGN_IN_SECONDS))
        # Text meant for a local model must not travel through a proxy.
        direct = endpoint.local or is_loopback(endpoint.base_url)
        try:
            # A total deadline, because a busy server's keep-alive lines defeat a read timeout.
            async with asyncio.timeout(seconds):
                response = await self._client(direct).send(request, stream=True)
                try:
                    if events is None or not response.is_success:
                        return Response(response.status_code, response.headers, await _read(response))
                    content = await _read_events(response, events, seconds * SILENT_SHARE)
                    return Response(response.status_code, response.headers, content)
                finally:
                    await response.aclose()
        except httpx2.SSEError:
            raise ModelFailure("model_reply_too_large", answered=False) from None
        except TimeoutError:
            raise ModelFailure("model_timeout", answered=False) from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
            raise ModelFailure("model_unreachable") from None
        except httpx2.RequestError:
            raise ModelFailure("model_overloaded", answered=False) from None

    async def _sign(self, cloud: str, request: httpx2.Request, seconds: float) -> None:
        signing = asyncio.to_thread(
            self._sign_ins.headers, cloud, request.method, str(request.url), request.content
        )
        try:
            request.headers.update(await asyncio.wait_for(signing, seconds))
        except TimeoutError:
            raise ModelFailure("model_sign_in_failed", said="No credentials came in time.") from None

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


def _follow(
    future: Future[Response],
    events: _Events,
    stream: Stream | None,
    on_reply: Callable[[Partial], None] | None,
    cancellation: Cancellation,
) -> None:
    """Wait for the end of the request, passing on the reply each time that it has grown."""
    shown = Partial()
    while not (future.done() and events.empty()):
        with suppress(Empty):
            data = events.get(timeout=POLL_SECONDS)
            if stream is not None and data is not None:
                stream.add(data)
                _feed(stream, events)
                if on_reply is not None and (arrived := stream.so_far()) != shown:
                    on_reply(shown := arrived)
        if stream is not None and stream.began and stream.has_ended:
            # A connection that ends cleanly can be used again. One that is left open is not waited for.
            wait([future], POLL_SECONDS)
            return
        # A reply that beats the stop is kept, since it says what the call cost.
        if cancellation.is_over() and future.cancel():
            cancellation.check()


def _feed(stream: Stream, events: _Events) -> None:
    """Give the stream the events that wait now, and none that come meanwhile."""
    for _ in range(events.qsize()):
        if (data := events.get()) is not None:
            stream.add(data)


def _as_whole(stream: Stream, future: Future[Response], secrets: tuple[str, ...]) -> Response:
    """A stream's reply. One that is whole is kept even if the connection then broke."""
    if stream.error is not None and (failure := find_failure(200, {}, stream.error, secrets)):
        failure.answered = stream.usage is None and not stream.so_far().output
        raise failure
    if not stream.is_whole:
        broke = None if future.cancelled() else future.exception()
        if broke is not None and getattr(broke, "code", None) != "model_overloaded":
            raise broke
        raise ModelFailure("model_interrupted", answered=False)
    content = json.dumps(stream.body(), ensure_ascii=False).encode(errors="backslashreplace")
    return Response(200, {}, content, secrets)


def _secrets_in(endpoint: Endpoint, request: httpx2.Request) -> tuple[str, ...]:
    signed_with = (request.headers.get(name, "") for name in ("authorization", "x-amz-security-token"))
    values = [*endpoint.headers.values(), *signed_with]
    # A server may quote a token without the word before it, such as Bearer.
    values += [value.rpartition(" ")[2] for value in values]
    long_values = [value for value in values if len(value) >= SHORTEST_SECRET]
    return (endpoint.key, *long_values) if endpoint.key else tuple(long_values)


async def _read(response: httpx2.Response) -> bytes:
    content = bytearray()
    async for chunk in response.aiter_bytes():
        content += chunk
        if len(content) > MAX_RESPONSE_BYTES:
            raise ModelFailure("model_reply_too_large", answered=False)
    return bytes(content)


async def _read_events(response: httpx2.Response, events: _Events, silent_seconds: float) -> bytes:
    """Pass on a stream's events. A server may ignore the request to stream, and then its body is returned."""
    if not response.headers.get("content-type", "").lower().startswith(EVENT_STREAM):
        content = await _read(response)
        if not content.lstrip().startswith((b"data:", b"event:")):
            return content
        response = httpx2.Response(
            200, headers={"Content-Type": EVENT_STREAM}, content=content, request=response.request
        )
    size = 0
    async with asyncio.timeout(None) as silence:
        async for event in httpx2.EventSource(response, MAX_RESPONSE_BYTES):
            size += len(event.data) + len("data:\n\n")
            if size > MAX_STREAM_BYTES:
                raise ModelFailure("model_reply_too_large", answered=False)
            silence.reschedule(asyncio.get_running_loop().time() + silent_seconds)
            events.put(event.data)
    return b""
