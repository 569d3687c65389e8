"""Whether an HTML file is a page to read, or source code whose own lines matter."""

import re

from quoth.lib.documents.document import Document
from quoth.lib.documents.refusals import empty
from quoth.lib.documents.writer import Writer

# A connector starts with this what a site has served or shown, which is no template whatever its text looks like.
FINISHED_PAGE = '<!doctype html><meta charset="utf-8"><meta name="generator" content="Quoth">'
# A page about templates shows their syntax in these elements, and finished pages carry some in scripts.
_QUOTED = re.compile(
    r"(<(pre|code|tt|script|style|textarea)\b[^<>]*>).*?(?:</\2|\Z)", re.DOTALL | re.IGNORECASE
)
# Wikipedia keeps each template's source in these.
_DATA_ATTRIBUTE = re.compile(r"""\sdata-(?:mw|parsoid)=(?:"[^"]*"|'[^']*')""")
_STATEMENT = re.compile(
    r"\{%[-+]?\s*\w[^%]{0,500}%\}"  # Django, Jinja, Liquid, Twig
    r"|\{\{[-~]?\s*(?:[#/>]\s?\w|(?:define|template|block|range|end)\b|\.[A-Z])"  # Handlebars, Go
    r"|<%[\s=@#-]|<\?(?:php|=)|<#(?:if|list|include)\b"  # ERB, EJS, JSP, PHP, FreeMarker
    r"|\s(?:v-(?:if|for|model|bind:\w+|on:\w+)|\*ng[A-Z]\w+|th:[a-z]+|\[\(?[\w.]+\)?\]|\(\w+\))=[\"']"
    r"|\A---\r?\n\w+:"  # front matter for a site generator
)
_EXPRESSION = re.compile(r"\{\{[^{}]{1,200}\}\}")
_WHOLE_PAGE = re.compile(r"<(?:!doctype|html|body)\b", re.IGNORECASE)

# A long page may mention {{this}} in passing; a template is dense with it. Prose counts letters and digits.
_MARKUP_PER_STATEMENT = 20_000
_PROSE_PER_EXPRESSION = 2_000
_LEAST_PROSE_OF_PAGE = 50
_LEAST_PROSE_OF_FRAGMENT = 500


def read_page_or_source(text: str, *, in_repository: bool) -> Document:
    markup = "" if text.startswith(FINISHED_PAGE) else _DATA_ATTRIBUTE.sub("", _QUOTED.sub(r"\1", text))
    statements = len(_STATEMENT.findall(markup))
    if statements and (in_repository or statements * _MARKUP_PER_STATEMENT > len(markup)):
        return Document(text)
    from quoth.lib.documents.html import page_title, parse_html, write_html

    root = parse_html(text)
    shown = "" if root is None else "".join(root.xpath("//text()[not(parent::title)]"))
    prose = sum(map(str.isalnum, shown))
    if len(_EXPRESSION.findall(markup)) * _PROSE_PER_EXPRESSION > prose:
        return Document(text)
    if in_repository and prose < (
        _LEAST_PROSE_OF_PAGE if _WHOLE_PAGE.search(text) else _LEAST_PROSE_OF_FRAGMENT
    ):
        return Document(text)
    if root is None or not shown.strip():
        raise empty(
            "It shows no text without running its scripts." if "<script" in text else "It holds no text."
        )
    writer = Writer()
    title = page_title(root)
    if not any(title == " ".join("".join(heading.itertext()).split()) for heading in root.iter("h1")):
        writer.paragraph(title)
    write_html(writer, root)
    return writer.finish()
