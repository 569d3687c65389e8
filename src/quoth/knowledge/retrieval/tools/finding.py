"""The tool that searches."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from pydantic import Field

from quoth.base.evidence import encoding_warning
from quoth.knowledge.retrieval.counts import count_evidence
from quoth.knowledge.retrieval.finding import Mode, Query
from quoth.knowledge.retrieval.previews import PREVIEW_CHARACTERS, cut, part_around
from quoth.knowledge.retrieval.tools.results import Json, describe_lines, numbered, shortened
from quoth.knowledge.retrieval.tools.showing import Hit, OpenFiles, Shown, by_file
from quoth.knowledge.retrieval.tools.tool import (
    FILE,
    LINES,
    ModelText,
    Offer,
    Offset,
    Text,
    Tool,
    ToolContext,
)
from quoth.knowledge.retrieval.tree import Tree
from quoth.lib.index.results import INDEX_BUILDING, SCAN_STOPPED, Results

MAX_FILE_COUNTS = 20
# Every page is found by finding all that come before it.
MAX_OFFSET = 10_000
# The characters of their definitions that the best hits may bring, and the share of the room that one may fill.
ALLOWANCES = (2400, 1600, 1200)
LARGEST_SHARE = 0.25
# With more exact matches than this, the caller is after the list and not the code around them.
FEW_MATCHES = 6
# What an agent sees of the other hits: this many lines, of which two come before the most telling one.
AGENT_LINES = 8


class _DefaultLimits(NamedTuple):
    ranked: int
    other: int


_LIMITS = {"model": _DefaultLimits(ranked=10, other=50), "agent": _DefaultLimits(ranked=8, other=8)}


class Search(Tool[ToolContext]):
    """Search code and documents. The best hits come with their whole definition."""

    offers = {
        "model": Offer(
            "knowledge_search",
            "Search. The best hits come with their whole definition, the rest with one line.",
            without={"limit"},
            required={"query": ModelText},
        ),
        "agent": Offer("search", without={"exclude"}),
    }
    points_at = "sources"
    returns = {
        "hits": [
            FILE | LINES | {"within": str, "within_lines": str, "column": int, "excerpt": str, "warning": str}
        ],
        "total": int,
        "total_at_least": int,
        "more": bool,
        "next_offset": int,
        "files": [FILE | {"hits": int}],
        "hint": str,
        "degraded": [str],
        "left_out": [str],
        "incomplete": str,
    }
    rules = {"offset_too_large": f"The offset can be at most {MAX_OFFSET:,}. Narrow the search instead."}

    query: Annotated[str, Field(min_length=1, max_length=4000)]
    mode: Mode = Field(
        "ranked",
        description="ranked (default): by relevance. exact: literal text. regex: RE2. files: by name.",
    )
    globs: list[Text] = Field([], max_length=50, description="Only these paths, like src/**; ! leaves out")
    exclude: list[Text] = []
    ignore_case: bool = False
    limit: int | None = Field(None, ge=1, le=50, description=f"Default: {_LIMITS['agent'].ranked}")
    offset: Offset = 0

    def check(self, context: ToolContext) -> None:
        if self.offset > MAX_OFFSET:
            raise self.broken("offset_too_large", "offset")

    def run(self, context: ToolContext) -> Json:
        limits, is_model = _LIMITS[context.audience], context.audience == "model"
        end = self.offset + (self.limit or (limits.ranked if self.mode == "ranked" else limits.other))
        query = Query(self.query, self.mode, self.globs, self.exclude, self.ignore_case, end, count_all=True)
        trees, found = context.find(query)
        matches = found.matches[self.offset :]
        hits = [] if self.mode == "files" else self._hits(context, found)
        counts = count_evidence(trees, query, found) if is_model else []

        def listed(shown: int) -> list[Json]:
            if self.mode == "files":
                return [context.name_file(trees[match.target], match.path) for match in matches[:shown]]
            if is_model:
                return by_file(context, (each for _, each in hits[:shown]))
            files = [hit.file for hit, _ in hits]
            grouped = sorted(hits[:shown], key=lambda pair: files.index(pair[0].file))
            return [self._for_agent(context, *pair) for pair in grouped]

        def render(shown: int) -> Json:
            result: Json = {"hits": listed(shown), "degraded": found.degraded or None}
            result["total" if found.total_is_exact else "total_at_least"] = found.total
            result["counts"] = [
                {"evidence": evidence, "source": evidence.source, "lines": lines}
                for evidence, lines in counts
            ] or None
            if SCAN_STOPPED in found.degraded or INDEX_BUILDING in found.degraded:
                result["incomplete"] = "Not every file was searched. Narrow with globs or a longer literal."
            if found.truncated or shown < len(matches):
                result |= {"more": True, "next_offset": self.offset + shown if shown else None}
                result["files"] = _file_counts(context, trees, found)[:shown] or None
                result["hint"] = "Narrow the query, the paths or the sources."
            return result

        return context.room.fit(render, len(matches))

    def _hits(self, context: ToolContext, found: Results) -> list[tuple[Hit, Shown]]:
        """This page's hits, each with what is to be shown of it."""
        files = OpenFiles(context.navigate())
        most = int(context.room.rough_characters * LARGEST_SHARE)
        wants_code = not self.offset and (self.mode == "ranked" or found.total <= FEW_MATCHES)
        allowances = [min(most, allowance) for allowance in ALLOWANCES if wants_code]
        hits = []
        for match in found.matches[self.offset :]:
            hit = Hit.of(files.open(match.target, match.path), match, self.query)
            hits.append(
                (hit, hit.widened(allowances.pop(0)) if allowances and hit.is_telling else hit.alone())
            )
        return hits

    def _for_agent(self, context: ToolContext, hit: Hit, shown: Shown) -> Json:
        file, passage = hit.file.file, hit.passage
        has_own_places = file.tree.has_places(file.entry)
        locator = file.document.locate(passage[0], passage[-1]) if has_own_places else None
        described = context.name_file(file.tree, file.path) | describe_lines(passage[0], passage[-1], locator)
        if not locator and (blocks := hit.file.around(hit.line, hit.line)):
            described["within"] = shortened(blocks[-1].name, 100)
            described["within_lines"] = f"{blocks[-1].start_line}-{blocks[-1].end_line}"
        first = max(passage[0], hit.line - 2)
        excerpt = []
        for number in sorted({*shown.lines, *range(first, min(first + AGENT_LINES, passage.stop))}):
            line = file.lines[number - 1]
            if len(line) > PREVIEW_CHARACTERS:
                part = part_around(line, self.query, PREVIEW_CHARACTERS)
                described |= {"column": part.start + 1} if number == hit.line else {}
                line = cut(line, part)
            excerpt.append(numbered([line], number))
        warning = encoding_warning(file.path, file.entry.guessed_encoding)
        return described | {"excerpt": "\n".join(excerpt), "warning": warning}


def _file_counts(context: ToolContext, trees: Sequence[Tree], found: Results) -> list[Json]:
    return [
        context.name_file(trees[target], path) | {"hits": count}
        for target, path, count in found.file_counts[:MAX_FILE_COUNTS]
    ]
