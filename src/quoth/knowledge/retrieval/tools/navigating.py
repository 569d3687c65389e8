"""The tool that follows names through code."""

from itertools import groupby
from typing import Literal

from pydantic import Field

from quoth.base.progress import Step
from quoth.knowledge.retrieval.navigation import MAX_DEPTH, Navigation
from quoth.knowledge.retrieval.tools.results import Json, shortened
from quoth.knowledge.retrieval.tools.showing import Hit, OpenFiles, Shown, by_file
from quoth.knowledge.retrieval.tools.tool import FILE, PAGE, Offer, Offset, Text, Tool, ToolContext
from quoth.lib.index.results import ReferenceKind

PAGE_SIZE = {"references": 40, "callers": 40, "subclasses": 40, "definitions": 20, "outline": 100}
# The characters that the first definitions may bring, and the share of the room that one may fill.
ALLOWANCES = (2400, 1200, 1200)
LARGEST_SHARE = 0.25

_KINDS: dict[str, list[ReferenceKind]] = {"references": [], "callers": ["call"], "subclasses": ["subclass"]}
_PASSAGE = {"kind": str, "of": str, "by_name": bool, "in": str, "where": str, "column": int, "text": str}

# What is shown of each result, and what is said about it.
Entries = list[tuple[Shown, Json]]


class Navigate(Tool[ToolContext]):
    """Follow a name through code by its syntax and imports, or outline a file. subclasses includes
    implementations and overrides. by_name: only the spelling matches."""

    offers = {
        "model": Offer(
            "knowledge_references", "Follow a name through code. by_name: only the spelling matches."
        ),
        "agent": Offer("navigate"),
    }
    points_at = "sources"
    needs_room = True
    max_result_bytes = 16 * 1024
    returns = {
        "hits": [FILE | {"passages": [_PASSAGE]}],
        "total": int,
        "total_at_least": int,
        "defined_at": [str],
        "incomplete": str,
        "left_out": [str],
    } | PAGE

    name: Text = Field(description="Like run or Flask.run; for outline, a path")
    find: Literal["references", "callers", "subclasses", "definitions", "outline"] = "references"
    depth: int = Field(1, ge=1, le=MAX_DEPTH)
    offset: Offset = 0

    def expected_bytes(self, context: ToolContext) -> int:
        return 8 * 1024

    def run(self, context: ToolContext) -> Json:
        context.report(Step("searching", self.name))
        navigation = context.navigate()
        if self.find in _KINDS:
            entries, total, head = self._references(navigation)
        else:
            entries, total, head = self._definitions(navigation, context.room.rough_characters)
        # One at a time, since neighbouring lines would be joined and lose their own labels.
        listed = []
        for shown, labels in entries:
            first, *others = by_file(context, [shown])[0]["passages"]
            listed.append((shown.file.file, [labels | first | {"table_header": None}, *others]))

        def render(count: int) -> Json:
            hits = [
                context.name_file(file.tree, file.path)
                | {"passages": [each for _, own in group for each in own]}
                for file, group in groupby(listed[:count], key=lambda pair: pair[0])
            ]
            following = self.offset + count
            return (
                head
                | {"hits": hits}
                | ({"truncated": True, "next_offset": following} if total > following else {})
            )

        return context.room.fit(render, len(listed))

    def _references(self, navigation: Navigation) -> tuple[Entries, int, Json]:
        found = navigation.references(
            self.name,
            kinds=_KINDS[self.find],
            depth=self.depth,
            offset=self.offset,
            limit=PAGE_SIZE[self.find],
            count_all=True,
        )
        files, entries = OpenFiles(navigation), []
        for each in found.page:
            hit = Hit(
                files.open(each.target, each.path), range(each.line, each.line + 1), each.line, self.name
            )
            kind = None if self.find == "callers" else each.kind
            entries.append((hit.alone(), {"kind": kind, "of": each.via, "by_name": each.by_name or None}))
        places = [
            f"{each.qualified_name} {each.path}:{each.block.name_line}" for each in found.definitions[:5]
        ]
        head = _totals(found.total, found.total_is_exact, found.is_incomplete)
        return entries, found.total, head | {"defined_at": [shortened(each, 200) for each in places]}

    def _definitions(self, navigation: Navigation, room: int) -> tuple[Entries, int, Json]:
        is_outline = self.find == "outline"
        found = navigation.outlines(self.name) if is_outline else navigation.definitions(self.name)
        allowances = [min(int(room * LARGEST_SHARE), each) for each in ALLOWANCES if not is_outline]
        files = OpenFiles(navigation)
        entries: Entries = []
        for each in found[self.offset : self.offset + PAGE_SIZE[self.find]]:
            block = each.block
            lines = range(block.start_line, block.end_line + 1)
            hit = Hit(files.open(*each.file), lines, block.name_line or block.start_line, block.name)
            entries.append((hit.widened(allowances.pop(0)) if allowances else hit.alone(), {}))
        return (
            entries,
            len(found),
            _totals(len(found), not navigation.was_cut_short, navigation.was_cut_short),
        )


def _totals(total: int, is_exact: bool, is_incomplete: bool) -> Json:
    warning = "Not everything was followed. Qualify the name, or lower the depth." if is_incomplete else None
    return {"total" if is_exact else "total_at_least": total, "incomplete": warning}
