"""A chat model as one attempt uses it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from quoth.base.errors import LimitExceeded, Unavailable
from quoth.lib.llm.discovery import loaded_window
from quoth.lib.llm.failures import ModelFailure
from quoth.lib.llm.messages import Assistant, Partial, Request
from quoth.lib.llm.shaping import is_greedy
from quoth.lib.llm.sizing import capacity, request_size
from quoth.lib.llm.wires import WIRES
from quoth.platform.metering import usage
from quoth.platform.metering.catalogue import Frozen
from quoth.platform.metering.debug import Trace
from quoth.platform.metering.funds import PREAMBLE_TOKENS, least_output
from quoth.platform.metering.gateway import TRANSIENT_RETRIES, Call, Caller, Gateway
from quoth.platform.metering.usage import Input, Tokens

# Some 20 seconds: a server that has not answered yet may be restarting, but may as well be switched off.
FIRST_CONNECTION_RETRIES = 4
THINKING_CHARACTERS = 100


class Chat:
    def __init__(
        self,
        gateway: Gateway,
        caller: Caller,
        frozen: Frozen,
        *,
        purpose: str = "answer",
        retries: int = TRANSIENT_RETRIES,
    ) -> None:
        self._gateway = gateway
        self._caller = caller
        self._recipient = frozen.recipient
        self._model = frozen.unlocked(gateway.vault)
        self._purpose = purpose
        self._retries = retries
        self._served_window: int | None = None
        # The last request that was answered with counts, and those counts.
        self._counted: tuple[Request, Tokens] | None = None
        # Whether the last reply's limit was lowered to what the credits could pay for.
        self._was_fitted = False
        self.has_answered = False
        self.capacity = capacity(self._model)
        self.trace = Trace(self._model.endpoint.key)

    def complete(
        self, request: Request, on_reply: Callable[[Partial], None] | None = None
    ) -> Assistant | None:
        """The model's reply, or None if it broke the contract. Raises if it was cut off or declined.

        `on_reply` is given the reply as it grows, in this thread, and an empty one when a retry starts afresh.
        """
        model = self._model
        # Checked here because some servers drop the start of a long request without saying so.
        if not (size := request_size(request)).fits(self.capacity):
            raise LimitExceeded(
                f"This does not fit in the {model.context_window:,}-token window of {self._recipient.name}.",
                "Shorten the question, or raise the window with `quoth model set NAME --context-window`.",
            )

        def follow(so_far: Partial) -> None:
            # A code fence counts as reasoning too, but is short.
            if len(so_far.reasoning) > THINKING_CHARACTERS and not self._model.thinks:
                self._model = replace(self._model, thinks=True)
            if on_reply is not None:
                on_reply(so_far)

        try:
            return self._ask(request, size.tokens, follow)
        except ModelFailure as failure:
            if failure.code != "model_cut_off":
                raise
            if self._was_fitted:
                funds = self._gateway.funds(self._caller.payer)
                raise funds.too_little_to_finish(self._recipient) or failure from None
            if is_greedy(model, request) == is_greedy(self._model, request):
                raise
        # It has turned out to think, and at temperature 0 went round in circles.
        follow(Partial())
        return self.complete(request, on_reply)

    def _ask(
        self, request: Request, tokens: int, on_reply: Callable[[Partial], None] | None
    ) -> Assistant | None:
        model = self._model
        try:
            body = self._send(request, on_reply)
        except ModelFailure as failure:
            if failure.cause != "no_streaming" or not model.streams:
                raise
            self._model = replace(model, streams=False)
            body = self._send(request, None)
        self.has_answered = True
        self._refuse_if_truncated(tokens)
        return WIRES[model.profile.wire].decode(model.profile, request, body)

    def can_pay_for_another(self, request: Request) -> bool:
        """Whether, after this request, credits should be left for one more of its size."""
        if (prices := self._recipient.prices) is None:
            return True
        left = self._gateway.funds(self._caller.payer).unspent
        tokens = self._input_of(request).generous + PREAMBLE_TOKENS
        return left is None or left >= 2 * prices.most(tokens, least_output(self._model))

    def _input_of(self, request: Request) -> Input:
        """An estimate. Where the request carries on from the last, that part's count is known, and its caching."""
        tokens = request_size(request).tokens
        if self._counted is None:
            return Input(tokens)
        last, counted = self._counted
        if request.tools != last.tools or request.messages[: len(last.messages)] != last.messages:
            return Input(tokens)
        cached = counted.input if counted.cached or counted.cache_written else 0
        return Input(max(0, tokens - request_size(last).tokens), counted.input, cached)

    def _send(self, request: Request, on_reply: Callable[[Partial], None] | None) -> Any:
        model = self._model
        wire = WIRES[model.profile.wire]
        self._was_fitted = False

        def with_output_limit(tokens: int) -> Any:
            self._was_fitted = True
            return wire.encode(replace(model, max_output_tokens=tokens), request)

        call = Call(
            self._purpose,
            self._recipient,
            model.endpoint,
            wire.path(model),
            wire.encode(model, request),
            output_tokens=model.output_tokens,
            least_output_tokens=least_output(model),
            with_output_limit=with_output_limit,
            input=self._input_of(request),
            retries=self._retries,
            retries_if_unreachable=self._retries if self.has_answered else FIRST_CONNECTION_RETRIES,
            on_response=self.trace.saw,
            new_stream=lambda: wire.stream(request),
            on_reply=on_reply,
        )
        body = self._gateway.send(self._caller, call)
        counted = usage.tokens_of(usage.project(body.get("usage") if isinstance(body, dict) else None)[0])
        self._counted = (request, counted) if counted.input else None
        return body

    def _refuse_if_truncated(self, tokens: int) -> None:
        """Ollama may run with a smaller window than Quoth was told. It is asked once, when that could matter."""
        limit = self._model.profile.may_truncate_past
        if limit is None or tokens <= limit:
            return
        if self._served_window is None:
            with suppress(ModelFailure):
                self._served_window = loaded_window(self._model.endpoint, self._gateway.enquire)
            self._served_window = self._served_window or self._model.context_window
        if tokens > self._served_window:
            raise Unavailable(
                f"Ollama runs {self._recipient.name} with a window of {self._served_window:,} tokens, and drops the rest.",
                f"Start it with OLLAMA_CONTEXT_LENGTH={self._model.context_window}, or lower --context-window.",
                code="context_overflow",
            )
