"""Notion's enhanced Markdown as ordinary Markdown, with the pages and files that it names.

In that dialect each line is a block, a tab marks a block's children, and tags stand for all that Markdown lacks.
"""

import html
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from quoth.lib.sites.escapes import CODE_SPAN, ESCAPE, unescaped
from quoth.lib.sites.notion_addresses import Upload, id_in, upload_at

_ATTRIBUTES = r'(?:\s+[\w-]+(?:="[^"]*")?)*'
_TAG = re.compile(rf"<(?P<tag>[a-z][\w-]*)(?P<attributes>{_ATTRIBUTES})\s*/?>")
_INLINE = re.compile(
    rf"{ESCAPE}|(?P<formula>\$`[^`]{{1,5000}}`\$)|{CODE_SPAN}|{_TAG.pattern}|</[a-z][\w-]*>"
    r"|!\[(?P<caption>(?:\\.|[^\\\[\]]){0,2000})\]\((?:[^()\s]|\([^()\s]*\))*\)"
    r"|\]\((?P<address>[^()\s]+)\)"
    # A summary's pointer into a meeting's transcript.
    r"| ?\[\^https://(?:www|app)\.notion\.[^\[\]\s]+\]"
)
# A block's colour, or that a heading folds.
_BLOCK_ATTRIBUTES = re.compile(r' ?(?<!\\)\{[\w-]+="[^"{}]*"(?: [\w-]+="[^"{}]*")*\}$')
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|\$\$$")
_LIST_ITEM = re.compile(r"(?:[-*]|\d{1,9}\.)(?: |$)")
_CELL = re.compile(rf"(?<!\\)<t[dh]{_ATTRIBUTES}\s*/?>")
_MEDIA = ("file", "pdf", "audio", "video", "embed")


@dataclass(slots=True)
class Reading:
    text: str = ""
    # The kind and id of each page and database that stands on the page. Some are only links to others.
    children: list[tuple[str, str]] = field(default_factory=list)
    uploads: list[Upload] = field(default_factory=list)
    # The pages whose synced blocks it shows.
    synced_from: set[str] = field(default_factory=set)


def read(markdown: str, title_of: Callable[[str, str], str]) -> Reading:
    """`title_of` is given the kind and id of what is mentioned without its title, and may not know it."""
    return _Converter(title_of).convert(markdown)


def attributes_of(text: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in re.findall(r'(?<![\w-])([\w-]+)="([^"]*)"', text)}


