"""Conversations with a scripted model."""

import json
import re

from tests.support.model_server import answer, call, completion, read


def is_summary(request):
    return [tool["function"]["name"] for tool in request.body.get("tools", ())] == [
        "knowledge_context_summary"
    ]


def summary(*facts, withdrawn=()):
    listed = [dict(zip(("type", "role", "text", "messages"), fact, strict=True)) for fact in facts]
    return completion(call("context_summary", summary={"facts": listed, "withdrawn": list(withdrawn)}))


def reference(request):
    """The reference message of a request, or nothing."""
    return next(
        (m["content"] for m in request.body["messages"] if str(m["content"]).startswith("Reference")), ""
    )


class Talk:
    """A conversation with a model that answers at once, and whose summaries keep as little as they may."""

    def __init__(self, q, model):
        self.q, self.model, self.id = q, model, None
        self.summarise = self.forgetful
        self.reply = lambda request: answer("Noted.")
        model.fallback = lambda request: (self.summarise if is_summary(request) else self.reply)(request)

    def forgetful(self, request):
        last = re.findall(r"^(a\d+) \(assistant\)", request.body["messages"][-1]["content"], re.MULTILINE)[-1]
        return summary(("background", "assistant", "They talked about the shop.", [last]))

    def say(self, question):
        answered = self.q.ask(question, conversation=self.id)
        self.id = answered.conversation_id
        return answered

    def cite(self, question, path="README.md"):
        self.model.script(
            read(path), lambda request: answer(f"{json.dumps(request.results[-1]['text'])} [R1]")
        )
        return self.say(question)

    def fill(self):
        """Talk until the history has been compacted."""
        for _ in range(30):
            answered = self.say("Tell me more about the shop. " + "It sells many fine things. " * 40)
            if answered.activity.totals.get("compacting"):
                return answered
        raise AssertionError("nothing was compacted")

    @property
    def last(self):
        return self.model.requests[-1]
