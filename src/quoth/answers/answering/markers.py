"""Evidence markers: finding [E1] and [E1:149-162] outside code, and linking the verified ones."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from quoth.answers.answering.bare_addresses import with_addresses_as_code
from quoth.answers.answering.destinations import SCHEME, with_inert_links
from quoth.answers.answering.markdown import clean, is_escaped, kinds_at, open_fence, walk
from quoth.answers.answering.parse_limit import limited_parsing

__all__ = [
    "CITATION_LINK",
    "MARKER",
    "SCHEME",
    "Marker",
    "Reference",
    "as_plain_markdown",
    "cited_ids",
    "find_markers",
    "has_content",
    "join_claims",
    "link_markers",
    "without_citation_routes",
    "without_markers",
]

_ID = r"E[1-9][0-9]{0,8}"
_DASH = " ?[-\u2010-\u2015\u2212~] ?"
_LINES = rf"L?[0-9]{{1,9}}(?:{_DASH}L?[0-9]{{1,9}})?"
_AND = " ?[,;，；、] ?"
_ONE_ID = rf"{_ID}(?:[:：] ?{_LINES}(?:{_AND}{_LINES})*+)?"
MARKER = re.compile(rf"\[{_ONE_ID}(?:{_AND}{_ONE_ID})*+\]")
CITATION_LINK = re.compile(rf"\[(\d+)\]\({SCHEME}//(\w+)\)")

_ANY_ROUTE = re.compile(rf"{SCHEME}[\w/-]*", re.IGNORECASE)
_CITED_FENCE = re.compile(rf"^( *+(?:`{{3,}}+|~{{3,}}+))((?: *+{MARKER.pattern})++\.?)$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Reference:
    """One thing that a marker cites: a piece of evidence, or its lines from a first to a last."""

    evidence_id: str
    lines: tuple[int, int] | None = None

    def __str__(self) -> str:
        lines = "-".join(map(str, dict.fromkeys(self.lines or ())))
        return f"[{self.evidence_id}:{lines}]" if lines else f"[{self.evidence_id}]"


@dataclass(frozen=True, slots=True)
class Marker:
    """One pair of brackets in an answer, by its offsets."""

    start: int
    end: int
    references: Sequence[Reference]


def find_markers(text: str) -> list[Marker]:
    """The markers that stand in plain text, and not in code."""
    found = [match for match in MARKER.finditer(text) if not is_escaped(text, match.start())]
    kinds = kinds_at(text, [match.end() - 1 for match in found])
    return [
        Marker(*match.span(), _references(match[0]))
        for match, kind in zip(found, kinds, strict=True)
        if kind == "text"
    ]


def cited_ids(text: str) -> list[str]:
    """The evidence ids in all that looks like a marker, in code too."""
    return [evidence_id for marker in MARKER.findall(text) for evidence_id in re.findall(_ID, marker)]


@limited_parsing()
def has_content(markdown: str) -> bool:
    """Whether a reader would see anything besides markers, punctuation, rules and space."""
    for token in walk(with_inert_links(clean(markdown))):
        if token.type in ("code_inline", "fence", "code_block") and token.content.strip():
            return True
        # "3." is a list to the parser, and an answer to the reader.
        shown = {"text": MARKER.sub("", token.content), "list_item_open": token.info}.get(token.type, "")
        if any(map(str.isalnum, shown)):
            return True
    return False


def without_citation_routes(text: str) -> str:
    """The text with each linked citation as a plain [1]. A stray route becomes #: removing it could form another."""
    return _ANY_ROUTE.sub("#", CITATION_LINK.sub(r"[\1]", text))


def as_plain_markdown(text: str) -> str:
    """An answer for someone else's renderer: each citation is a plain [1], and nothing can become a link."""
    return with_addresses_as_code(with_inert_links(without_citation_routes(text)))


def join_claims(claims: Sequence[str]) -> str:
    """One Markdown text, in which no link that the model wrote is live."""
    trimmed = (clean(claim).strip("\n").rstrip() for claim in claims)
    return with_inert_links("\n\n".join(_closed(claim) for claim in trimmed if claim))


def link_markers(text: str, replacements: Iterable[tuple[Marker, Sequence[str]]]) -> str:
    """Put its links in each marker's place, leaving out any that stands just before it already."""
    pieces: list[str] = []
    last = 0
    previous: list[str] = []
    for marker, links in replacements:
        before, last = text[last : marker.start], marker.end
        repeated = [] if before.strip(" \t") else previous
        linked = "".join(link for link in dict.fromkeys(links) if link not in repeated)
        previous = list(filter(CITATION_LINK.fullmatch, links))
        if not linked:
            before = before.rstrip(" ")
        elif before.endswith("!") and not is_escaped(before, len(before) - 1):
            # An exclamation mark before a link would make it an image.
            before = f"{before[:-1]}\\!"
        pieces += [before, linked]
    return "".join(pieces) + text[last:]


def without_markers(text: str) -> str:
    return link_markers(text, ((marker, ()) for marker in find_markers(text)))


def _references(marker: str) -> list[Reference]:
    references = []
    for evidence_id, ranges in re.findall(rf"({_ID})([^E]*)", marker):
        numbers = [[int(n) for n in re.findall("[0-9]+", each)] for each in re.findall(_LINES, ranges)]
        references += [Reference(evidence_id, (min(each), max(each))) for each in numbers]
        if not numbers:
            references.append(Reference(evidence_id))
    return references


def _closed(claim: str) -> str:
    """The claim with its code block ended. Models often put a marker on the closing fence, which then closes nothing."""
    fence = open_fence(claim)
    if fence is None:
        return claim
    mended = _CITED_FENCE.sub(r"\1\n\2", claim)
    return f"{claim}\n{fence}" if open_fence(mended) else mended
