"""Addresses that are merely written out. Quoth's own renderers leave them be, but many others link them."""

import re

from markdown_it.common.utils import unescapeAll

from quoth.answers.answering.destinations import SCHEME
from quoth.answers.answering.markdown import kinds_at, walk
from quoth.base.code_blocks import fenced

# Printable ASCII, without what ends an address or has a meaning in Markdown.
_RUN = re.compile(r"[^\x00-\x20\x7f-\U0010ffff`|*<>()\[\]\"]+")
_ADDRESS = re.compile(r"://|www\.|\w@\w|[a-z0-9]\.[a-z]{2}", re.IGNORECASE | re.ASCII)


def with_addresses_as_code(text: str) -> str:
    """The text with each address in a code span, which no renderer links. Failing that, as one code block."""
    spans = []
    for run in _RUN.finditer(text):
        start = run.end() - len(run[0].lstrip("_~'"))
        end = run.start() + len(run[0].rstrip("_~'.,:!?\\"))
        if _ADDRESS.search(unescapeAll(text[start:end])):
            spans.append((start, end))
    kinds = kinds_at(text, [start for start, _ in spans])
    pieces, last = [], 0
    for (start, end), kind in zip(spans, kinds, strict=True):
        if kind == "text":
            # Backticks that touch would be one longer run.
            before, after = " " * (text[start - 1 : start] == "`"), " " * (text[end : end + 1] == "`")
            pieces += [text[last:start], f"{before}`{unescapeAll(text[start:end])}`{after}"]
            last = end
    edited = "".join(pieces) + text[last:]
    # A stray backtick can pair with one of these, and so turn code into text.
    is_live = any(
        (token.type == "text" and _ADDRESS.search(token.content))
        or token.type == "image"
        or (token.type == "link_open" and not str(token.attrs["href"]).startswith(SCHEME))
        for token in walk(edited)
    )
    return fenced(text) if is_live else edited
