"""What a file of code says about itself: its main definitions, their doc comments and its imports."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from posixpath import basename
from typing import NamedTuple

from quoth.knowledge.wiki.markup import one_line
from quoth.lib.index.results import NamedBlock

MAX_DEFINITIONS = 150
MAX_COMMENT_LINES = 60
MAX_LINES_ABOVE = 600
MAX_SUMMARY_CHARACTERS = 400
LEAST_SUMMARY_BYTES = 22

_CALLABLE = ("function", "method")
_NAMESPACES = ("module", "namespace")
_DOCSTRING = re.compile(r"\s*[rRuU]?(\"\"\"|''')")
_COMMENT = re.compile(r"\s*(?:/\*+!?|\*+/?|//[/!]?|#[:']?(?=\s|$)|--(?=\s|$)|;;+) ?")
_ATTRIBUTE = re.compile(r"\s*(?:@|#\[|\[[A-Z]|template\b)")
_TAG = re.compile(r"\{?[@\\]\w|:\w+[^:`]*:(?: |$)|#+ |\.\. |>>>|```|[-=~*]{3,}$")
_UNDERLINE = re.compile(r"[-=~^]{3,}")
_XML_DOC = re.compile(r"</?(?:summary|p|code|c)>|\*+/\s*$")
_REMARK = re.compile(r"(?:TODO|FIXME|XXX|NOTE|HACK)\b")
_OF_THIS_FILE = re.compile(r"This (?:file|module|script|package|header)\b|本(?:文件|模块|脚本)")
_BOILERPLATE = re.compile(
    r"copyright|licen[cs]e|spdx|-\*-|eslint|@ts-|noqa|pylint|type: |go:build|frozen_string|all rights", re.I
)


class Quotation(NamedTuple):
    text: str
    start_line: int
    end_line: int


class OutlineEntry(NamedTuple):
    """A definition or a heading."""

    name: str
    kind: str
    depth: int
    start_line: int
    end_line: int
    summary: str


def file_comment(path: str, lines: Sequence[str], scopes: Sequence[NamedBlock]) -> Quotation | None:
    """The comment at the top that describes the file: not a licence, a definition's own, or a remark in passing."""
    number = 1 if lines and lines[0].startswith("#!") else 0
    if path.endswith(".rs"):
        # A crate's attributes may stand before its description.
        number = next((n for n, line in enumerate(lines[:MAX_COMMENT_LINES]) if line.startswith("//!")), 0)
    while number < min(len(lines), MAX_COMMENT_LINES):
        if path.endswith((".py", ".pyi")) and (said := _docstring(lines, number)):
            return said
        start = number
        while number < len(lines) and _COMMENT.match(lines[number]):
            number += 1
        if number == start:
            if lines[number].strip() not in ("", "<?php"):
                return None
            number += 1
        elif not any(map(_BOILERPLATE.search, lines[start : min(number, start + MAX_COMMENT_LINES // 4)])):
            if scopes and scopes[0].start_line == number + 1:
                return None
            text = _paragraph([_COMMENT.sub("", line, count=1) for line in lines[start:number]])
            if _describes_file(path, text, lines, range(start, number)):
                return Quotation(text, start + 1, number)
    return None


def is_unexported(path: str, name: str) -> bool:
    return path.endswith(".go") and not name[:1].isupper()


def _describes_file(path: str, text: str, lines: Sequence[str], comment: range) -> bool:
    """Whether it is written as its language documents a file, opens a script, or names the file."""
    opening, stem = lines[comment.start].lstrip(), basename(path).partition(".")[0]
    following = lines[comment.stop].strip() if comment.stop < len(lines) else ""
    if len(text.encode()) < LEAST_SUMMARY_BYTES or _REMARK.match(text):
        return False
    if opening.startswith(("//!", "/*!")) or following.startswith("package "):
        return True
    names_it = (
        basename(path) in text or text.casefold().startswith(stem.casefold()) or _OF_THIS_FILE.match(text)
    )
    return bool(names_it or lines[0].startswith("#!/") or (opening.startswith("/**") and not following))


def main_definitions(
    lines: Sequence[str], is_python: bool, scopes: Sequence[NamedBlock]
) -> list[OutlineEntry]:
    """Those at the top and their members, without private ones. Overloads count once."""
    found: dict[tuple[str, str], OutlineEntry] = {}
    for scope, around in _nested(_without_namespaces(scopes)):
        if len(around) > 1 or any(s.kind in _CALLABLE for s in around):
            continue
        if any(s.name.startswith(("_", "#")) for s in (*around, scope)):
            continue
        said = _docstring_of(lines, scope) if is_python else None
        said = said or _comment_above(lines, scope.start_line - 1)
        if scope.kind == "variable" and not (said or (scope.name.isupper() and len(scope.name) > 2)):
            continue
        start, end = scope.start_line, min(scope.end_line, scope.name_line + 5)
        if said:
            start, end = min(start, said.start_line), max(scope.name_line, said.end_line)
        key = (around[0].name if around else scope.kind, scope.name)
        if key not in found or (said and not found[key].summary):
            kind = "method" if around and scope.kind == "function" else scope.kind
            found[key] = OutlineEntry(
                one_line(scope.name), kind, len(around), start, end, said.text if said else ""
            )
    entries = list(found.values())
    if len(entries) > MAX_DEFINITIONS:
        entries = [entry for entry in entries if not entry.depth]
    return entries[:MAX_DEFINITIONS]


def _without_namespaces(scopes: Sequence[NamedBlock]) -> list[NamedBlock]:
    """Without the modules that only wrap the file's types, as in Ruby and C#, and those that a file only names."""
    return [
        scope
        for scope, following in zip_longest(scopes, scopes[1:])
        if scope.kind not in _NAMESPACES
        or (following and following.end_line <= scope.end_line and following.kind in _CALLABLE)
    ]


def _nested(scopes: Sequence[NamedBlock]) -> Iterator[tuple[NamedBlock, list[NamedBlock]]]:
    around: list[NamedBlock] = []
    for scope in scopes:
        while around and around[-1].end_line < scope.end_line:
            around.pop()
        yield scope, around[-2:]
        around.append(scope)


def _docstring_of(lines: Sequence[str], scope: NamedBlock) -> Quotation | None:
    for number in range(scope.name_line - 1, min(scope.end_line - 1, scope.name_line + MAX_COMMENT_LINES)):
        if lines[number].partition("  #")[0].rstrip().endswith(":"):
            return _docstring(lines, number + 1)
    return None


def _docstring(lines: Sequence[str], number: int) -> Quotation | None:
    if number >= len(lines) or not (opened := _DOCSTRING.match(lines[number])):
        return None
    text = "\n".join(lines[number : number + MAX_COMMENT_LINES])[opened.end() :]
    body = text.partition(opened[1])[0].split("\n")
    return Quotation(summary, number + 1, number + len(body)) if (summary := _paragraph(body)) else None


def _comment_above(lines: Sequence[str], number: int) -> Quotation | None:
    floor = max(0, number - MAX_LINES_ABOVE)
    while number > floor and _ATTRIBUTE.match(lines[number - 1]):
        number -= 1
    start = number
    while start > floor and _COMMENT.match(lines[start - 1]):
        start -= 1
    text = _paragraph([_COMMENT.sub("", line, count=1) for line in lines[start:number]])
    return (
        Quotation(text, start + 1, number)
        if text and not (_BOILERPLATE.search(text) or _REMARK.match(text))
        else None
    )


def _paragraph(lines: Sequence[str]) -> str:
    taken: list[str] = []
    for raw in lines:
        line = _XML_DOC.sub("", raw[:1000]).strip()
        if len(taken) == 1 and _UNDERLINE.fullmatch(line):
            # That was a title, which most often only names the module.
            taken = []
            continue
        if line and not _TAG.match(line):
            taken.append(line)
        elif taken or line.startswith(("@", ":", "{@", "# Example")):
            break
    return one_line(" ".join(taken), MAX_SUMMARY_CHARACTERS).removesuffix("::")
