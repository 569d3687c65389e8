"""Checking that what an answer quotes from its evidence is really there."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from markdown_it.token import Token

from quoth.answering.markdown import PARSER, clean
from quoth.answering.markers import MARKER
from quoth.evidence import Evidence

# Shorter quoted text is usually a name or a figure of speech.
SHORTEST_QUOTATION_BYTES = 12

_QUOTED = re.compile(r'"([^"]*)"|“([^“”]*)”|「([^「」]*)」|«([^«»]*)»')
_OMISSION = re.compile(r"(?:#|//|/\*)?\s*\[?(?:\.\.\.|…)\]?\s*(?:\*/)?")
_COMMENT_LEAD = re.compile(r"^\s*(?:#+:?|//+!?|\*|--|>)", re.MULTILINE)
# What retyping a quotation changes without changing what it says.
_INCIDENTAL = re.compile(r"""[\s`*_"'“”‘’\\]""")
_LINE_NUMBER = re.compile(r"^\d+: ?", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class _Block:
    # Code and block quotes are quotations as a whole.
    is_quotation: bool
    text: str
    markers: list[str]


def has_false_quotation(text: str, evidence: Mapping[str, Evidence]) -> bool:
    blocks = list(_blocks(PARSER.parse(text)))
    haystacks: dict[str, tuple[str, ...]] = {}
    for number, block in enumerate(blocks):
        # A quoted block belongs to the markers beside it.
        neighbours = (
            blocks[max(0, number - 1) : number + 2] if block.is_quotation and not block.markers else [block]
        )
        cited = {marker for near in neighbours for marker in near.markers if marker in evidence}
        for marker in cited - haystacks.keys():
            source = clean(f"{evidence[marker].table_header or ''}\n{evidence[marker].text}")
            haystacks[marker] = _essence(source), _essence(_COMMENT_LEAD.sub("", source))
        sources = [haystack for marker in cited for haystack in haystacks[marker]]
        if sources and not all(_is_in(quotation, sources) for quotation in _quotations(block)):
            return True
    return False


def _blocks(tokens: Sequence[Token]) -> Iterator[_Block]:
    depth = 0
    for token in tokens:
        if token.type in ("blockquote_open", "blockquote_close"):
            depth += token.nesting
        elif token.type in ("fence", "code_block") and token.info.strip().lower() != "mermaid":
            yield _Block(True, token.content, [])
        elif token.type == "inline":
            words, markers = [], []
            for child in token.children or ():
                if child.type == "text":
                    markers += MARKER.findall(child.content)
                    words.append(MARKER.sub("", child.content))
                else:
                    # Quotation marks inside code do not open a quotation.
                    words.append(child.content.replace('"', "'") or " ")
            yield _Block(depth > 0, "".join(words), markers)


def _quotations(block: _Block) -> Iterator[str]:
    if block.is_quotation:
        yield block.text
        return
    for match in _QUOTED.finditer(block.text):
        quotation = next(filter(None, match.groups()), "")
        if len(quotation.encode()) >= SHORTEST_QUOTATION_BYTES:
            yield quotation


def _is_in(quotation: str, sources: Sequence[str]) -> bool:
    def holds(text: str) -> bool:
        parts = (_essence(part).strip(".,;:。，") for part in _OMISSION.split(" ".join(text.split())))
        return all(any(part in source for source in sources) for part in parts)

    return holds(quotation) or holds(_LINE_NUMBER.sub("", quotation))


def _essence(text: str) -> str:
    return _INCIDENTAL.sub("", text).casefold()
