"""Cutting a passage into the pieces that can be quoted: sentences, table rows, or a few lines of code."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

MAX_CODE_LINES = 4
MAX_PIECE_CHARACTERS = 480
# Nobody wraps text this narrowly, so a shorter line was ended on purpose.
NARROWEST_WRAP = 40

_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]*(?=\s+["'“‘(\[`:]*[^\sa-z])|[。！？][”’」）]*""")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|Mr|Mrs|Ms|Dr|Prof|St|Jr|Sr|No|Fig|Inc|Ltd|vs|cf|ca|c|al|e\.g|i\.e)|^\s*\d+)\.$"
)
_OWN_LINE = re.compile(r"\s*(?:[-*+] |\d+[.)] |\.\. |\f)")
_RULE = re.compile(r"[\s|:=~^*`#+-]*")
# Markdown's headings, and reStructuredText's entries for a name.
_HEADING = re.compile(
    r"#+ |\.\. (?:\w+:)?(?:admonition|data|attribute|function|class|method|setting|option|envvar)::"
)
_UNDERLINE = re.compile(r"([=~^`-])\1{2,}\s*")
_MARKUP = re.compile(r"```|~~~|\.\. (?:auto\w+::|code-block::|sourcecode::|_\S+:$)")
# A passage can begin inside a fenced block, so only a fence that names its language surely opens one.
_CODE_BLOCK = re.compile(
    r"^ *+(?:```|~~~)\w.*\n((?:(?! *+(?:```|~~~)).*\n?)++)"
    r"|^( *+)(?:\.\. (?:code-block|sourcecode)::.*|(?!\.\. ).*::\r?)\n((?:\r?\n|\2 .*\n?)++)",
    re.MULTILINE,
)
_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|pub(?:\(\w+\))?|async|public|private|protected|static|abstract|final) )*"
    r"(?:def|class|func(?: \([^()]*\))?|fn|function|interface|struct|enum|trait|type) (\w+)(?=\S| [{(<=esi]|\s*$)\b"
)
_COMMENT = re.compile(r"\s*(?:#:?|//+|/?\*|@)")
_LOG_LINE = re.compile(r"\[?\d{2,4}[-/:]\d\d[-/:]\d\d")

Kind = Literal["sentence", "heading", "row", "code", "definition"]


@dataclass(frozen=True, slots=True)
class Piece:
    # Offsets in the passage.
    start: int
    end: int
    kind: Kind
    # What a definition or a heading names.
    name: str = ""


def pieces(text: str, *, is_prose: bool) -> list[Piece]:
    """The pieces of a passage, in order. None is longer than MAX_PIECE_CHARACTERS."""
    found = _document(text) if is_prose else _code(text, 0, len(text))
    return [part for piece in found for part in _within_limit(text, piece)]


def _lines(text: str, start: int, end: int) -> Iterator[tuple[int, str]]:
    """Each line with its offset, and then an empty one, which ends whatever is open."""
    for line in text[start:end].split("\n"):
        yield start, line
        start += len(line) + 1
    yield end, ""


def _code(text: str, start: int, stop: int) -> Iterator[Piece]:
    """Runs of a few lines. A definition starts a run, with the comment just above it."""
    run: list[str] = []
    first, end, name = 0, 0, ""
    for offset, line in _lines(text, start, stop):
        is_blank = _RULE.fullmatch(line.strip("/ \t")) is not None
        definition = _DEFINITION.match(line)
        if run:
            if definition:
                ends = not all(map(_COMMENT.match, run))
            else:
                # A sentence in a comment or a docstring is not cut for its number of lines.
                runs_on = text[end - 1].isalpha() and _COMMENT.sub("", line, 1).lstrip()[:1].islower()
                ends = (len(run) >= MAX_CODE_LINES and not runs_on) or bool(name and text[end - 1] in ":{")
            if ends or is_blank or offset + len(line) - first > MAX_PIECE_CHARACTERS:
                yield Piece(first, end, "definition" if name else "code", name)
                run, name = [], ""
        if not is_blank:
            if not run:
                first = offset
            if definition:
                name = definition[1]
            end = offset + len(line.rstrip())
            run.append(line)


def _document(text: str) -> Iterator[Piece]:
    """The pieces of prose that may hold code blocks."""
    last = 0
    for block in _CODE_BLOCK.finditer(text):
        # In either form of block, the last group that matched holds the code.
        start, end = block.span(block.lastindex or 0)
        yield from _prose(text, last, start)
        yield from _code(text, start, end)
        last = block.end()
    yield from _prose(text, last, len(text))


def _prose(text: str, start: int, stop: int) -> Iterator[Piece]:
    """Each paragraph's sentences, and the headings, rows and log lines that stand alone."""
    paragraph: int | None = None
    end = 0
    for (offset, line), (_, below) in pairwise([*_lines(text, start, stop), (stop, "")]):
        bare = line.strip()
        is_blank = _RULE.fullmatch(line) is not None or _MARKUP.match(bare) is not None
        kind = None if is_blank else _kind_alone(line, below, starts_paragraph=paragraph is None)
        if paragraph is not None and (is_blank or kind or _OWN_LINE.match(line)):
            yield from _sentences(text, paragraph, end)
            paragraph = None
        if is_blank:
            continue
        first = offset + len(line) - len(line.lstrip())
        end = first + len(bare)
        if kind is not None:
            named = bare.partition("(")[0].split() if kind == "heading" else []
            yield Piece(first, end, kind, named[-1].strip("`") if named else "")
        elif paragraph is None:
            paragraph = first


def _kind_alone(line: str, below: str, *, starts_paragraph: bool) -> Kind | None:
    """What a line is, if it is no part of a paragraph."""
    bare = line.strip()
    if _HEADING.match(bare) or (starts_paragraph and _UNDERLINE.fullmatch(below)):
        return "heading"
    if bare.startswith("|"):
        return "row"
    is_short = len(line) < NARROWEST_WRAP and line.isascii() and bare[-1].isalnum()
    return (
        "code" if _LOG_LINE.match(line) or (starts_paragraph and is_short and below[:1].isupper()) else None
    )


def _sentences(text: str, start: int, end: int) -> Iterator[Piece]:
    for stop in _SENTENCE_END.finditer(text, start, end):
        if not _ABBREVIATION.search(text[max(start, stop.end() - 8) : stop.end()]):
            yield Piece(start, stop.end(), "sentence")
            start = stop.end()
            while start < end and text[start].isspace():
                start += 1
    if start < end:
        yield Piece(start, end, "sentence")


def _within_limit(text: str, piece: Piece) -> Iterator[Piece]:
    """The piece, cut into several if it is too long."""
    start = piece.start
    while piece.end - start > MAX_PIECE_CHARACTERS:
        # In even parts, at the end of a line or a clause where there is one.
        parts = math.ceil((piece.end - start) / (MAX_PIECE_CHARACTERS * 3 // 4))
        aim = start + (piece.end - start) // parts
        low, high = aim - MAX_PIECE_CHARACTERS // 5, aim + MAX_PIECE_CHARACTERS // 5
        cuts = (text.rfind(mark, low, high) for mark in ("\n", "; ", "；", ", ", "，", " "))
        cut = next((position + 1 for position in cuts if position > start), aim)
        yield replace(piece, start=start, end=cut)
        start = cut
    yield replace(piece, start=start)
