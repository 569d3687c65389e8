"""Where a name is used, by the syntax tree."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from quoth.lib.index.corpus import to_bytes
from quoth.lib.index.definitions import grammar_for, parse
from quoth.lib.index.roles import suffix
from quoth.lib.index.symbols import Definition, Symbols, split_name

ReferenceKind = Literal["call", "import", "subclass", "type", "use"]


@dataclass(frozen=True, slots=True)
class Reference:
    target: int
    path: str
    line: int
    text: str
    kind: ReferenceKind
    scope: Definition | None
    # Nothing but its spelling ties it to the definition.
    by_name: bool


@dataclass(frozen=True)
class References:
    page: list[Reference]
    total: int
    total_is_exact: bool


def find_references(
    symbols: Symbols, name: str, kinds: Collection[ReferenceKind], offset: int, limit: int
) -> References:
    every = (each for each in _references(symbols, split_name(name)[1]) if not kinds or each.kind in kinds)
    found = list(islice(every, offset + limit + 1))
    return References(found[offset : offset + limit], len(found), len(found) <= offset + limit)


def _references(symbols: Symbols, name: str) -> Iterator[Reference]:
    for file in symbols.mentioning(name):
        text = symbols.text(file)
        grammar, data = grammar_for(suffix(file.path), text), to_bytes(text)
        if not (grammar and (tree := parse(grammar, data))):
            continue
        lines, outline = text.split("\n"), symbols.outline(file)
        seen = {block.name_line for block in outline.named(name)}
        for match in re.finditer(re.escape(to_bytes(name)), data):
            node = tree.root_node.descendant_for_byte_range(*match.span())
            if not (node and node.byte_range == match.span() and node.type.endswith(("identifier", "name"))):
                continue
            if (line := node.start_point[0] + 1) not in seen:
                seen.add(line)
                scope = symbols.defined_by(file, block) if (block := outline.around(line)) else None
                kind: ReferenceKind = "call" if data.startswith(b"(", match.end()) else "use"
                yield Reference(*file, line, lines[line - 1], kind, scope, by_name=True)
