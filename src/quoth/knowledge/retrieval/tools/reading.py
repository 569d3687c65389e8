"""The tools that list a folder and read a file."""

from dataclasses import replace

from pydantic import Field

from quoth.base.errors import InvalidInput, NotFound
from quoth.base.evidence import MAX_EVIDENCE_BYTES, encoding_warning
from quoth.base.progress import Step
from quoth.knowledge.retrieval.excerpts import ROUTINES, OutlinedFile
from quoth.knowledge.retrieval.tools.results import Json, describe_lines, numbered, shortened
from quoth.knowledge.retrieval.tools.showing import MAX_MEMBERS_CHARACTERS, label, list_members
from quoth.knowledge.retrieval.tools.tool import (
    FILE,
    LINES,
    PAGE,
    Line,
    Offer,
    Offset,
    Text,
    Tool,
    ToolContext,
)
from quoth.knowledge.retrieval.tree import File

MAX_LISTED = {"model": 200, "agent": 2000}
DEFAULT_LINES = 200
SMALL_FILE_LINES = 300
# A large file, or a class of more characters than this, is read as these first lines and an outline.
SYMBOL_CHARACTERS = 8000
HEAD_LINES = 50
OUTLINE_CHARACTERS = 3000
# How much of a very long line is read from a column.
PART_CHARACTERS = 4000
MAX_NAMESAKES = 6
# A model's roots are pinned, so a revision would tell it nothing.
SHOWS_REVISION = {"model": False, "agent": True}
EXPECTED_LINE_BYTES = 200


class List(Tool[ToolContext]):
    """List one folder of a source. Folders end in a slash."""

    offers = {
        "model": Offer("knowledge_list", "List the top of a root, or a directory from an earlier listing."),
        "agent": Offer("list_files"),
    }
    points_at = "folder"
    returns = PAGE | {"path": str, "total": int, "entries": [str]}

    offset: Offset = 0

    def run(self, context: ToolContext) -> Json:
        tree, end = context.tree(), self.offset + MAX_LISTED[context.audience]
        context.report(Step("listing", f"{tree.name}/{context.path}", source_id=tree.source_id))
        children = context.children()
        entries = [context.name_child(*child) for child in children[self.offset : end]]
        head = {"path": context.path, "total": len(children)}
        return context.room.page(head, "entries", entries, self.offset, has_more=end < len(children))


