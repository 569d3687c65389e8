"""Files that keep their own lines. Markdown among them has sections and table headers."""

import re
from functools import cache
from typing import TYPE_CHECKING

from quoth.lib.documents.document import Document, Layout
from quoth.lib.documents.formats import extension

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MARKDOWN_EXTENSIONS = frozenset({"md", "markdown", "mdown", "mkd", "mdx", "rmd", "qmd"})
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?!\n).*?\n(?:\1|\.\.\.)[ \t]*(?=\n|\Z)", re.DOTALL)
_ANCHOR = re.compile(r"\{ ?[#:][^{}]*\}$")


def plain_document(path: str, text: str) -> Document:
    return _Markdown(text) if extension(path) in MARKDOWN_EXTENSIONS else Document(text)


class _Markdown(Document):
    def _find_layout(self) -> Layout:
        layout = Layout()
        map_markdown(self.text, layout, first_line=1)
        return layout


def map_markdown(text: str, layout: Layout, first_line: int) -> None:
    """Record the sections and tables of `text`, which starts at `first_line` of the document."""
    lines = text.split("\n")
    # The parser would count a lone carriage return as a line end.
    source = text.replace("\r\n", "\n").replace("\r", " ")
    if front_matter := _FRONT_MATTER.match(source):
        source = "\n" * front_matter[0].count("\n") + source[front_matter.end() :]
    tokens = _parser(inline=False).parse(source)
    for index, token in enumerate(tokens):
        if token.map is None:
            continue
        start, end = token.map
        if token.type == "heading_open" and token.level == 0:
            layout.add_section(first_line + start, int(token.tag[1]), _plain(tokens[index + 1].content))
        elif token.type == "tbody_open":
            layout.add_body(first_line + start, first_line + end - 1, lines[start - 2].rstrip("\r"))


def _plain(title: str) -> str:
    pieces = _parser(inline=True).parseInline(" ".join(_ANCHOR.sub("", title).split()))[0].children or []
    return "".join(piece.content for piece in pieces if piece.type in ("text", "code_inline")).strip()


@cache
def _parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table")
    return parser if inline else parser.disable("inline")
