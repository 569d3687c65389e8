"""Checking a whole reply before any of it runs.

Feedback is built only from the words in this file and the tools' own names, never from the reply.
"""

import json
from dataclasses import dataclass

from pydantic import ValidationError

from quoth.answers.answering.arguments import (
    ARGUMENTS,
    Answer,
    Arguments,
    Diff,
    List,
    Log,
    NoAnswer,
    Read,
    Ref,
    Search,
)
from quoth.answers.answering.markers import has_content
from quoth.answers.answering.research import Place, Research
from quoth.answers.answering.roots import names_ref
from quoth.lib.llm.messages import Assistant

MAX_CALLS_PER_REPLY = 24

REQUIREMENTS = {
    "response_contract_invalid": "Reply with 1 to 24 native tool calls, each with its own id. Text is not accepted.",
    "tool_unknown": "Call only the tools that you were given.",
    "terminal_call_not_alone": "knowledge_answer and knowledge_no_answer must be the only call in their reply.",
    "action_budget_exceeded": "Too few calls are left for that batch. Answer now with what you have read.",
    "arguments_not_json_object": "Arguments must be one valid JSON object.",
    "argument_unknown": "Use only the fields in the tool's schema.",
    "argument_missing": "This field is required.",
    "argument_invalid": "This field must have the type and bounds in the tool's schema.",
    "root_unknown": "Use a root that was given to you, such as r1.",
    "file_unknown": "Use a file reference from a search or listing, such as f1; or give root and path.",
    "directory_unknown": "Use a directory reference from a listing, such as d1.",
    "root_mismatch": "The reference belongs to another root. Leave root out.",
    "list_target_missing": "Give root or directory.",
    "read_target_invalid": "Give either file, or root and path.",
    "path_invalid": "A path is relative to its root, without . or .. parts.",
    "read_range_reversed": "end_line must not be less than start_line.",
    "claim_empty": "Every claim must state something; evidence markers alone are not a claim.",
    "switch_not_allowed": "Leave switch_to out unless it is a branch root, of a mirrored source, that the user named.",
}


class Rejection(Exception):
    def __init__(self, code: str, tool: str | None = None, field: str | None = None) -> None:
        super().__init__(code)
        self.code = code
        error = {"code": code, "tool": tool, "field": field, "requirement": REQUIREMENTS[code]}
        feedback = json.dumps({name: value for name, value in error.items() if value})
        self.feedback = (
            f"Your last reply was rejected and nothing in it ran. Reply again, corrected.\n{feedback}"
        )


@dataclass(frozen=True, slots=True)
class Action:
    call_id: str
    arguments: Arguments
    # What a list or a read points at.
    place: Place | None = None


def validate(reply: Assistant | None, research: Research, question: str, actions_left: int) -> list[Action]:
    if reply is None or not 1 <= len(reply.calls) <= MAX_CALLS_PER_REPLY:
        raise Rejection("response_contract_invalid")
    parsed = [(call.id, _parse(call.name, call.arguments, research)) for call in reply.calls]
    if len(parsed) > 1 and any(isinstance(arguments, Answer | NoAnswer) for _, arguments in parsed):
        raise Rejection("terminal_call_not_alone")
    if len(parsed) > actions_left:
        raise Rejection("action_budget_exceeded")
    return [
        Action(call_id, arguments, _resolve(arguments, research, question)) for call_id, arguments in parsed
    ]


def _parse(name: str, text: str, research: Research) -> Arguments:
    kind = ARGUMENTS.get(name)
    if kind is None or all(tool.name != name for tool in research.tools):
        raise Rejection("tool_unknown")
    try:
        return kind.model_validate_json(text)
    except ValidationError as invalid:
        error = invalid.errors()[0]
    if not error["loc"]:
        raise Rejection("arguments_not_json_object", kind.tool)
    field = next((known for known in kind.model_fields if known == error["loc"][0]), None)
    if field is None:
        raise Rejection("argument_unknown", kind.tool)
    raise Rejection(
        "argument_missing" if error["type"] == "missing" else "argument_invalid", kind.tool, field
    )


def _resolve(arguments: Arguments, research: Research, question: str) -> Place | None:
    tool = arguments.tool
    if isinstance(arguments, List | Read | Ref | Log | Diff) and arguments.root not in (
        None,
        *research.trees,
    ):
        raise Rejection("root_unknown", tool, "root")
    match arguments:
        case Search(roots=roots) if not set(roots or ()) <= research.trees.keys():
            raise Rejection("root_unknown", tool, "roots")
        case List(directory=str(directory), root=root):
            return _issued(research.directories.issued.get(directory), root, tool, "directory")
        case List(root=str(root)):
            return Place(root, "")
        case List():
            raise Rejection("list_target_missing", tool)
        case Read():
            return _resolve_read(arguments, research)
        case Answer(claims=claims) if not all(map(has_content, claims)):
            raise Rejection("claim_empty", tool, "claims")
        case Answer(switch_to=str(root)) if not _may_switch(root, research, question):
            raise Rejection("switch_not_allowed", tool, "switch_to")
    return None


def _resolve_read(read: Read, research: Research) -> Place:
    if read.end_line < read.start_line:
        raise Rejection("read_range_reversed", read.tool, "end_line")
    if read.file is not None:
        place = _issued(research.files.issued.get(read.file), read.root, read.tool, "file")
        if read.path not in (None, place.path):
            raise Rejection("read_target_invalid", read.tool)
        return place
    if read.root is None or read.path is None:
        raise Rejection("read_target_invalid", read.tool)
    if not {"", ".", ".."}.isdisjoint(read.path.split("/")):
        raise Rejection("path_invalid", read.tool, "path")
    return Place(read.root, read.path)


def _issued(place: Place | None, root: str | None, tool: str, field: str) -> Place:
    if place is None:
        raise Rejection(f"{field}_unknown", tool, field)
    if root not in (None, place.root):
        raise Rejection("root_mismatch", tool, "root")
    return place


def _may_switch(root: str, research: Research, question: str) -> bool:
    tree = research.trees.get(root)
    if tree is None or root in research.first_roots or tree.kind != "mirror":
        return False
    return tree.revision.ref_kind == "branch" and names_ref(question, str(tree.revision.ref_name))
