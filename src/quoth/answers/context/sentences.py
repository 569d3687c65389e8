"""Which sentences of a message are the person's own, and not code, logs or text that they quote."""

import re
from itertools import pairwise

MAX_SENTENCE_CHARACTERS = 500
# Past this, a message is a pasted text. What its author says stands at its ends.
READ_CHARACTERS = 4000

# Stands where a marked block was: its end is known, so what follows is the person's own. No message holds it.
_FENCED = "\0"
_CODE = re.compile(r"^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|^(?:>| {4}|\t)[^\n]*", re.MULTILINE | re.DOTALL)
_MACHINE_LINE = re.compile(
    r"^ *+(?:\[|\d{4}[-/]\d\d|\d\d:\d\d|\w{3} +\d+ \d\d:|\$ |//|/?\*[*/]|[{<]|E  |npm [A-Zwe]"
    r"|(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|CRITICAL|FAILED)\b|(?i:error|warning|fatal|panic|hint|usage|remote)[:\[]"
    r"|[\w.]{0,80}(?:Error|Exception|Warning)[: ]|\S{1,200}:\d+:)[^\n]*",
    re.MULTILINE,
)
_INTRODUCES = re.compile(
    r"(?:\b(?:logs?|errors?|output|trace(?:back)?|e-?mail|message|ticket|readme|document|docs|page|text|comment|file"
    r"|excerpt|says?|said|wrote|reads|prints|got|get|(?:explain|summari[sz]e|translate|review) th\w+)\b"
    r"|日志|报错|输出|邮件|文档|原文|写道|写着)[^\n.:：。]{0,40}(?::(?=\s)|：)",
    re.IGNORECASE,
)
_OWN_LIST = re.compile(
    r"\b(?:rules?|constraints?|requirements?|always|never|every|each|when|i said)\b|规则|要求", re.IGNORECASE
)
_QUOTED = re.compile(r"\"[^\"]*\"|“[^“”]*”|「[^「」]*」|`[^`\n]*`|(?<!\w)'[^'\n]*'(?!\w)")
_BREAK = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.)\s+|(?<=[。！？])|\n+|(?<=\.[\"”]) (?=[A-Z])")
_ASKS = re.compile(
    r"[?？]$|^(?:(?:and|so|but|ok)\W+)?(?:why|how|(?:what|which|who)\b(?! (?:i|we)\b)"
    r"|(?:where|when) (?:is|are|do|does|did|can|must|should)|is|are|does|did|do (?:i|we|you)|should (?:i|we))\b"
    r"|为什么|怎么|(?<!无论)如何|在哪|是什么|吗\W?$",
    re.IGNORECASE,
)


def sentences(message: str) -> list[str]:
    """The person's own sentences in a message. One that is too long is left out, never cut."""
    text = _without_pasted(_MACHINE_LINE.sub("-", _CODE.sub(_FENCED, message.replace("\r\n", "\n"))))
    text = text.replace(_FENCED, "")
    if len(text) > 2 * READ_CHARACTERS:
        found = _split(text[:READ_CHARACTERS])[:-1] + _split(text[-READ_CHARACTERS:])[1:]
    else:
        found = _split(text)
    return [part for part in found if 2 < len(part) <= MAX_SENTENCE_CHARACTERS]


def is_question(sentence: str) -> bool:
    return _ASKS.search(sentence) is not None


def unquoted(text: str) -> str:
    """The text at the same length, with what stands in quotation marks blanked out."""
    # Its last character stays, as a full stop there may end the sentence.
    return _QUOTED.sub(lambda quoted: quoted[0][-2:].rjust(len(quoted[0]), "_"), text)


def _split(text: str) -> list[str]:
    ends = [0, *(found.end() for found in _BREAK.finditer(unquoted(text))), len(text)]
    return [text[start:end].strip() for start, end in pairwise(ends)]


def _without_pasted(message: str) -> str:
    """The message without what follows words such as "here is the email:", but for a closing paragraph or question."""
    for found in _INTRODUCES.finditer(message, 0, READ_CHARACTERS):
        before = message[: found.end()]
        if _OWN_LIST.search(_BREAK.split(before)[-1]):
            continue
        pasted = message[found.end() :]
        if pasted.lstrip().startswith(_FENCED):
            continue
        _, is_closed, closing = pasted.strip().rpartition("\n\n")
        asked = [
            part for part in _split(pasted[-MAX_SENTENCE_CHARACTERS:])[-1:] if part.endswith(("?", "？"))
        ]
        return "\n".join([before, *([closing] if is_closed else asked)])
    return message
