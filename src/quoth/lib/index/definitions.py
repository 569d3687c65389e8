"""Definitions in source code: parsed where there is a grammar, and found by keyword elsewhere."""

import importlib
import re
import time
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from quoth.base.lines import split_lines
from quoth.lib.index.corpus import to_bytes
from quoth.lib.index.grammars import GRAMMARS, Grammar
from quoth.lib.index.results import NamedBlock

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query, Tree

# Error recovery can take minutes on text that is not the language that its name claims.
MAX_PARSE_SECONDS = 10.0
MAX_NESTING = 40
_READ_SIZE = 1 << 14

_CPP_HEADER = re.compile(r"^[ \t]*(?:template ?<|namespace\b[ \w:]*(?:\{|\r?$)|public:)", re.MULTILINE)
# From an opening brace in an unindented line, over all the indented lines, labels and directives after it.
_C_BODY = re.compile(r"(?:^\w.*(?:=|\)) ?|\)\r?\n)\{\r?\n((?:[ \t#\r].*\n|\w+:.*\n|\n)*+)", re.MULTILINE)
_KINDS = {
    "function": "def defp defmacro defmacrop defn defn- defun fn fun func function proc sub subroutine rpc",
    "class": "class object actor record contract mixin",
    "struct": "struct message",
    "interface": "interface trait protocol defprotocol service",
    "enum": "enum",
    "type": "type typealias newtype data",
    "module": "module defmodule",
    "impl": "extension defimpl",
}
_KIND_OF_KEYWORD = {keyword: kind for kind, keywords in _KINDS.items() for keyword in keywords.split()}
_MODIFIERS = (
    "pub public private protected internal fileprivate open static final abstract sealed override export "
    "local async inline extern implicit case mutating class default"
)
_KEYWORD_DEFINITION = re.compile(
    rf"[ \t]*\(?(?:(?:@\w+|{'|'.join(_MODIFIERS.split())})(?:\[\w+\])? ){{0,5}}"
    rf"(?P<keyword>{'|'.join(_KIND_OF_KEYWORD)}) +(?:\w+[.:])*(?P<name>[^\W\d][\w-]*[?!]?)"
    r"(?= *(?:[(\[{<:=,]|$|(?:do|extends|where|with|when|implements|[a-z])\b))"
    r"|(?P<shell>[\w:-]+) ?\(\) *\{?$"
    r"|(?P<signature>[a-z_][\w']*) :: "
    r"|[ \t]*(?:pub )?const (?P<container>\w+) = (?:packed |extern )?(?:struct|enum|union)\b"
    r"|(?i:create (?:or replace )?(?:table|view|function|procedure) (?:if not exists )?)(?P<table>[\w.]+)"
)
_CLOSER = re.compile(r"[}\])]|end\b")


def grammar_for(suffix: str, text: str) -> Grammar | None:
    return GRAMMARS.get("cpp" if suffix == "h" and _CPP_HEADER.search(text) else suffix)


def definitions(suffix: str, text: str) -> list[NamedBlock]:
    grammar = grammar_for(suffix, text)
    if grammar is GRAMMARS["c"]:
        text = _C_BODY.sub(_emptied, text)
    parsed = _parsed_definitions(grammar, text) if grammar else None
    return list(_by_keyword(split_lines(text))) if parsed is None else parsed


def _emptied(body: re.Match[str]) -> str:
    """C defines nothing of note inside a function or a table, and they are most of the time spent parsing."""
    if not body.string.startswith("}", body.end()):
        return body[0]
    return body.string[body.start() : body.start(1)] + "\n" * body[1].count("\n")


@cache
def _load(grammar: Grammar) -> tuple["Language", "Query"]:
    from tree_sitter import Language, Query

    language = Language(getattr(importlib.import_module(grammar.module), grammar.function)())
    return language, Query(language, grammar.query)


def parse(grammar: Grammar, data: bytes) -> "Tree | None":
    """None if it takes too long."""
    from tree_sitter import Parser

    deadline = time.monotonic() + MAX_PARSE_SECONDS

    def read(offset: int, _: object) -> bytes:
        return data[offset : offset + _READ_SIZE] if time.monotonic() < deadline else b""

    tree = Parser(_load(grammar)[0]).parse(read)
    return tree if time.monotonic() < deadline else None


def _parsed_definitions(grammar: Grammar, text: str) -> list[NamedBlock] | None:
    from tree_sitter import QueryCursor

    data = to_bytes(text)
    if (tree := parse(grammar, data)) is None:
        return None
    cursor = QueryCursor(_load(grammar)[1], match_limit=256)
    cursor.set_max_start_depth(MAX_NESTING)
    found: dict[int, NamedBlock] = {}
    for _, captures in cursor.matches(tree.root_node):
        name_node = _innermost_name(captures.pop("name")[0])
        kind, (node, *_) = captures.popitem()
        name = data[name_node.start_byte : name_node.end_byte].decode(errors="replace")
        if name and "\n" not in name and (kind != "variable" or name_node.start_byte not in found):
            found[name_node.start_byte] = NamedBlock(name, kind, *_lines(node), name_node.start_point[0] + 1)
    scopes = list(found.values())
    if grammar is GRAMMARS["rs"]:
        scopes += _inside_macros(tree.root_node, data)
    return scopes


def _lines(node: "Node") -> tuple[int, int]:
    first = node.start_point[0] + 1
    row, column = node.end_point
    return first, max(first, row + (column > 0))


def _innermost_name(node: "Node") -> "Node":
    """`run` in `*Task<T>::run(int)`."""
    while node.named_child_count and node.type not in ("destructor_name", "operator_name"):
        inner = node.child_by_field_name("declarator") or node.child_by_field_name("name")
        inner = inner or node.child_by_field_name("type")
        if inner is None and node.type.endswith("_declarator"):
            inner = node.named_children[-1]
        if inner is None:
            break
        node = inner
    return node


def _inside_macros(root: "Node", data: bytes) -> Iterator[NamedBlock]:
    """Rust items wrapped in a macro call are only tokens to the parser."""
    for node in root.named_children:
        if node.type == "macro_invocation":
            body = data[node.start_byte : node.end_byte].decode(errors="replace")
            yield from _by_keyword(split_lines(body.replace("pub(crate)", "pub")), node.start_point[0] + 1)


def _by_keyword(lines: list[str], first_line: int = 1) -> Iterator[NamedBlock]:
    """A definition starts at its keyword and runs while the lines are indented further."""
    unfinished: list[tuple[int, str, str, int]] = []
    previous = first_line
    for number, line in enumerate(lines, first_line):
        code = line.strip()
        if not code:
            continue
        indent = len(line) - len(line.lstrip())
        closes = _CLOSER.match(code) is not None
        continues = code == "{" or (closes and code.endswith(("{", "=", ":", " do")))
        while unfinished and (indent < unfinished[-1][0] or (indent == unfinished[-1][0] and not continues)):
            opened_at, name, kind, start = unfinished.pop()
            yield NamedBlock(name, kind, start, number if closes and indent == opened_at else previous, start)
        if len(code) < 300 and (found := _KEYWORD_DEFINITION.match(line.rstrip())):
            group = found.lastgroup or "name"
            kind = _KIND_OF_KEYWORD.get(found["keyword"]) or ("function" if group[0] == "s" else "struct")
            unfinished.append((indent, found[group], kind, number))
        previous = number
    for _, name, kind, start in unfinished:
        yield NamedBlock(name, kind, start, previous, start)
