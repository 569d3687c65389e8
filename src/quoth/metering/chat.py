"""A chat model as one attempt uses it."""

from quoth.errors import LimitExceeded
from quoth.llm import chat_completions
from quoth.llm.messages import Assistant, Request
from quoth.llm.profiles import ChatModel
from quoth.llm.sizing import capacity, request_size
from quoth.metering.gateway import Call, Caller, Gateway


class Chat:
    def __init__(self, gateway: Gateway, caller: Caller, name: str, model: ChatModel) -> None:
        self._gateway = gateway
        self._caller = caller
        self._name = name
        self._model = model
        self._has_answered = False
        self.capacity = capacity(model)

    def complete(self, request: Request) -> Assistant | None:
        """The model's reply, or None if it broke the contract."""
        # Checked here because some servers drop the start of a long request without saying so.
        if not request_size(request).fits(self.capacity):
            raise LimitExceeded(
                f"This does not fit in the {self._model.context_window:,}-token window of {self._name}.",
                "Shorten the question, or add the model again with a larger --context-window.",
            )
        body = chat_completions.encode(self._model, request)
        call = Call(
            "answer",
            self._name,
            self._model.endpoint,
            chat_completions.PATH,
            body,
            retry_unreachable=self._has_answered,
        )
        reply = self._gateway.send(self._caller, call)
        self._has_answered = True
        return chat_completions.decode(self._model.profile, request, reply)
