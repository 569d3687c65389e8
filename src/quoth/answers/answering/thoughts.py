"""Cutting a passage into whole thoughts: a paragraph with its list or example, a row, or a block of code."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

# A longer paragraph or block of code is cut between its sentences or lines.
MAX_BLOCK_CHARACTERS = 540
# What belongs together is kept together up to this length.
MAX_THOUGHT_CHARACTERS = 800
# A shorter paragraph seldom stands by itself.
SHORT = 140

_FENCE = re.compile(r"\s*(?:```|~~~)(.*)")
_RULE = re.compile(r"[\s|:=~^*`#+-]*")
_UNDERLINE = re.compile(r"([=~^`-])\1{2,}\s*")
ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s")
# Markdown's headings, and reStructuredText's entries for a name.
_HEADING = re.compile(
    r"\s*(?:#+|\.\. (?:\w+:)?(?:admonition|data|attribute|function|class|method|setting|option|envvar)::) "
)
# In reStructuredText: what opens a block of code, and lines that are only instructions to the typesetter.
_OPENS_CODE = re.compile(r"\s*(?:\.\. (?:code-block|sourcecode|code)::.*|(?!\.\. ).*::\s*)$")
_TYPESETTING = re.compile(
    r"\s*(?:\.\. (?:(?:code-block|sourcecode|code|auto\w+|\w*module)::|_.+:)|:[\w-]+:(?: |$))"
)
# A session at Python's prompt, or HTML. Either lasts to the next blank line.
_RAW = re.compile(r"\s*(?:>>> |<(?:table|div|ul|dl|details)\b)")
_DEFINITION = re.compile(
    r"^[ \t]*(?:(?:export|default|pub(?:\(\w+\))?|async|public|private|protected|static|abstract|final) )*"
    r"(?:def|class|func(?: \([^()]*\))?|fn|function|interface|struct|enum|trait|type) (\w+)",
    re.MULTILINE,
)
_COMMENT = re.compile(r"\s*(?:#|//|/\*|@)")
# Where to cut, best first: between sentences, lines, the records of JSON, clauses and words.
_CUTS = [
    re.compile(pattern)
    for pattern in (
        r"""(?<!\b[A-Z])[.!?]["'”’)\]]*\s+(?=[^\sa-z])|[。！？][”’」）]*""",
        r"\n",
        r'\}, ?(?=[{"])',
        r"[;,] |[；，]",
        " ",
    )
]
# Code is best cut where a comment begins.
_CODE_CUTS = [re.compile(r"(?m)^(?![ \t]*(?:#|//)).*\n(?=[ \t]*(?:#|//))"), *_CUTS[1:]]

Kind = Literal["heading", "paragraph", "item", "row", "code"]


@dataclass(frozen=True, slots=True)
class Block:
    # Offsets in the passage.
    start: int
    end: int
    kind: Kind


@dataclass(frozen=True, slots=True)
class Thought:
    blocks: tuple[Block, ...]
    # The last heading or definition before it in the passage.
    title: str = ""

    @property
    def start(self) -> int:
        return self.blocks[0].start

    @property
    def end(self) -> int:
        return self.blocks[-1].end


def blocks_of(text: str, *, is_prose: bool, before: str = "") -> list[Block]:
    """The blocks of a passage, in order. None is longer than MAX_BLOCK_CHARACTERS.

    `before` is whole lines that lead up to the passage, and may open an example that it begins in.
    """
    found = _prose_blocks(text, before) if is_prose else _code_blocks(text)
    return [
        part for block in found for part in _within_limit(text, block) if text[part.start : part.end].strip()
    ]


def thoughts_of(text: str, *, is_prose: bool, before: str = "") -> list[Thought]:
    """The thoughts of a passage, in order."""
    continues = _continues_prose if is_prose else _continues_code
    found: list[Thought] = []
    title = ""
    for block in blocks_of(text, is_prose=is_prose, before=before):
        if (
            found
            and block.end - found[-1].start <= MAX_THOUGHT_CHARACTERS
            and continues(text, found[-1], block)
        ):
            found[-1] = replace(found[-1], blocks=(*found[-1].blocks, block))
        else:
            is_new = block.kind == "heading" or (not is_prose and _defined(text, block))
            found.append(Thought((block,), "" if is_new else title))
        if block.kind == "heading":
            title = heading_text(text[block.start : block.end])
        elif not is_prose:
            title = _defined(text, block) or title
    # A heading alone says nothing, unless it is all that a slide or a page has.
    return [thought for thought in found if thought.blocks[-1].kind != "heading"] or found


def heading_text(line: str) -> str:
    return _HEADING.sub("", line, 1).strip()


def name_defined(code: str) -> str:
    """The first name that this code defines, or ""."""
    definition = _DEFINITION.search(code)
    return definition[1] if definition else ""


def _defined(text: str, block: Block) -> str:
    return name_defined(text[block.start : block.end])


