"""What `quoth model test` sends: the real prompts, tools and schemas, about a text of Quoth's own."""

import json

from quoth.answers.answering import prompts, quick
from quoth.answers.answering.explore import LEAST_TOKENS_FOR_ALL_TOOLS
from quoth.answers.answering.optional_tools import Links, Recall
from quoth.answers.answering.validation import broken_form, model_tools
from quoth.knowledge.wiki import semantic
from quoth.lib.llm.messages import Assistant, Request, System, ToolSchema, User
from quoth.lib.llm.sizing import capacity
from quoth.platform.metering.catalogue import Frozen
from quoth.platform.metering.probing import Trial, Trials

_PATH, _TEXT = "refunds.md", "Refunds are accepted within 30 days of delivery."
_QUESTION = "Within how many days are refunds accepted?"
_NOT_THE_FORM = "It did not reply in the JSON form that {} needs."


def trials_for(frozen: Frozen) -> Trials:
    passage = f"Passage E1, from {_PATH}:\n{_TEXT}\n\n"
    return Trials(
        tools=_tool_trial(frozen),
        quick=Trial(quick.request_about(_QUESTION, (), passage, ["E1"]), _quick_fault),
        wiki=Trial(semantic.request([(_PATH, _TEXT)]), _wiki_fault),
    )


def _tool_trial(frozen: Frozen) -> Trial:
    """Every tool that `explore` could offer in this window, and a question that needs one."""
    has_room = capacity(frozen.model).tokens >= LEAST_TOKENS_FOR_ALL_TOOLS
    tools = model_tools(
        with_history=has_room, has_room=has_room, optional=(Recall, Links) if has_room else ()
    )
    schemas = tuple(ToolSchema(each.name, each.description, each.schema) for each in tools.values())
    asked = User(f"Nothing has been read yet. Search the root r1 first.\n\nQuestion: {_QUESTION}")

    def fault(reply: Assistant) -> str | None:
        if not reply.calls:
            return "It called no tool."
        code = broken_form(reply, tools)
        return code and f"Its call did not fit the tools' schemas ({code})."

    return Trial(Request((System(prompts.EXPLORE), asked), schemas), fault)


def _quick_fault(reply: Assistant) -> str | None:
    return _NOT_THE_FORM.format("`quick`") if quick.claims_in(reply) is None else None


def _wiki_fault(reply: Assistant) -> str | None:
    try:
        written = json.loads(reply.text)
    except (ValueError, RecursionError):
        written = None
    is_usable = isinstance(written, dict) and not semantic.accepted(written, 1)["gap"]
    return None if is_usable else _NOT_THE_FORM.format("a wiki")
