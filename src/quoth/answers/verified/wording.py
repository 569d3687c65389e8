"""A verified answer's text in its two forms: with plain markers such as [1] to edit, and with links to store."""

import re
from collections.abc import Collection, Mapping, Sequence

from quoth.answers.answering.markdown import is_escaped, kinds_at
from quoth.answers.answering.markers import (
    CITATION_LINK,
    SCHEME,
    Marker,
    join_claims,
    link_markers,
    without_citation_routes,
)
from quoth.answers.answering.parse_limit import limited_parsing

_PLAIN_MARKER = re.compile(r"\[([1-9][0-9]{0,3})\]")


@limited_parsing()
def editable(linked: str, markers: Mapping[str, Sequence[int]]) -> str:
    """The text with each link as the plain markers that its target maps to, if any."""
    # What only looks like a marker, as in "row [1]", must not become one when the text comes back.
    for found in reversed(_plain_markers(linked)):
        if not CITATION_LINK.match(linked, found.start()):
            linked = f"{linked[: found.start()]}\\[{found[1]}\\]{linked[found.end() :]}"
    return CITATION_LINK.sub(lambda link: "".join(f"[{n}]" for n in markers.get(link[2], ())), linked).strip()


@limited_parsing()
def markers_in(text: str) -> set[int]:
    return {int(found[1]) for found in _plain_markers(text)}


@limited_parsing()
def stored(text: str, markers: Collection[int]) -> str:
    """The text with these markers as links, no other marker and no other link. With none of them, they follow it."""
    inert = join_claims([without_citation_routes(text)])
    if markers_in(inert).isdisjoint(markers):
        inert += "\n\n" + "".join(f"[{marker}]" for marker in sorted(markers))
    links = [
        (Marker(*found.span(), ()), [f"[{found[1]}]({SCHEME}//{found[1]})"] * (int(found[1]) in markers))
        for found in _plain_markers(inert)
    ]
    return link_markers(inert, links)


def with_citation_ids(text: str, ids: Mapping[int, str]) -> str:
    """A stored text as one turn's answer, whose links name its own citations."""
    return CITATION_LINK.sub(lambda link: f"[{link[1]}]({SCHEME}//{ids[int(link[2])]})", text)


def _plain_markers(text: str) -> list[re.Match[str]]:
    found = [each for each in _PLAIN_MARKER.finditer(text) if not is_escaped(text, each.start())]
    kinds = kinds_at(text, [each.end() - 1 for each in found])
    return [each for each, kind in zip(found, kinds, strict=True) if kind == "text"]
