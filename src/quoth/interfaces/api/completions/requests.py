"""Reading a chat completion request: only what the person typed is taken from it."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from quoth.answers.conversations.resent import Said
from quoth.answers.conversations.turns import MAX_QUESTION_CHARACTERS, TITLE_CHARACTERS
from quoth.base.errors import InvalidInput

# The link that ends each reply.
_TURN = re.compile(r"#(trn_[0-9a-f]{16})")
_FIRST_QUESTION = re.compile(r"^ *(?:USER|User): *(\S.*)", re.MULTILINE)
_LIBRECHAT_TITLE = "Provide a concise, 5-word-or-less title for the conversation"
# By the key that each of Open WebUI's tasks wants back.
_NOTHING: dict[str, Any] = {"follow_ups": [], "tags": [], "queries": [], "prompt": "", "text": ""}


class Part(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: str | list[Part] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content if part.type == "text")
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class ResponseFormat(BaseModel):
    type: str


class CompletionRequest(BaseModel):
    """Clients send sampling settings and tools unasked, so unknown fields are passed over."""

    model: Annotated[str, Field(max_length=300)]
    messages: Annotated[list[Message], Field(min_length=1)]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: int | None = None
    response_format: ResponseFormat | None = None
    tool_choice: str | dict[str, Any] | None = None

    def questions(self) -> tuple[list[Said], str]:
        """The earlier ones, and the one to answer."""
        self._refuse_what_cannot_be_given()
        spoken = [message for message in self.messages if message.role in ("user", "assistant")]
        if not spoken or spoken[-1].role != "user":
            raise InvalidInput("The last message is not the user's.", "End the messages with a question.")
        if isinstance(parts := spoken[-1].content, list) and any(part.type != "text" for part in parts):
            raise InvalidInput(
                "Quoth reads only the text of a question.",
                "Add a file or an image to a knowledge base instead.",
                code="unsupported_content",
            )
        earlier: list[Said] = []
        for message in spoken[:-1]:
            if message.role == "user" and (text := message.text.replace("\0", "").strip()):
                earlier.append(Said(text[:MAX_QUESTION_CHARACTERS]))
            elif message.role == "assistant" and earlier and (named := _TURN.findall(message.text)):
                earlier[-1] = Said(earlier[-1].question, named[-1])
        return earlier, spoken[-1].text

    def housekeeping_reply(self) -> str | None:
        """Chat apps ask the chat's model for a title, tags and follow-ups. As questions they would be paid turns."""
        text = self.messages[-1].text.strip()
        if text.startswith(_LIBRECHAT_TITLE):
            return _title(text)
        # A question with an attached file starts the same way, but has no history in it.
        if not (text.startswith("### Task:") and "<chat_history>" in text):
            return None
        task = text.partition("<chat_history>")[0]
        if '"title"' in task:
            return json.dumps({"title": _title(text.partition("<chat_history>")[2])})
        keys = ["text"] if "autocompletion" in task else [key for key in _NOTHING if f'"{key}"' in task]
        return json.dumps({keys[0]: _NOTHING[keys[0]]}) if keys else None

    def _refuse_what_cannot_be_given(self) -> None:
        for name, is_refused in {
            "n": self.n not in (None, 1),
            "response_format": self.response_format is not None and self.response_format.type != "text",
            "tool_choice": self.tool_choice not in (None, "auto", "none"),
        }.items():
            if is_refused:
                raise InvalidInput(
                    "Quoth gives one answer, in Markdown, and calls none of your tools.",
                    f"Leave out `{name}`.",
                    code="unsupported_parameter",
                )


def _title(chat: str) -> str:
    first = _FIRST_QUESTION.search(chat)
    return first[1].strip()[:TITLE_CHARACTERS] if first else "Quoth"
