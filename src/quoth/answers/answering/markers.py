"""Evidence markers: finding [E1] outside code, and linking the verified ones."""

import re
from collections.abc import Callable, Sequence

from quoth.answers.answering.destinations import MARKER, SCHEME, without_destinations
from quoth.answers.answering.markdown import clean, is_escaped, kinds_at, open_fence

__all__ = [
    "CITATION_LINK",
    "MARKER",
    "SCHEME",
    "has_content",
    "join_claims",
    "link_markers",
    "without_citation_routes",
    "without_markers",
]

CITATION_LINK = re.compile(rf"\[(\d+)\]\({SCHEME}//(\w+)\)")

_ANY_ROUTE = re.compile(rf"{SCHEME}[\w/-]*", re.IGNORECASE)
_CITING = re.compile(rf"{MARKER.pattern}(?:\([^()]*+\))?")
_CITED_FENCE = re.compile(rf"^( *+(?:`{{3,}}+|~{{3,}}+))((?: *+{MARKER.pattern})++\.?)$", re.MULTILINE)


def has_content(claim: str) -> bool:
    """False for a claim of only markers, their destinations, punctuation and space."""
    return any(character.isalnum() or character == "`" for character in _CITING.sub("", clean(claim)))


def without_citation_routes(text: str) -> str:
    """The text with each linked citation as a plain [1]. A stray route becomes #: removing it could form another."""
    return _ANY_ROUTE.sub("#", CITATION_LINK.sub(r"[\1]", text))


def join_claims(claims: Sequence[str]) -> str:
    """One Markdown text, free of any destination that the model wrote."""
    return without_destinations("\n\n".join(_closed(clean(claim).strip("\n").rstrip()) for claim in claims))


def link_markers(text: str, link: Callable[[str], str | None]) -> str:
    """Replace each marker with `link(evidence id)`. None leaves the marker inert, and "" removes it."""
    markers = [match for match in MARKER.finditer(text) if not is_escaped(text, match.start())]
    pieces: list[str] = []
    last, previous = 0, None
    for marker, kind in zip(markers, kinds_at(text, [match.end() - 1 for match in markers]), strict=True):
        if kind != "text":
            continue
        before, linked = text[last : marker.start()], link(marker[1])
        last = marker.end()
        is_repeated = linked is not None and linked == previous and not before.strip(" \t")
        if is_repeated:
            continue
        if linked == "":
            before = before.rstrip(" ")
        if linked and before.endswith("!") and not is_escaped(before, len(before) - 1):
            # An exclamation mark before a link would make it an image.
            before = f"{before[:-1]}\\!"
        pieces += [before, marker[0] if linked is None else linked]
        previous = linked
    return "".join(pieces) + text[last:]


def without_markers(text: str) -> str:
    return link_markers(text, lambda evidence_id: "")


def _closed(claim: str) -> str:
    """The claim with its code block ended. Models often put a marker on the closing fence, which then closes nothing."""
    fence = open_fence(claim)
    if fence is None:
        return claim
    mended = _CITED_FENCE.sub(r"\1\n\2", claim)
    return f"{claim}\n{fence}" if open_fence(mended) else mended
