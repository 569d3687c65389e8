"""Checking that what an answer quotes from its evidence is really there.

Text is compared word by word, so wrapping, case, emphasis and comment signs make no difference. Code is
compared line by line with its operators, so leaving lines out is no fault, but changing one is.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from markdown_it.token import Token

from quoth.answers.answering.markdown import PARSER, clean
from quoth.answers.answering.markers import MARKER, cited_ids
from quoth.base.evidence import Evidence
from quoth.lib.index.words import is_unspaced, words

# Shorter quoted text is usually a name or a figure of speech.
SHORTEST_QUOTATION_BYTES = 12
MAX_QUOTED_BLOCKS = 100

_QUOTED = re.compile(r'(?<![A-Za-z0-9])"(?!\s)([^"]*)"|“([^“”]*)”|「([^「」]*)」|«([^«»]*)»')
# An omission, or a word that the quoter put in.
_GAP = re.compile(r"\.\.\.|…|(?<!\S)\[[A-Za-z ]{1,30}\]")
_CODE_GAP = re.compile(r"\.\.\.|…")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|/\*|--)\s.*")
_LINE_NUMBER = re.compile(r"^\s*\d+(?::| \|) ?", re.MULTILINE)
_LINK_DESTINATION = re.compile(r"\]\([^()\s]*\)|:\w+:(?=`)")
_WORD = re.compile(r"\d+(?:\.\d+)+|[A-Za-z0-9]+|[^\W_]")
_WORD_OR_OPERATOR = re.compile(rf"{_WORD.pattern}|[-+*/%<>=!&|^~]+")
_OWN_EXAMPLE = re.compile(
    r"\b(?:for (?:example|instance)|e\.g\.|you (?:can|could|might|would)\b)|例如|比如|可以这样", re.IGNORECASE
)
_CALLOUT = re.compile(r"\W*(?:note|tip|warning|caution|important|注意|提示)\s*[:：\]]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Block:
    kind: Literal["paragraph", "quote", "code"]
    text: str
    markers: list[str]


class _CitedText:
    """One piece of evidence, in the forms that quotations are looked for in."""

    def __init__(self, evidence: Evidence) -> None:
        about = (evidence.source, evidence.path, evidence.locator, evidence.table_header)
        self._text = clean("\n".join([*(str(part) for part in about if part), evidence.text]))

    @cached_property
    def prose(self) -> str:
        """As it is written, and as it is displayed."""
        return _normalised(self._text, _WORD) + _normalised(_LINK_DESTINATION.sub(" ", self._text), _WORD)

    @cached_property
    def code(self) -> str:
        return _normalised(self._text, _WORD_OR_OPERATOR)

    @cached_property
    def has_unspaced_script(self) -> bool:
        return _has_unspaced_script(self._text)


def has_false_quotation(text: str, evidence: Mapping[str, Evidence]) -> bool:
    """Whether the answer quotes words or code that are not in the evidence that it cites for them."""
    blocks = list(_blocks(PARSER.parse(text)))
    sources = {evidence_id: _CitedText(item) for evidence_id, item in evidence.items()}
    for number, block in enumerate(blocks):
        cited = [sources[marker] for marker in set(_attribution(blocks, number)) if marker in sources]
        holds = _holds_code if block.kind == "code" else _holds_prose
        if cited and not holds(cited, block):
            return True
    return False


def _attribution(blocks: Sequence[_Block], number: int) -> list[str]:
    """The markers that a block is cited with. Code or a quote takes those beside it, unless it is offered as an example."""
    block = blocks[number]
    if block.kind == "paragraph" or block.markers:
        return block.markers
    nothing = _Block("paragraph", "", [])
    before = blocks[number - 1] if number else nothing
    # A quotation of several blocks is cited at its end.
    following = blocks[number + 1 : number + MAX_QUOTED_BLOCKS]
    after = next((each for each in following if each.markers or each.kind == "paragraph"), nothing)
    is_signed = bool(after.markers) and not _WORD.search(after.text)
    return [] if _OWN_EXAMPLE.search(before.text) and not is_signed else before.markers + after.markers


def _blocks(tokens: Sequence[Token]) -> Iterator[_Block]:
    depth = 0
    for token in tokens:
        if token.type in ("blockquote_open", "blockquote_close"):
            depth += token.nesting
        elif token.type in ("fence", "code_block") and token.info.strip().lower() != "mermaid":
            yield _Block("code", token.content, [])
        elif token.type == "inline":
            parts, markers = [], []
            for child in token.children or ():
                if child.type == "text":
                    markers += cited_ids(child.content)
                    parts.append(MARKER.sub("", child.content))
                else:
                    # Quotation marks inside code do not open a quotation.
                    parts.append(child.content.replace('"', "'") or " ")
            text = "".join(parts)
            yield _Block("quote" if depth and not _CALLOUT.match(text) else "paragraph", text, markers)


def _holds_prose(sources: Sequence[_CitedText], block: _Block) -> bool:
    quoted = ("".join(groups) for groups in _QUOTED.findall(block.text))
    quotations = {text for text in quoted if len(text.encode()) >= SHORTEST_QUOTATION_BYTES}
    if block.kind == "quote" and not (quotations and _QUOTED.match(block.text)):
        quotations = {block.text}
    if not any(source.has_unspaced_script for source in sources):
        # These are translations, which words cannot check.
        quotations = {text for text in quotations if not _has_unspaced_script(text)}
    parts = {_normalised(part, _WORD) for text in quotations for part in _GAP.split(text)}
    return all(any(part in source.prose for source in sources) for part in parts)


def _holds_code(sources: Sequence[_CitedText], block: _Block) -> bool:
    def holds(line: str) -> bool:
        parts = (_normalised(part, _WORD_OR_OPERATOR) for part in _CODE_GAP.split(line))
        return all(any(part in source.code for source in sources) for part in parts)

    lines = set(block.text.split("\n"))
    # Models annotate the code that they show. A block of only comments is quoting those.
    has_code = any(_WORD.search(_COMMENT.sub("", line)) for line in lines)
    for line in lines:
        bare = _LINE_NUMBER.sub("", line.strip())
        if has_code:
            bare = _COMMENT.sub("", bare)
        if not (holds(line) or holds(bare)):
            return False
    return True


def _normalised(text: str, unit: re.Pattern[str]) -> str:
    """Only the text's units, in lower case. Each has a space on both sides, so that "25" is not found in "250"."""
    return " ".join(["", *unit.findall(text.casefold()), ""])


def _has_unspaced_script(text: str) -> bool:
    return not text.isascii() and any(map(is_unspaced, words(text)))
