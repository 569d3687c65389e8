"""Finding what a model said inside what servers and models put around it."""

import re
from dataclasses import dataclass

_THINKING = re.compile(
    r"\s*(?:<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)|\[THINK].*?(?:\[/THINK]|\Z))\s*", re.DOTALL
)
_FENCE = re.compile(r"\s*(`{3,})(?:json)?\s*", re.IGNORECASE)


def unwrapped(text: str, *, is_json: bool) -> str:
    """A reply, or the start of one, without the reasoning before it. JSON also loses a code fence around it."""
    if thinking := _THINKING.match(text):
        text = text[thinking.end() :]
    elif is_json and "</think>" in text and not text.lstrip().startswith(("{", "```")):
        # The chat template opened the tag, so the reply only closes it.
        text = text.partition("</think>")[2].lstrip()
    if is_json and (fence := _FENCE.match(text)):
        text = text[fence.end() :].rstrip().removesuffix(fence[1]).rstrip()
    return text


@dataclass(frozen=True, slots=True)
class Parts:
    text: str = ""
    thinking: str = ""
    refusal: str = ""


def parts_of(content: object) -> Parts | None:
    """A Chat Completions `content`, which some servers send as a list of parts. None if it is anything else."""
    if content is None or isinstance(content, str):
        return Parts(content or "")
    if not isinstance(content, list):
        return None
    text, thinking, refusal = [], [], []
    for part in content:
        match part:
            case {"type": "text" | "output_text", "text": str(said)}:
                text.append(said)
            case {"type": "refusal", "refusal": str(said)}:
                refusal.append(said)
            # Mistral's and Databricks' forms.
            case {"type": "thinking", "thinking": list(inner)} | {
                "type": "reasoning",
                "summary": list(inner),
            }:
                thinking += [str(each.get("text", "")) for each in inner if isinstance(each, dict)]
            case {"type": "thinking" | "reasoning" | "redacted_thinking"}:
                thinking.append(str(part.get("thinking") or part.get("text") or ""))
            case _:
                return None
    return Parts("".join(text), "".join(thinking), "".join(refusal))
