"""Making every link and image inert in Markdown that a model wrote, without taking any of its words away.

A source can steer a model, and an image's address or a link would carry what it has read to a stranger.
A backslash turns the syntax into text, so `m[i](a + b)` still reads as it was written. Code is left alone.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from quoth.answers.answering.markdown import PARSER, clean, is_escaped, kinds_at
from quoth.base.code_blocks import fenced

SCHEME = "quoth-citation:"

# Escaping one thing can change what another is part of. Honest text needs one pass.
MAX_PASSES = 3

# Each ends where a backslash disarms it: before a destination, and before the colon of a definition.
_LINK = re.compile(r"\](?=\()")
_DEFINITION = re.compile(r"^[-+*>\d.) \t]*+\[(?:[^\[\]\\]|\\[\s\S])*+\](?=:)", re.MULTILINE)
# An autolink, or a tag with attributes, which is text to our parser but not to every program.
_ANGLED = re.compile(r"<(?:(?:[A-Za-z][\w+.-]{1,31}:|[^\s<>@]++@)[^\s<>]*+>|[A-Za-z][A-Za-z0-9-]*+[\s/])")
# Only Quoth writes these. One that a model has copied is no part of what it says.
_OUR_ADDRESS = re.compile(rf"\({SCHEME}[\w/-]*\)|{SCHEME}[\w/-]*", re.IGNORECASE | re.ASCII)


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: str
    # A position that tells whether this is code, and at which a probe changes nothing.
    probe: int


def with_inert_links(text: str) -> str:
    """The text with no link, image or link definition. What cannot be made so comes back as one code block."""
    edited = text
    for _ in range(MAX_PASSES):
        before, edited = edited, clean(_edited(edited))
        if edited == before:
            # What still holds a link was built to. As code it can be read, and does nothing.
            return fenced(text) if has_links(edited) else edited
    return fenced(text)


def has_links(text: str, allowed: frozenset[str] = frozenset()) -> bool:
    """Whether the text holds, or may hide, an image, a link definition or a link that is not allowed."""
    if not re.search(r"\][(:]|<", text):
        return False
    found: dict[str, Any] = {}
    for block in PARSER.parse(text, found):
        # The parser does not look into blocks nested deeper than this.
        if block.level >= PARSER.options["maxNesting"] - 1:
            return True
        for token in block.children or ():
            if token.type == "image" or (token.type == "link_open" and token.attrs["href"] not in allowed):
                return True
    return bool(found.get("references"))


def _edited(text: str) -> str:
    """The text with every edit made that lies outside code and overlaps no earlier one."""
    edits = sorted(_edits(text), key=lambda edit: edit.probe)
    kinds = kinds_at(text, [edit.probe for edit in edits])
    pieces, last = [], 0
    for edit in sorted(edit for edit, kind in zip(edits, kinds, strict=True) if kind != "code"):
        if edit.start >= last:
            pieces += [text[last : edit.start], edit.replacement]
            last = edit.end
    return "".join(pieces) + text[last:]


def _edits(text: str) -> Iterator[_Edit]:
    for match in (*_LINK.finditer(text), *_DEFINITION.finditer(text)):
        bracket = match.end() - 1
        if not is_escaped(text, bracket) and not _OUR_ADDRESS.match(text, match.end()):
            yield _Edit(match.end(), match.end(), "\\", bracket)
    for match in _ANGLED.finditer(text):
        if not is_escaped(text, match.start()):
            yield _Edit(match.start(), match.start(), "\\", match.start() + 1)
    for match in _OUR_ADDRESS.finditer(text):
        yield _Edit(*match.span(), "", match.start() + 1)