class _Converter:
    def __init__(self, title_of: Callable[[str, str], str]) -> None:
        self._title_of = title_of
        self._reading = Reading()
        self._lines: list[str] = []
        # The list items that the present line lies in: the depth of each, and the width of its marker.
        self._items: list[tuple[int, int]] = []
        self._follows_item = False

    def convert(self, markdown: str) -> Reading:
        lines = iter(markdown.replace("\r\n", "\n").split("\n"))
        for line in lines:
            block = line.lstrip("\t")
            depth, block = len(line) - len(block), block.strip()
            if not block:
                continue
            while self._items and self._items[-1][0] >= depth:
                self._items.pop()
            if fence := _FENCE.match(block):
                self._add([block, *_literal(lines, fence[0], depth), fence[0]])
            elif (tag := _TAG.match(block)) and tag["tag"] == "table":
                self._add(self._table(block, lines))
            else:
                self._add_text(_BLOCK_ATTRIBUTES.sub("", block), depth)
        self._reading.text = "".join(f"{line}\n" for line in self._lines)
        return self._reading

    def _add_text(self, block: str, depth: int) -> None:
        first, *rest = self._inline(block).strip().split("\n")
        if marker := _LIST_ITEM.match(block):
            self._add([first, *(" " * marker.end() + line for line in rest)], is_item=True)
            self._items.append((depth, marker.end()))
        elif block.startswith("#"):
            # Only a heading at the margin starts a section.
            self._items.clear()
            self._add([" ".join([first, *rest])])
        elif first:
            self._add([first, *(_continued(line, is_quote=block.startswith(">")) for line in rest)])

    def _add(self, lines: list[str], *, is_item: bool = False) -> None:
        if self._lines and lines and not (is_item and self._follows_item):
            self._lines.append("")
        margin = " " * sum(width for _, width in self._items)
        self._lines += [margin + line if line else "" for line in lines]
        self._follows_item = is_item

    def _table(self, opening: str, lines: Iterator[str]) -> list[str]:
        source = [opening]
        while not source[-1].endswith("</table>"):
            source.append(next(lines, "</table>").strip())
        rows = [
            [" ".join(self._inline(cell).split()).replace("|", r"\|") for cell in _CELL.split(row)[1:]]
            for row in " ".join(source).split("</tr>")
        ]
        if not (rows := [row for row in rows if row]):
            return []
        width = max(map(len, rows))
        header = rows.pop(0) if 'header-row="true"' in opening else []
        return [
            f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in (header, ["---"] * width, *rows)
        ]

    def _inline(self, text: str) -> str:
        return _INLINE.sub(self._piece, text)

    def _piece(self, found: re.Match[str]) -> str:
        if found["escaped"]:
            return unescaped(found)
        if found["formula"]:
            return f"${found[0][2:-2]}$"
        if found["ticks"]:
            return found[0]
        if found["tag"]:
            return self._tag(found["tag"], attributes_of(found["attributes"]), found)
        if found["address"]:
            # An upload's address is signed: it lets anyone in, and differs every time.
            upload = upload_at(found["address"])
            return f"]({upload.name})" if upload else found[0]
        return self._inline(found["caption"] or "")

    def _tag(self, name: str, attributes: dict[str, str], found: re.Match[str]) -> str:
        """What stands in place of an opening tag. The text inside it stays."""
        named = id_in(attributes.get("url", ""))
        if name == "br":
            return "\n"
        if name in ("page", "database") and named:
            self._reading.children.append((name, named))
        elif name.replace("-", "_") == "synced_block_reference" and named:
            self._reading.synced_from.add(named)
        elif name == "mention-date":
            span = " to ".join(
                f"{attributes[end]} {attributes.get(f'{end}Time', '')}".strip()
                for end in ("start", "end")
                if end in attributes
            )
            return f"{span} {attributes.get('timeZone', '')}".strip()
        elif name == "link-preview":
            return attributes.get("source", "")
        elif name.startswith("mention-") and found[0].endswith("/>"):
            return self._mentioned(name.removeprefix("mention-"), attributes.get("url", ""))
        elif name in _MEDIA:
            return self._media(attributes.get("src", ""), found.string[found.end() :])
        return ""

    def _mentioned(self, kind: str, url: str) -> str:
        if kind == "user":
            return "@someone"
        named = id_in(url) if kind in ("page", "database") else None
        return (named and self._title_of(kind, named)) or url

    def _media(self, address: str, after: str) -> str:
        upload = upload_at(address)
        if upload:
            self._reading.uploads.append(upload)
        label = upload.name if upload else address
        return "" if after.startswith(label) else f"{label} "


def _literal(lines: Iterator[str], fence: str, depth: int) -> list[str]:
    """The lines of a code block or formula. Notion indents the fences of a nested one, and not always its lines."""
    inside = []
    for line in lines:
        if line.strip() == fence:
            break
        inside.append(line)
    margin = "\t" * depth
    if all(line.startswith(margin) for line in inside if line):
        return [line.removeprefix(margin) for line in inside]
    return inside


def _continued(line: str, *, is_quote: bool) -> str:
    """A line after a break within a paragraph, which must not open a heading or code of its own."""
    if is_quote:
        return f"> {line}"
    return f"\\{line.lstrip()}" if line.lstrip().startswith(("#", "```", "~~~", "---", "===")) else line
