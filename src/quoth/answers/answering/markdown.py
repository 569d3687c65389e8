"""Finding out, by parsing, what a stretch of Markdown source is part of."""

import re
from collections.abc import Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.token import Token

from quoth.answers.answering.parse_limit import obey_limit


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        # Another renderer may accept a destination that this one would pass over as text.
        return True


# As answers are shown: raw HTML is text.
PARSER = _Parser("commonmark", {"html": False}).enable(["table", "strikethrough"])
obey_limit(PARSER)

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
# Private-use characters, which `clean` takes out of the text first, however they are spelt.
_PROBE = re.compile("\U000f0000(\\d+)\U000f0001")
_PROBE_CHARACTER = re.compile("[\U000f0000\U000f0001]|&#(?:[xX]0{0,3}[fF]000[01]|0{0,2}98304[01]);")


def clean(text: str) -> str:
    """The text with plain line ends, and without control characters or those that probes are made of."""
    text = _CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    return _PROBE_CHARACTER.sub("\ufffd", text)


def walk(text: str) -> Iterator[Token]:
    for block in PARSER.parse(text):
        yield block
        yield from block.children or ()


def kinds_at(text: str, positions: Sequence[int]) -> list[str | None]:
    """For each ascending position: "text", "code", or None for a link's destination, a title and the like.

    The parser reports no offsets within a line, so a numbered probe is put at each position and looked for.
    """
    if not positions:
        return []
    pieces, last = [], 0
    for number, position in enumerate(positions):
        pieces.append(f"{text[last:position]}\U000f0000{number}\U000f0001")
        last = position
    kinds: dict[str, str] = {}
    for token in walk("".join(pieces) + text[last:]):
        if token.type in ("text", "code_inline", "fence", "code_block"):
            for found in _PROBE.findall(token.content):
                kinds[found] = "text" if token.type == "text" else "code"
    return [kinds.get(str(number)) for number in range(len(positions))]


def open_fence(text: str) -> str | None:
    """The fence of a code block that the text leaves open, and that would swallow whatever follows."""
    if "```" not in text and "~~~" not in text:
        return None
    last = PARSER.parse(f"{text}\n\nend")[-1]
    return last.markup if last.type == "fence" else None


def is_next_item(before: str, block: str) -> bool:
    """Whether the block opens an item of an outermost list, both alone and after these whole lines."""

    def opens_item(text: str, line: int) -> bool:
        items = (token for token in PARSER.parse(text) if token.type == "list_item_open" and token.level == 1)
        return any(item.map is not None and item.map[0] == line for item in items)

    return opens_item(block, 0) and opens_item(before + block, before.count("\n"))


def is_escaped(text: str, position: int) -> bool:
    start = position
    while start > 0 and text[start - 1] == "\\":
        start -= 1
    return (position - start) % 2 == 1


def literal(text: str) -> str:
    """The text on one line, with everything escaped that Markdown would act on."""
    return re.sub(
        r"[\\`*\[\]<&~|]|(?<![^\W_])_|_(?![^\W_])|^[-+#>]", r"\\\g<0>", " ".join(clean(text).split())
    )


def code_span(text: str) -> str:
    """The text on one line, as inline code."""
    text = " ".join(clean(text).split())
    ticks = "`" * (1 + max((len(run) for run in re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
