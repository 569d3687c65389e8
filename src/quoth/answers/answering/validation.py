"""Checking a whole reply before any of it runs.

Feedback is built only from fixed words and the tools' own names, never from the reply.
"""

import json
import re
from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from quoth.answers.answering import optional_tools
from quoth.answers.answering import tools as own_tools
from quoth.answers.answering.addresses import ADDRESSES, Address, Places
from quoth.answers.answering.markers import find_markers, has_content, join_claims
from quoth.answers.answering.parse_limit import limited_parsing
from quoth.answers.answering.research import Research
from quoth.answers.answering.tool_context import LoopContext
from quoth.knowledge.retrieval.tools.registry import OfferedTool, tools_for
from quoth.knowledge.retrieval.tools.results import to_text
from quoth.knowledge.retrieval.tools.tool import BrokenRule, Tool
from quoth.lib.llm.messages import Assistant, ToolCall

MAX_CALLS_PER_REPLY = 24

# The rules for every reply. Those for naming places are in `addresses`, and each tool has its own.
RULES = {
    "response_contract_invalid": (
        "Reply with 1 to 24 native tool calls, each with its own id, or with an answer that cites evidence "
        "you were shown, like [E1]. If there is none to cite, call knowledge_answer or knowledge_no_answer."
    ),
    "model_cut_off": "Your reply ran past the output limit. Think less, and keep the reply short.",
    "tool_unknown": "Call only the tools that you were given.",
    "terminal_call_not_alone": "knowledge_answer and knowledge_no_answer must be the only call in their reply.",
    "action_budget_exceeded": "Too few calls are left for that batch. Answer now with what you have read.",
    "arguments_not_json_object": "Arguments must be one valid JSON object.",
    "argument_unknown": "Use only the fields in the tool's schema.",
    "argument_missing": "This field is required.",
    "argument_invalid": "This field must have the type and bounds in the tool's schema.",
}

# Some servers leave a model's calls, or its thinking, in the text.
_NOT_PROSE = re.compile(r'\A\s*\{|"name"\s*:\s*"knowledge_|<tool_call>|<function=|</think>')

ModelTools = Mapping[str, OfferedTool[Address]]


class Rejection(Exception):
    """A reply that breaks a rule, with the feedback that the model gets in place of results."""

    def __init__(self, rule: BrokenRule, tool: str | None = None) -> None:
        super().__init__(rule.code)
        self.code = rule.code
        error = {"code": rule.code, "tool": tool, "field": rule.argument, "requirement": rule.message}
        details = json.dumps({name: value for name, value in error.items() if value})
        self.feedback = (
            f"Your last reply was rejected and nothing in it ran. Reply again, corrected.\n{details}"
        )


@dataclass(frozen=True, slots=True)
class Action:
    """A call that has passed every check."""

    call_id: str
    tool: Tool[Any]
    context: LoopContext

    @property
    def identity(self) -> Hashable:
        return type(self.tool), self.context.places, self.tool.identity()

    @property
    def described(self) -> str:
        """The call in one line, for when the reply that made it is gone."""
        place = {"roots": sorted(self.context.places.roots), "path": self.context.path}
        arguments = self.tool.model_dump(mode="json", exclude_defaults=True)
        return f"{self.tool.offers['model'].name} {to_text(place | arguments)}"


def cut_off() -> Rejection:
    return Rejection(_broken("model_cut_off"))


def model_tools(
    *, with_history: bool = True, has_room: bool = True, optional: Collection[type[Tool[Any]]] = ()
) -> ModelTools:
    """The tools that the model is offered, by name."""
    offered = tools_for("model", ADDRESSES, own_tools)
    others = tools_for("model", ADDRESSES, optional_tools)
    offered |= {name: each for name, each in others.items() if each.tool in optional}
    return {
        name: each
        for name, each in offered.items()
        if (with_history or not each.tool.needs_history) and (has_room or not each.tool.needs_room)
    }


def validate(
    reply: Assistant | None, tools: ModelTools, research: Research, question: str, actions_left: int
) -> list[Action]:
    """The reply's calls, ready to run. Raises Rejection if any one of them is wrong."""
    if reply is not None and not reply.calls and _is_cited_prose(reply.text, research):
        return [
            Action(
                "",
                own_tools.Answer.model_construct(claims=[reply.text]),
                LoopContext(research, question, Places()),
            )
        ]
    if reply is None or not 1 <= len(reply.calls) <= MAX_CALLS_PER_REPLY:
        raise Rejection(_broken("response_contract_invalid"))
    actions = [_action(call, tools, research, question) for call in reply.calls]
    if len(actions) > 1 and any(isinstance(action.tool, own_tools.Ending) for action in actions):
        raise Rejection(_broken("terminal_call_not_alone"))
    if len(actions) > actions_left:
        raise Rejection(_broken("action_budget_exceeded"))
    return actions


def broken_form(reply: Assistant, tools: ModelTools) -> str | None:
    """The code of the first rule that the calls' names or arguments break. No place is looked up."""
    for call in reply.calls:
        if call.name not in tools:
            return "tool_unknown"
        try:
            _parse(tools[call.name].arguments, call.arguments)
        except BrokenRule as rule:
            return rule.code
    return None


def is_prose(text: str) -> bool:
    return _NOT_PROSE.search(text) is None


@limited_parsing()
def _is_cited_prose(text: str, research: Research) -> bool:
    if not (is_prose(text) and has_content(text)):
        return False
    references = (each for marker in find_markers(join_claims([text])) for each in marker.references)
    return any(each.evidence_id in research.evidence.issued for each in references)


def _action(call: ToolCall, tools: ModelTools, research: Research, question: str) -> Action:
    if (offered := tools.get(call.name)) is None:
        raise Rejection(_broken("tool_unknown"))
    try:
        address, tool = offered.split(_parse(offered.arguments, call.arguments))
        context = LoopContext(research, question, address.resolve(research))
        tool.check(context)
    except BrokenRule as rule:
        raise Rejection(rule, offered.name) from None
    return Action(call.id, tool, context)


def _parse(arguments: type[BaseModel], text: str) -> BaseModel:
    try:
        return arguments.model_validate_json(text)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    if not error["loc"]:
        raise _broken("arguments_not_json_object")
    argument = str(error["loc"][0])
    if argument not in arguments.model_fields:
        raise _broken("argument_unknown")
    raise _broken("argument_missing" if error["type"] == "missing" else "argument_invalid", argument)


def _broken(code: str, argument: str | None = None) -> BrokenRule:
    return BrokenRule(code, RULES[code], argument)
