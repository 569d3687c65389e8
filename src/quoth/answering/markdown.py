"""Finding out, by parsing, what a stretch of Markdown source is part of."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

# As answers are shown: raw HTML is text.
PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])

# Private-use characters, which `clean` removes from the text first.
_PROBE = re.compile("\U000f0000(\\d+)\U000f0001")
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\U000f0000\U000f0001]|&#(?:[xX]0*[fF]000[01]|0*98304[01]);")


def clean(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    while _UNSAFE.search(text):
        text = _UNSAFE.sub("", text)
    return text


def walk(text: str) -> Iterator[Token]:
    for block in PARSER.parse(text):
        yield block
        yield from block.children or ()


def kinds_at(text: str, positions: Sequence[int]) -> list[str | None]:
    """For each ascending position: "text", "code", or None for a link's destination, a title and the like.

    The parser reports no offsets within a line, so a numbered probe is put at each position and looked for.
    """
    pieces, last = [], 0
    for number, position in enumerate(positions):
        pieces.append(f"{text[last:position]}\U000f0000{number}\U000f0001")
        last = position
    kinds: list[str | None] = [None] * len(positions)
    in_autolink = False
    for token in walk("".join(pieces) + text[last:]):
        if token.type in ("link_open", "link_close"):
            in_autolink = token.type == "link_open" and token.info == "auto"
        elif token.type in ("text", "code_inline", "fence", "code_block") and not in_autolink:
            for number in _PROBE.findall(token.content):
                kinds[int(number)] = "text" if token.type == "text" else "code"
    return kinds


def close_fence(text: str) -> str:
    """A code fence left open would swallow whatever follows."""
    last = PARSER.parse(f"{text}\n\nend")[-1]
    return f"{text}\n{last.markup}" if last.type == "fence" else text


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}{language}\n{text}\n{fence}"