def _continues_prose(text: str, thought: Thought, block: Block) -> bool:
    last = thought.blocks[-1]
    if "row" in (last.kind, block.kind):
        return False
    if "heading" in (last.kind, block.kind):
        return last.kind == "heading"
    return (
        block.kind in ("item", "code")
        or text[last.end - 1] in ":："
        or _depth(text, block.start) > _depth(text, thought.start)
        or thought.end - thought.start < SHORT
    )


def _continues_code(text: str, thought: Thought, block: Block) -> bool:
    depth = _depth(text, thought.start)
    if text.count("\n", thought.end, block.start) < 2:
        # The rest of one block, such as the statement under a long comment.
        return True
    if _defined(text, block):
        return False
    if _depth(text, block.start) > depth:
        return True
    # Inside a function, a blank line parts steps and not subjects.
    return depth > 0 and thought.end - thought.start < SHORT and not _COMMENT.match(text, block.start)


def _depth(text: str, offset: int) -> int:
    """How far the line at this offset is indented."""
    line = text[text.rfind("\n", 0, offset) + 1 : offset + 80]
    return len(line) - len(line.lstrip(" \t"))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    offset = 0
    for line in text.split("\n"):
        yield offset, line.rstrip()
        offset += len(line) + 1


def _code_blocks(text: str) -> Iterator[Block]:
    """Runs of lines between blank ones."""
    for run in re.finditer(r"^[^\S\n]*+\S.*(?:\n[^\S\n]*+\S.*)*+", text, re.MULTILINE):
        yield Block(run.start(), run.start() + len(run[0].rstrip()), "code")


def _prose_blocks(text: str, before: str) -> list[Block]:
    found: list[Block] = []
    is_open = False
    for position, line, kind in _kinds_of_lines(before + text):
        if (offset := position - len(before)) < 0 or kind is None:
            is_open = False
        elif is_open and (kind == "paragraph" if found[-1].kind != "code" else kind == "code"):
            found[-1] = replace(found[-1], end=offset + len(line))
        elif line:
            found.append(Block(offset, offset + len(line), kind))
            is_open = kind not in ("heading", "row")
    return [replace(block, end=block.start + len(text[block.start : block.end].rstrip())) for block in found]


def _kinds_of_lines(text: str) -> Iterator[tuple[int, str, Kind | None]]:
    """Each line with its offset and what it is part of. None is for blank lines and bare markup."""
    fences = [fence[1] for line in text.split("\n") if (fence := _FENCE.match(line)) and "`" not in fence[1]]
    # A passage can begin inside a fenced block. Only a fence that names its language surely opens one.
    opening = next((number for number, language in enumerate(fences) if language.strip()), len(fences))
    is_fenced = opening % 2 == 1 and "```" in text
    # While a reStructuredText example lasts: how far the line that opened it is indented.
    example: int | None = None
    above, is_raw = "", False
    for (offset, line), (_, below) in pairwise([*_lines(text), (len(text), "")]):
        depth = len(line) - len(line.lstrip())
        if line and example is not None and depth <= example:
            example = None
        kind: Kind | None
        is_raw = bool(line) and (is_raw or (not above and _RAW.match(line) is not None))
        is_underline = not is_fenced and bool(above) and _UNDERLINE.fullmatch(line) and len(line) > 3
        if (fence := _FENCE.match(line)) and "`" not in fence[1].lstrip("`") and not is_underline:
            is_fenced, kind = not is_fenced, None
        elif is_fenced:
            kind = "code"
        elif _TYPESETTING.match(line) and (example is None or above):
            kind = None
        elif example is not None or is_raw:
            kind = "code"
        elif _RULE.fullmatch(line):
            kind = None
        elif _HEADING.match(line) or (
            _RULE.fullmatch(above) and _UNDERLINE.fullmatch(below) and len(below) > 3
        ):
            kind = "heading"
        elif line.lstrip().startswith("|"):
            # A header is shown with each of its rows.
            kind = None if "-" in below and "|" in below and _RULE.fullmatch(below) else "row"
        else:
            kind = "item" if ITEM.match(line) else "paragraph"
        if example is None and not is_fenced and _OPENS_CODE.match(line):
            example = depth
        yield offset, line, kind
        above = line


def _within_limit(text: str, block: Block) -> Iterator[Block]:
    """The block, in even parts if it is too long."""
    start = block.start
    while block.end - start > MAX_BLOCK_CHARACTERS:
        aim = start + (block.end - start) // math.ceil((block.end - start) / MAX_BLOCK_CHARACTERS)
        earliest, latest = start + MAX_BLOCK_CHARACTERS // 5, start + MAX_BLOCK_CHARACTERS
        places = (
            [found.end() for found in pattern.finditer(text, earliest, latest)]
            for pattern in (_CODE_CUTS if block.kind == "code" else _CUTS)
        )
        cut = min(next(filter(None, places), [aim]), key=lambda place: abs(place - aim))
        yield replace(block, start=start, end=start + len(text[start:cut].rstrip()))
        start = cut
    yield replace(block, start=start)
