"""A document's sentences and table rows, each with what stands above it. Code and change logs are left out."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from quoth.base.lines import split_lines

# Anything longer is data, not a statement.
MAX_SENTENCE, MAX_ROW = 360, 700
_MAX_HEADING = 250
# Below every marked heading: that of a heading in plain text, and none.
_PLAIN_LEVEL, _NO_LEVEL = 20, 99

CHANGE_LOG = re.compile(
    r"change[ _-]?log|(?:revision|version|release|change|document)[ _-]history"
    r"|^\W*(?:changes|news|references|bibliography)(?:\.\w+)?$|(?:^|/)(?:releases/v?\d|(?:changes|history)\.\w+$)"
    r"|(?:更新|变更|修订|修改|版本|发布)(?:日志|记录|历史)|参考文献",
    re.I,
)
# Those of one release say what holds now; a long run of them is a change log.
RELEASE_NOTES = re.compile(r"release[ _-]?notes|what'?s[ _-]new|发行说明", re.I)
_RELEASE_HEADING = re.compile(r"\[?(?:v|version )?\d+\.\d+(?:\.\d+\]?(?:$| [-–(])|\]? [-–(] ?\d{4}-)", re.I)
_MARKED = re.compile(r"(#{1,6}|={1,6})[ \t]+(?=\S)")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_RULE = re.compile(r"([-=~^\"'*+#_`])\1{2,}")
_TABLE_RULE = re.compile(r"[-=+|: ]{3,}")
_ITEM = re.compile(
    r"(?:[-*+•·>]|\[[ xX]\]|\d{1,2}[.)]|\d\d?\.\d\d?(?= [A-Z][a-z ])|"
    r"第[一二三四五六七八九十]{1,3}条|\(\w\))\s+|\d{1,2}、|[（(][\d一二三四五六七八九十]{1,2}[）)]"
)
_KEY = re.compile(
    r"[*_]{0,2}(?:[A-Z][^:.,]{0,40}|[a-z_.-]{1,40}):[*_]{0,2}\s|[^\x00-\x7f][^：:。，]{0,14}[：:]"
)
_PROSE_DIRECTIVE = re.compile(r"\.\. (?:note|warning|important|tip|caution|admonition)::")
_END = re.compile(r"[.!?](?:[\"'”’)*]{0,2})\s+(?=[^a-z\s])|[。！？]\s*")
_ABBREVIATION = re.compile(
    r"\b(?:[A-Z]|Rev|Mr|Mrs|Ms|Dr|St|No|vs|approx|ca|e\.g|i\.e|Fig|max|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)$"
)


class Sentence(NamedTuple):
    start_line: int
    end_line: int
    text: str
    # Outermost first.
    headings: tuple[str, ...]
    # The sentence before it, or the line that introduces its list or table.
    lead: str
    # For a table row: each cell under its column's name.
    cells: tuple[tuple[str, str], ...] = ()


class _Block(NamedTuple):
    line: int
    text: str
    # "prose", "item", "row", "header" or "heading".
    kind: str
    level: int = 0


def sentences(text: str, *, is_short: bool = True) -> Iterator[Sentence]:
    """In order. The first has the document's title as its outermost heading, if there is one."""
    above: list[_Block] = []
    headings: tuple[str, ...] = ()
    header: list[str] = []
    introduction = ""
    change_log_level = _NO_LEVEL
    for block in _blocks(split_lines(text)):
        if block.kind == "heading":
            above = [*(heading for heading in above if heading.level < block.level), block]
            headings = tuple(heading.text for heading in above)
            if block.level <= change_log_level:
                is_log = CHANGE_LOG.search(block.text) or _RELEASE_HEADING.match(block.text)
                is_log = is_log or (None if is_short else RELEASE_NOTES.search(block.text))
                change_log_level = block.level if is_log else _NO_LEVEL
            introduction, header = "", []
        elif change_log_level != _NO_LEVEL:
            continue
        elif block.kind == "header":
            header = _cells(block.text)
        elif block.kind == "row":
            if len(block.text) <= MAX_ROW:
                cells = _cells(block.text)
                named = zip(header if len(header) == len(cells) else [""] * len(cells), cells, strict=True)
                yield Sentence(block.line, block.line, block.text, headings, introduction, tuple(named))
        else:
            lead = introduction
            for start, end, sentence in _split(block):
                yield Sentence(start, end, sentence, headings, lead)
                lead = sentence
            if lead.rstrip("*").endswith((":", "：", "?", "？")):
                introduction = lead
            elif block.kind == "prose":
                introduction = ""


def _split(block: _Block) -> Iterator[tuple[int, int, str]]:
    text, line, start = block.text, block.line, 0
    ends = [
        end.end()
        for end in _END.finditer(text)
        if (at := end.start()) > 2
        and not (text[at] == "." and _ABBREVIATION.search(text, max(at - 6, 0), at))
    ]
    for end in (*ends, len(text)):
        sentence = text[start:end].strip()
        if 0 < len(sentence) <= MAX_SENTENCE:
            yield line, line + sentence.count("\n"), sentence
        line += text.count("\n", start, end)
        start = end


