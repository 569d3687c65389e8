"""A chat model as one attempt uses it."""

from quoth.errors import LimitExceeded
from quoth.llm import anthropic_messages, chat_completions, responses
from quoth.llm.messages import Assistant, Request
from quoth.llm.sizing import capacity, request_size
from quoth.metering.catalogue import Frozen
from quoth.metering.debug import Trace
from quoth.metering.gateway import TRANSIENT_RETRIES, Call, Caller, Gateway

_WIRES = {"chat": chat_completions, "responses": responses, "messages": anthropic_messages}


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
        self.has_answered = False
        self.capacity = capacity(self._model)
        self.trace = Trace(self._model.endpoint.key)

    def complete(self, request: Request) -> Assistant | None:
        """The model's reply, or None if it broke the contract."""
        model = self._model
        # Checked here because some servers drop the start of a long request without saying so.
        if not request_size(request).fits(self.capacity):
            raise LimitExceeded(
                f"This does not fit in the {model.context_window:,}-token window of {self._recipient.name}.",
                "Shorten the question, or raise the window with `quoth model set NAME --context-window`.",
            )
        wire = _WIRES[model.profile.wire]
        call = Call(
            self._purpose,
            self._recipient,
            model.endpoint,
            wire.PATH,
            wire.encode(model, request),
            output_tokens=model.output_tokens,
            retries=self._retries,
            retry_unreachable=self.has_answered,
            on_response=self.trace.saw,
        )
        body = self._gateway.send(self._caller, call)
        self.has_answered = True
        reply: Assistant | None = wire.decode(model.profile, request, body)
        return reply
