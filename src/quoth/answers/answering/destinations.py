"""Taking every link and image out of Markdown that a model wrote.

A source can steer a model, and an image's address or a link would carry what it has read to a stranger.
Labels stay, as do addresses written out as plain text, and code is left alone.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from quoth.answers.answering.markdown import PARSER, clean, fenced, is_escaped, kinds_at

SCHEME = "quoth-citation:"
MARKER = re.compile(r"\[(E[1-9][0-9]*)\]")

# Removing one thing can put the pieces of another together. Honest text needs one pass.
MAX_PASSES = 3

# Wider than CommonMark's: anything on one line, or a destination and a title over several.
_DESTINATION = re.compile(
    r"""\]\((?:(?:[^()\n`]|\([^()\n`]*+\))*+|\s*+[^\s()`]*+\s*+(?:"[^"`()]*+"\s*+)?)\)"""
)
_LABEL = re.compile(r"(?<![\\!])!?\[([^\[\]`\n]*)\Z")
MAX_LABEL_CHARACTERS = 200
# As in handlers[name](request): code that the model did not mark as code.
_CALL = re.compile(r"\]\([\w, *=]*\)", re.ASCII)
_INDEXED = re.compile(r"\w\[", re.ASCII)
_AUTOLINK = re.compile(r"<((?:[A-Za-z][\w+.-]{1,31}:|[^\s<>@`]++@)[^\s<>`]*+)>")
# Text to our parser, but not to every program that shows an answer.
_TAG_WITH_ATTRIBUTES = re.compile(r"<[A-Za-z][A-Za-z0-9-]*+[\s/]")
_OUR_ADDRESS = re.compile(rf"{SCHEME}[\w/-]*", re.IGNORECASE | re.ASCII)


class _Edit(NamedTuple):
    start: int
    end: int
    replacement: str
    # A position that tells whether this is code, and at which a probe changes nothing.
    probe: int


def without_destinations(text: str) -> str:
    """The text with no link or image. What cannot be made so comes back as one code block."""
    for _ in range(MAX_PASSES):
        before = text
        text = clean(_edited(_without_definitions(text)))
        if text == before:
            break
    else:
        return fenced(text)
    # What still holds a link was built to. As code it can be read, and does nothing.
    return fenced(text) if has_links(text) else text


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


def _without_definitions(text: str) -> str:
    """The text without lines such as `[name]: address`."""
    if "]:" not in text:
        return text
    found: dict[str, Any] = {}
    PARSER.parse(text, found)
    lines = text.split("\n")
    for definition in (*found.get("references", {}).values(), *found.get("duplicate_refs", ())):
        first, end = definition["map"]
        lines[first:end] = [""] * (end - first)
    return "\n".join(lines).strip("\n")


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
    for match in _DESTINATION.finditer(text):
        if not is_escaped(text, match.start()):
            yield _unlinked(text, match)
    for match in _AUTOLINK.finditer(text):
        yield _Edit(*match.span(), match[1], match.end() - 1)
    for match in _TAG_WITH_ATTRIBUTES.finditer(text):
        if not is_escaped(text, match.start()):
            yield _Edit(match.start(), match.start(), "\\", match.start() + 1)
    for match in _OUR_ADDRESS.finditer(text):
        yield _Edit(*match.span(), "", match.start() + 1)


def _unlinked(text: str, destination: re.Match[str]) -> _Edit:
    """The edit that leaves a link only its label."""
    bracket, end = destination.span()
    label = _LABEL.search(text, max(0, bracket - MAX_LABEL_CHARACTERS), bracket)
    if label is None or MARKER.fullmatch(f"[{label[1]}]"):
        return _Edit(bracket + 1, end, "", bracket)
    if _CALL.fullmatch(destination[0]) and _INDEXED.match(text, max(0, label.start() - 1)):
        return _Edit(bracket + 1, bracket + 1, "\\", bracket)
    return _Edit(label.start(), end, label[1], bracket)
