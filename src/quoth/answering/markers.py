"""Evidence markers: finding [E1] outside code, and linking the verified ones."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from markdown_it.helpers import parseLinkDestination, parseLinkTitle

from quoth.answering.markdown import PARSER, clean, close_fence, kinds_at, walk

SCHEME = "quoth-citation:"
MARKER = re.compile(r"\[(E[1-9][0-9]*)\]")
CITATION_LINK = re.compile(rf"\[(\d+)\]\({SCHEME}//(\w+)\)")

_SCHEME_TEXT = re.compile(rf"{SCHEME}[\w/-]*", re.IGNORECASE)
_SPACE = re.compile(r"[ \t\n]*")
# Each pass removes something; honest text needs one.
MAX_PASSES = 8
MAX_DESTINATION_CHARACTERS = 2048


def has_content(claim: str) -> bool:
    """False for a claim of only markers, their destinations, punctuation and space."""
    text = clean(claim)
    return any(c.isalnum() for c in MARKER.sub("", text)) and any(
        c.isalnum() for c in MARKER.sub("", without_destinations(text))
    )


def find_markers(text: str) -> list[re.Match[str]]:
    candidates = [match for match in MARKER.finditer(text) if not _is_escaped(text, match.start())]
    kinds = kinds_at(text, [match.end() - 1 for match in candidates]) if candidates else []
    return [match for match, kind in zip(candidates, kinds, strict=True) if kind == "text"]


def join_claims(claims: Sequence[str]) -> str:
    """One Markdown text, free of any citation destination that the model wrote."""
    return without_destinations(
        "\n\n".join(close_fence(clean(claim).strip("\n").rstrip()) for claim in claims)
    )


def link_markers(text: str, link: Callable[[str], str | None]) -> str:
    """Replace each marker with `link(evidence id)`. Where that is None the marker stays, and is inert."""
    pieces: list[str] = []
    last, previous = 0, None
    for marker in find_markers(text):
        before, linked = text[last : marker.start()], link(marker[1])
        last = marker.end()
        if linked is not None and linked == previous and not before.strip(" \t"):
            continue
        if linked is not None and before.endswith("!") and not _is_escaped(before, len(before) - 1):
            # An exclamation mark before a link would make it an image.
            before = f"{before[:-1]}\\!"
        pieces += [before, linked or marker[0]]
        previous = linked
    return "".join(pieces) + text[last:]


def without_destinations(text: str) -> str:
    # Removing one thing can put the pieces of another together, so go on until nothing changes.
    for _ in range(MAX_PASSES):
        before = text
        for remove in (_remove_inline_destinations, _remove_definitions, _remove_scheme):
            text = remove(text)
        if text == before and not any(
            _is_ours(token.attrs.get("href", token.attrs.get("src"))) for token in walk(text)
        ):
            return text
    # Built to resist: without brackets and angles nothing in it can be a link.
    return re.sub(r"[\[<]", "", text)


def _remove_inline_destinations(text: str) -> str:
    spans = []
    for opening in re.finditer(r"\]\(", text):
        bracket = opening.start()
        href, end = _inline_destination(text, opening.end())
        label = text.rfind("[", max(0, bracket - 100), bracket)
        if end and (_is_ours(href) or MARKER.fullmatch(text, max(label, 0), bracket + 1)):
            spans.append((bracket + 1, end))
    kinds = kinds_at(text, [start - 1 for start, _ in spans]) if spans else []
    return _cut(text, [span for span, kind in zip(spans, kinds, strict=True) if kind != "code"])


def _inline_destination(text: str, start: int) -> tuple[str, int | None]:
    """The destination that starts after "](", and the position after its ")"; None if there is none."""
    limit = min(len(text), start + MAX_DESTINATION_CHARACTERS)
    position = _after_space(text, start)
    destination = parseLinkDestination(text, position, limit) if position < limit else None
    if destination is not None and destination.ok:
        position = _after_space(text, destination.pos)
        if position > destination.pos and (title := parseLinkTitle(text, position, limit)).ok:
            position = _after_space(text, title.pos)
    return destination.str if destination else "", position + 1 if text.startswith(")", position) else None


def _remove_definitions(text: str) -> str:
    found: dict[str, Any] = {}
    PARSER.parse(text, found)
    definitions = [{"label": label, **rest} for label, rest in found.get("references", {}).items()]
    lines = text.split("\n")
    for definition in (*definitions, *found.get("duplicate_refs", ())):
        if MARKER.fullmatch(f"[{definition['label']}]") or _is_ours(definition["href"]):
            first, end = definition["map"]
            lines[first:end] = [""] * (end - first)
    return "\n".join(lines).rstrip("\n")


def _remove_scheme(text: str) -> str:
    matches = list(_SCHEME_TEXT.finditer(text))
    kinds = kinds_at(text, [match.start() + 1 for match in matches]) if matches else []
    return _cut(text, [match.span() for match, kind in zip(matches, kinds, strict=True) if kind != "code"])


def _cut(text: str, spans: Sequence[tuple[int, int]]) -> str:
    pieces, last = [], 0
    for start, end in spans:
        if start >= last:
            pieces.append(text[last:start])
            last = end
    return "".join(pieces) + text[last:]


def _is_ours(href: object) -> bool:
    return isinstance(href, str) and href.strip().lower().startswith(SCHEME)


def _is_escaped(text: str, position: int) -> bool:
    start = position
    while start > 0 and text[start - 1] == "\\":
        start -= 1
    return (position - start) % 2 == 1


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
