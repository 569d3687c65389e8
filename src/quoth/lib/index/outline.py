"""The definitions or headings of a file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from quoth.base.lines import split_lines
from quoth.lib.index import roles
from quoth.lib.index.definitions import definitions
from quoth.lib.index.headings import sections
from quoth.lib.index.results import NamedBlock

MAX_NAME_LENGTH = 200
_DATA_SUFFIXES = frozenset({"json", "jsonl", "yaml", "yml", "xml", "svg", "po", "pot", "lock", "log", "css"})


def is_parsed(code: str) -> bool:
    return len(code) <= roles.MAX_CODE_CHARACTERS and not roles.is_minified(code)


def outline(path: str, text: str) -> list[NamedBlock]:
    """In order of their first lines, outer ones first."""
    suffix = roles.suffix(path)
    if roles.is_prose(path):
        markdown = suffix in roles.MARKDOWN_SUFFIXES or suffix in roles.DOCUMENT_SUFFIXES
        scopes = sections(split_lines(text), suffix, markdown=markdown)
    elif suffix in _DATA_SUFFIXES or not is_parsed(text):
        scopes = []
    else:
        scopes = definitions(suffix, text)
    scopes.sort(key=lambda scope: (scope.start_line, -scope.end_line))
    return [
        scope if len(scope.name) <= MAX_NAME_LENGTH else replace(scope, name=scope.name[:MAX_NAME_LENGTH])
        for scope in scopes
    ]


def nesting(scopes: Sequence[NamedBlock], lines: Iterable[int]) -> Iterator[tuple[NamedBlock, ...]]:
    """For each of some ascending lines, the scopes around it, outermost first."""
    around: list[NamedBlock] = []
    position = 0
    for line in lines:
        while position < len(scopes) and scopes[position].start_line <= line:
            while around and around[-1].end_line < scopes[position].start_line:
                around.pop()
            around.append(scopes[position])
            position += 1
        while around and around[-1].end_line < line:
            around.pop()
        yield tuple(around[-8:])
