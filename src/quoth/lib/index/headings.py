"""Sections of Markdown, reStructuredText and AsciiDoc."""

import re
from collections.abc import Iterator

from quoth.lib.index.results import NamedBlock

_MARKED = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_ASCIIDOC = re.compile(r"(={1,6})[ \t]+(\S.*)")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_NOT_A_TITLE = re.compile(r"[-*+>] |[|#]|\.\. ")


def sections(lines: list[str], suffix: str, *, markdown: bool) -> list[NamedBlock]:
    """Each heading, up to the next one of its level or above."""
    found = []
    unfinished: list[tuple[int, int, str]] = []
    for number, level, title in [*_headings(lines, suffix, markdown), (len(lines) + 1, 0, "")]:
        while unfinished and unfinished[-1][1] >= level:
            start, _, name = unfinished.pop()
            found.append(NamedBlock(name, "heading", start, number - 1, start))
        unfinished.append((number, level, title))
    return found


def _headings(lines: list[str], suffix: str, markdown: bool) -> Iterator[tuple[int, int, str]]:
    marked = _ASCIIDOC if suffix in ("adoc", "asciidoc") else _MARKED
    # Markdown fixes the levels of its two underlines; reStructuredText ranks them by first use.
    underlines = ["=", "-"] if markdown else []
    fence = above = before_above = ""
    skipped = _front_matter(lines) if markdown else 0
    for number, raw in enumerate(lines[skipped:], skipped + 1):
        line = raw.lstrip("\f\ufeff").rstrip()
        if raw.startswith("\f"):
            fence = above = ""
        if fence:
            fence = "" if line.lstrip().startswith(fence) and _is_rule(line.lstrip()) else fence
            line = ""
        elif (opened := _FENCE.match(line)) and (
            markdown or (line[0] == "`" and not _underlines(line, above))
        ):
            fence, line = opened[1], ""
        elif suffix != "rst" and (heading := marked.match(line)):
            title = heading[2].rstrip("#")
            yield number, len(heading[1]), title.rstrip() if title.endswith(" ") else heading[2]
            line = ""
        elif _is_rule(line) and above and not _NOT_A_TITLE.match(above) and not _is_rule(above):
            overlined = before_above == line
            style = line[0] * (1 + overlined)
            fits = style in underlines if markdown else _underlines(line, above)
            if fits and (overlined or not (before_above or above[0].isspace())):
                if style not in underlines:
                    underlines.append(style)
                yield number - 1, underlines.index(style) + 1, above.strip()
                line = ""
        before_above, above = above, line


def _is_rule(line: str) -> bool:
    return len(line) >= 2 and line[0] in "=-~^\"'`#*+_" and not line.strip(line[0])


def _underlines(line: str, title: str) -> bool:
    return bool(title) and _is_rule(line) and len(line) >= min(len(title), 4)


def _front_matter(lines: list[str]) -> int:
    if lines and lines[0].rstrip() == "---":
        for number, line in enumerate(lines[1:100], 2):
            if line.rstrip() == "---":
                return number
    return 0