class Read(Tool[ToolContext]):
    """Read a file's lines, or one definition or section. Documents come as text. Go on from next_line."""

    offers = {
        "model": Offer(
            "knowledge_read",
            "Read a symbol, with or without its file; or up to 1000 lines of a file or path. "
            "With neither: a small file whole, or a large one's start and outline.",
        ),
        "agent": Offer("read_file"),
    }
    points_at = "file"
    returns = {
        **FILE,
        **LINES,
        "total_lines": int,
        "revision": str,
        "truncated": bool,
        "next_line": int,
        "column": int,
        "next_column": int,
        "within": str,
        "also_defined_at": str,
        "members": str,
        "table_header": str,
        "warning": str,
        "text": str,
    }
    max_result_bytes = MAX_EVIDENCE_BYTES
    rules = {
        "read_range_reversed": "end_line must not be less than start_line.",
        "read_target_missing": "Give a file, a path or a symbol.",
    }

    symbol: Text = Field("", description="A definition, like Cart.add, or a heading")
    start_line: Line = 1
    end_line: Line | None = None
    column: Line | None = Field(None, description="Read start_line alone, from this character")

    @property
    def last_line(self) -> int:
        return self.end_line or self.start_line + DEFAULT_LINES - 1

    @property
    def has_lines(self) -> bool:
        return bool(self.start_line > 1 or self.end_line or self.column)

    def check(self, context: ToolContext) -> None:
        if not (context.path or self.symbol):
            raise self.broken("read_target_missing")
        if self.last_line < self.start_line:
            raise self.broken("read_range_reversed", "end_line")

    def expected_bytes(self, context: ToolContext) -> int:
        if not context.path:
            return SYMBOL_CHARACTERS
        entry = context.tree().contents.manifest.entries.get(context.path)
        if entry is None:
            return 0
        by_lines = EXPECTED_LINE_BYTES * (self.last_line - self.start_line + 1)
        # The size of a PDF or an Office file says nothing about its text.
        return by_lines if entry.is_converted else min(by_lines, 2 * entry.size)

    def run(self, context: ToolContext) -> Json:
        if self.symbol and not (self.has_lines and context.path):
            return self._read_symbol(context)
        file = context.file()
        if self.has_lines:
            return self._read(context, file, self.start_line, self.last_line, {})
        if len(file.lines) <= SMALL_FILE_LINES:
            return self._read(context, file, 1, SMALL_FILE_LINES, {})
        members = list_members(OutlinedFile(file), None, _outline_room(context))
        last = HEAD_LINES if members and context.audience == "model" else DEFAULT_LINES
        return self._read(context, file, 1, last, {"members": members})

    def _read_symbol(self, context: ToolContext) -> Json:
        file, elsewhere = (context.file(), []) if context.path else self._defining_file(context)
        outlined = OutlinedFile(file)
        if not (blocks := outlined.named(self.symbol)):
            members = list_members(outlined, None, MAX_MEMBERS_CHARACTERS)
            remedy = f"It has: {members}." if members else "Search for it."
            raise NotFound("That file defines no such symbol.", remedy, code="symbol_not_found")
        # Of a function's overloads, the longest is the one with a body.
        block = max(blocks, key=lambda each: each.end_line - each.start_line)
        others = [label(outlined, each) for each in blocks if each != block] + elsewhere
        about: Json = {
            "within": label(outlined, block),
            "also_defined_at": shortened(", ".join(others), MAX_MEMBERS_CHARACTERS) or None,
        }
        span, members_inside = outlined.span(block), outlined.members(block)
        last = span[-1]
        if members_inside and block.kind not in ROUTINES and outlined.size(span) > SYMBOL_CHARACTERS:
            about["members"] = list_members(outlined, block, _outline_room(context))
            last = min(last, span[0] + HEAD_LINES - 1)
        return self._read(context, file, span[0], last, about)

    def _defining_file(self, context: ToolContext) -> tuple[File, list[str]]:
        """The first file that defines the symbol, and where else it is defined."""
        navigation = context.navigate()
        if not (found := navigation.definitions(self.symbol)):
            raise NotFound("No definition has that name.", "Search for it.", code="symbol_not_found")
        elsewhere = []
        for each in [each for each in found if each.file != found[0].file][:MAX_NAMESAKES]:
            named = context.name_file(navigation.trees[each.target], each.path)
            elsewhere.append(f"{each.qualified_name} in {' '.join(named.values())}")
        return navigation.trees[found[0].target].open(found[0].path), elsewhere

    def _read(self, context: ToolContext, file: File, first: int, last: int, about: Json) -> Json:
        head = context.name_file(file.tree, file.path) | {"total_lines": len(file.lines)} | about
        if SHOWS_REVISION[context.audience]:
            head["revision"] = str(file.tree.revision)
        if not file.lines:
            return head | {"start_line": 1, "end_line": 0, "text": ""}
        whole = file.excerpt(first, first if self.column else last)
        skipped = (self.column or 1) - 1
        if self.column and skipped >= (length := len(file.lines[first - 1])):
            raise InvalidInput(f"Line {first} has {length:,} characters.", code="range_outside_file")
        part = file.lines[first - 1][skipped : skipped + PART_CHARACTERS].encode()

        def render(max_bytes: int) -> Json:
            if self.column:
                evidence = replace(whole, text=part[:max_bytes].decode(errors="ignore"))
            else:
                evidence = file.excerpt(first, last, max_bytes)
            end = evidence.end_line
            reached = skipped + len(evidence.text)
            ends_within_a_line = end == first and reached < len(file.lines[first - 1])
            is_cut = ends_within_a_line or (not self.column and end < min(last, len(file.lines)))
            return {
                "evidence": evidence,
                **head,
                **describe_lines(first, end, evidence.locator),
                "column": self.column,
                "truncated": is_cut or None,
                "next_column": reached + 1 if ends_within_a_line else None,
                "next_line": end + 1 if end < len(file.lines) else None,
                "table_header": shortened(evidence.table_header or "", 2000) or None,
                "warning": encoding_warning(file.path, evidence.guessed_encoding),
                "text": numbered(evidence.text.split("\n"), first),
            }

        result = context.room.fit(render, len(part if self.column else whole.text.encode()))
        lines = f"{file.path}:{first}-{result['end_line']}"
        context.report(Step("reading", lines, source_id=whole.source_id))
        return result


def _outline_room(context: ToolContext) -> int:
    return min(OUTLINE_CHARACTERS, context.room.rough_characters // 3)
