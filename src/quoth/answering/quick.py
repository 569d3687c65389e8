"""The `quick` answerer: Quoth searches and reads, and the model is called once."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from quoth.answering import prompts
from quoth.answering.markdown import clean, close_fence
from quoth.answering.markers import has_content, link_markers
from quoth.answering.support import supporting_passage
from quoth.answering.workbench import Draft, Place, Question, Workbench
from quoth.errors import LimitExceeded, Unavailable
from quoth.evidence import Evidence
from quoth.knowledge.finding import Query
from quoth.llm.messages import Request, System, User
from quoth.llm.sizing import Size, request_size, text_size
from quoth.metering.chat import Chat
from quoth.progress import Step

MAX_PASSAGES = 6
MAX_CLAIMS = 5
PASSAGE_TOKENS = 6000
PASSAGE_SHARE = 0.5
SHORTEST_PASSAGE_BYTES = 200


class _Claim(BaseModel):
    text: str
    evidence: str


class _Reply(BaseModel):
    claims: list[_Claim]


def quick(bench: Workbench, question: Question, chat: Chat) -> Draft:
    roots = bench.first_roots
    matches = bench.search(roots, Query(question.text, limit=MAX_PASSAGES)).matches
    if not matches:
        return Draft()
    room = chat.capacity - request_size(_request(question, {}, [f"E{n + 1}" for n in range(MAX_PASSAGES)]))
    room = room.capped(Size(room.bytes, min(PASSAGE_TOKENS, int(chat.capacity.tokens * PASSAGE_SHARE))))
    passages: dict[str, Evidence] = {}
    for match in matches:
        file = bench.open(Place(roots[match.target], match.path))
        evidence = file.excerpt(match.start_line, match.end_line)
        if not passages and not _size(evidence).fits(room):
            # The best passage is cut rather than passed over. No byte counts as more than a token.
            evidence = file.excerpt(
                match.start_line, match.end_line, max(SHORTEST_PASSAGE_BYTES, room.tokens - 100)
            )
        if _size(evidence).fits(room):
            room -= _size(evidence)
            passages[bench.issue(evidence)] = evidence
    if not passages:
        raise LimitExceeded(
            "The question leaves no room for passages in the model's window.",
            "Shorten it, or add the model again with a larger --context-window.",
        )
    bench.report(Step("asking"))
    reply = chat.complete(_request(question, passages, list(passages)))
    try:
        claims = _Reply.model_validate_json(reply.text if reply else "").claims
    except ValidationError:
        raise Unavailable(
            "The model did not reply in the JSON form that was asked for.",
            "Check that its server supports structured output, or use another model.",
            code="response_contract_invalid",
        ) from None
    return _checked(claims, passages, question.text)


def _checked(claims: list[_Claim], passages: Mapping[str, Evidence], question: str) -> Draft:
    """Small models often name the wrong passage, so each claim goes with one that really supports it."""
    kept: dict[str, None] = {}
    warnings = []
    for claim in claims:
        text = link_markers(close_fence(clean(claim.text).strip()), lambda _: " ").rstrip()
        if not has_content(text):
            continue
        if evidence_id := supporting_passage(text, claim.evidence, passages, question):
            kept[f"{text}{chr(10) * 2 if text.endswith(('```', '~~~')) else ' '}[{evidence_id}]"] = None
        else:
            warnings.append("unsupported_claim")
    return Draft(list(kept), warnings)


def _request(question: Question, passages: Mapping[str, Evidence], ids: list[str]) -> Request:
    # The best passage goes last, nearest the question, where a small model attends most.
    shown = "".join(
        _show(evidence_id, evidence) for evidence_id, evidence in reversed(list(passages.items()))
    )
    claim = _object(text={"type": "string"}, evidence={"type": "string", "enum": ids})
    schema = _object(claims={"type": "array", "items": claim, "maxItems": MAX_CLAIMS})
    return Request(
        (System(prompts.QUICK), *question.history, User(f"{shown}Question: {question.text}")), schema=schema
    )


def _show(evidence_id: str, evidence: Evidence) -> str:
    where = f", {evidence.locator}" if evidence.locator else ""
    header = f"{evidence.table_header}\n" if evidence.table_header else ""
    return f"Passage {evidence_id}, from {evidence.path}{where}:\n{header}{evidence.text}\n\n"


def _size(evidence: Evidence) -> Size:
    return text_size(_show("E00", evidence))


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