def _cells(row: str) -> list[str]:
    if "|" in row:
        return [cell.strip()[:_MAX_HEADING] for cell in row.strip("|").split("|")]
    return [cell.strip()[:_MAX_HEADING] for cell in re.split(r"\t| {2,}", row)]


def _blocks(lines: list[str]) -> Iterator[_Block]:
    underlines: list[str] = []
    seen_text = in_table = ruled = False
    held: list[str] = []
    start, kind = 0, "prose"
    prose = _without_code(lines)
    for number, (raw, below) in enumerate(zip(prose, [*prose[1:], ""], strict=False), 1):
        line = raw.strip()
        if not line:
            if held:
                yield _Block(start, "\n".join(held), kind)
            held, in_table, ruled = [], False, False
            continue
        below = below.strip()
        block = None
        if not line[0].isalnum() and (_RULE.fullmatch(line) or _TABLE_RULE.fullmatch(line)):
            ruled = ruled or "= =" in line or "=  =" in line
            block = _Block(number, "", "rule")
        elif marked := _MARKED.match(line):
            block = _Block(number, line[marked.end() :].rstrip("#= "), "heading", len(marked[1]))
        elif ruled or line[0] == "|" or "\t" in line or (" | " in line and (in_table or "|" in below)):
            opens = not in_table and (not any(map(str.isdigit, line)) or _TABLE_RULE.fullmatch(below))
            block, in_table = _Block(number, line, "header" if opens else "row"), True
        elif not held and _RULE.fullmatch(below):
            underlines += [] if below[0] in underlines else [below[0]]
            block = _Block(number, line, "heading", underlines.index(below[0]) + 1)
        elif not held and _looks_like_heading(line, below, first=not seen_text):
            block = _Block(number, line.strip("*"), "heading", _PLAIN_LEVEL if seen_text else 0)
        is_item = not block and bool(_ITEM.match(line) or _KEY.match(line))
        if held and (block or is_item or _ends_early(held[-1], line)):
            yield _Block(start, "\n".join(held), kind)
            held = []
        if block is None:
            if not held:
                start, kind = number, "item" if is_item else "prose"
            held.append(raw)
        elif block.kind != "rule":
            yield block._replace(text=block.text[:_MAX_HEADING]) if block.kind == "heading" else block
        seen_text = seen_text or block is None or block.kind != "rule"
    if held:
        yield _Block(start, "\n".join(held), kind)


def _looks_like_heading(line: str, below: str, *, first: bool) -> bool:
    """Plain text marks a heading only by leaving it alone on its line."""
    if first and line.lower().startswith(("subject:", "主题：")):
        return True
    is_prose = line.rstrip('*"”’)）')[-1:] in ".!！:：;；,，" or "。" in line
    if is_prose or len(line) > _MAX_HEADING or _ITEM.match(line):
        return False
    short = len(line) < (50 if line.isascii() else 20)
    has_figure = re.search(r"[:：=].*\d|(?:\b(?:is|are|was)|[为是]) ?\W?\d", line)
    if first:
        return not has_figure and (not below or (short and not below[0].islower()))
    return short and not re.match(r"[a-z\d$€£¥]", below) and not re.search(r"[\d:：。]|\. ", line)


def _ends_early(above: str, line: str) -> bool:
    """A line too short to have been wrapped."""
    return len(above) < (40 if above.isascii() else 16) and line[0].isalpha() and not line[0].islower()


def _without_code(lines: list[str]) -> list[str]:
    """The same number of lines, with code, comments and directives blank."""
    kept: list[str] = []
    closer = previous = last_text = ""
    literal_indent = -1
    if lines[:1] == ["---"] and "---" in lines[1:60]:
        # Front matter.
        end = lines.index("---", 1) + 1
        kept, lines = [""] * end, lines[end:]
    for raw in lines:
        raw = raw.lstrip("\ufeff\f").rstrip()
        line = raw.lstrip()
        indent = len(raw) - len(line) + 3 * raw.startswith("\t")
        shown = ""
        if not line or (0 <= literal_indent < indent):
            pass
        elif closer:
            closer = "" if line.startswith(closer) or (closer == "-->" and closer in line) else closer
        elif (fence := _FENCE.match(line[:200])) and not (previous and len(fence[0]) >= len(previous) > 3):
            closer = fence[0]
        elif line.startswith("<!--"):
            closer = "" if "-->" in line else "-->"
        elif line.startswith(".. "):
            literal_indent = -1 if _PROSE_DIRECTIVE.match(line) else indent
        elif line.startswith((">>>", "$ ")) or (indent >= 4 and not previous and _is_margin_prose(last_text)):
            literal_indent = max(indent - 1, 0)
        else:
            shown = raw
            literal_indent = indent if line.endswith("::") else -1
        kept.append(shown)
        previous = line
        last_text = raw or last_text
    return kept


def _is_margin_prose(line: str) -> bool:
    """Whether what is indented below this line is code, and not the rest of an item or a directive."""
    return line[:1].isalnum() and line.endswith((":", "：")) and not _ITEM.match(line)
