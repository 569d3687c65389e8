"""A scripted reply as the events in which its provider would stream it."""

import json
import threading
from dataclasses import dataclass, field


@dataclass
class Streamed:
    """A step of a script that says how its reply is streamed.

    `pause_after` and `cut_after` are a number of events, or text: it happens once that has been sent.
    """

    reply: dict
    # Characters in each delta. None makes three of each text.
    piece: int | None = 8
    # Seconds between events.
    delay: float = 0
    pause_after: str | int | None = None
    resume: threading.Event = field(default_factory=threading.Event)
    cut_after: str | int | None = None
    # Bytes in each HTTP chunk, whatever the events' boundaries.
    chunk_bytes: int | None = None
    # Changes the list of events before they are sent.
    edit: object = None
    paused: threading.Event = field(default_factory=threading.Event)
    # When each event went, and the text and arguments sent by then.
    sent: list = field(default_factory=list)


def events_of(reply, piece=None, with_usage=True):
    """Each event with the text or arguments that it carries. None if the reply is too broken to stream."""

    def pieces(text):
        size = piece or len(text) // 3 + 1
        return [text[at : at + size] for at in range(0, len(text), size)]

    try:
        if reply.get("error"):
            return None
        if "choices" in reply:
            return list(_chat(reply, pieces, with_usage))
        return list(_responses(reply, pieces) if "output" in reply else _messages(reply, pieces))
    except (AttributeError, KeyError, TypeError, ValueError):
        return None


def encoded(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode(errors="backslashreplace")


def _chat(reply, pieces, with_usage):
    [choice] = reply["choices"]
    message = dict(choice["message"])
    head = {name: reply[name] for name in ("id", "created", "model") if name in reply}
    head["object"] = "chat.completion.chunk"

    def chunk(delta, finish=None):
        return head | {"choices": [{"index": choice["index"], "delta": delta, "finish_reason": finish}]}

    if choice["finish_reason"] in (None, "error"):
        raise ValueError
    calls = message.pop("tool_calls", None) or []
    texts = [
        n for n in ("reasoning_content", "reasoning", "content", "refusal") if type(message.get(n)) is str
    ]
    lists = {n: message.pop(n) for n in ("reasoning_details", "thinking_blocks") if message.get(n)}
    yield chunk({"role": message["role"]} | message | dict.fromkeys(texts, "")), ""
    for name, blocks in lists.items():
        for block in blocks:
            inner = "text" if "text" in block else "thinking"
            rest = {key: value for key, value in block.items() if key != inner}
            for part in pieces(block.get(inner, "")):
                yield chunk({name: [rest | {inner: part, "signature": ""}]}), ""
            yield chunk({name: [rest]}), ""
    for name in texts:
        for part in pieces(message[name]):
            yield chunk({name: part}), part if name == "content" else ""
    for index, call in enumerate(calls):
        name, arguments = call["function"]["name"], call["function"]["arguments"] + ""
        opening = call | {
            "index": index,
            "type": call["type"],
            "function": {"name": name + "", "arguments": ""},
        }
        yield chunk({"tool_calls": [opening]}), ""
        for part in pieces(arguments):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": part}}]}), part
    yield chunk({}, choice["finish_reason"]), ""
    if with_usage and reply.get("usage") is not None:
        yield head | {"choices": [], "usage": reply["usage"]}, ""
    yield "[DONE]", ""


def _responses(reply, pieces):
    for number, (event, said) in enumerate(_response_events(reply, pieces)):
        yield event | {"type": f"response.{event['type']}", "sequence_number": number}, said


def _response_events(reply, pieces):
    yield {"type": "created", "response": reply | {"status": "in_progress", "output": [], "usage": None}}, ""
    for at, item in enumerate(reply["output"]):
        place = {"output_index": at, "item_id": item.get("id", "")}
        empty = {name: type(item[name])() for name in ("arguments", "content") if name in item}
        yield {"type": "output_item.added", "output_index": at, "item": item | empty}, ""
        for part in pieces(item.get("arguments", "")):
            yield {"type": "function_call_arguments.delta", **place, "delta": part}, part
        for number, content in enumerate(item.get("content", ())):
            within = place | {"content_index": number} | ({"logprobs": []} if "text" in content else {})
            for part in pieces(content.get("text") or content.get("refusal", "")):
                yield {"type": f"{content['type']}.delta", **within, "delta": part}, part
        yield {"type": "output_item.done", "output_index": at, "item": item}, ""
    yield {"type": reply["status"], "response": reply}, ""


def _messages(reply, pieces):
    usage = reply.get("usage")
    ending = {name: reply[name] for name in ("stop_reason", "stop_details") if name in reply}
    opening = reply | dict.fromkeys(ending) | {"content": [], "usage": usage and usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": opening}, ""
    yield {"type": "ping"}, ""
    for index, block in enumerate(reply["content"]):
        growing = {name: block[name] for name in ("text", "thinking", "signature") if name in block}
        start = block | dict.fromkeys(growing, "")
        if "input" in block:
            start["input"] = {}
            growing["partial_json"] = json.dumps(block["input"], ensure_ascii=False) if block["input"] else ""
        yield {"type": "content_block_start", "index": index, "content_block": start}, ""
        for name, text in growing.items():
            kind = "input_json_delta" if name == "partial_json" else f"{name}_delta"
            for part in [text] if name == "signature" or not text else pieces(text):
                event = {"type": "content_block_delta", "index": index, "delta": {"type": kind, name: part}}
                yield event, part if name in ("text", "partial_json") else ""
        yield {"type": "content_block_stop", "index": index}, ""
    counts = usage and {"input_tokens": None, "output_tokens": usage.get("output_tokens")}
    yield {"type": "message_delta", "delta": ending, "usage": counts}, ""
    yield {"type": "message_stop"}, ""
