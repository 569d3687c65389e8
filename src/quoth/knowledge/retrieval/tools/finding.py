"""The tool that searches."""

from typing import Annotated, NamedTuple

from pydantic import Field

from quoth.base.lines import split_lines
from quoth.knowledge.retrieval.finding import Mode, Query
from quoth.knowledge.retrieval.previews import PREVIEW_CHARACTERS, preview
from quoth.knowledge.retrieval.tools.results import Json, describe_lines, numbered, shortened
from quoth.knowledge.retrieval.tools.tool import ModelText, Offer, Text, Tool, ToolContext
from quoth.knowledge.retrieval.tree import Tree
from quoth.lib.index.results import INDEX_BUILDING, SCAN_STOPPED, Match

MAX_FILE_COUNTS = 20


class _Limits(NamedTuple):
    # For a call that gives no limit.
    ranked_hits: int
    other_hits: int
    excerpt_lines: int
    # How many of those stand before the hit's most telling line.
    lines_before: int
    # Whether a scan goes on past the last hit, to give an exact total.
    counts_all: bool


_LIMITS = {
    "model": _Limits(ranked_hits=15, other_hits=50, excerpt_lines=1, lines_before=0, counts_all=True),
    "agent": _Limits(ranked_hits=8, other_hits=8, excerpt_lines=8, lines_before=2, counts_all=False),
}


class Search(Tool[ToolContext]):
    """Search code and documents. Each hit gives a file, its lines and a short excerpt; pass its source, path
    and lines to read_file for the rest."""

    offers = {
        "model": Offer(
            "knowledge_search",
            "Find where to read. Results cannot be cited.",
            without={"limit"},
            required={"query": ModelText},
        ),
        "agent": Offer("search", without={"exclude"}),
    }
    points_at = "sources"

    query: Annotated[str, Field(min_length=1, max_length=4000)]
    mode: Mode = Field(
        "ranked",
        description="ranked (default): by relevance. exact: literal text. regex: RE2. files: by name.",
    )
    globs: list[Text] = Field([], max_length=50, description="Only these paths, like src/**; ! leaves out")
    exclude: list[Text] = []
    ignore_case: bool = False
    limit: int | None = Field(None, ge=1, le=50, description=f"Default: {_LIMITS['agent'].ranked_hits}")

    def run(self, context: ToolContext) -> Json:
        limits = _LIMITS[context.audience]
        limit = self.limit or (limits.ranked_hits if self.mode == "ranked" else limits.other_hits)
        query = Query(
            self.query, self.mode, self.globs, self.exclude, self.ignore_case, limit, limits.counts_all
        )
        trees, found = context.find(query)
        hits = [self._hit(context, trees[match.target], match) for match in found.matches]
        files = [
            context.name_file(trees[target], path) | {"hits": count}
            for target, path, count in found.file_counts[:MAX_FILE_COUNTS]
        ]

        def render(shown: int) -> Json:
            result: Json = {"hits": hits[:shown], "degraded": found.degraded or None}
            if SCAN_STOPPED in found.degraded or INDEX_BUILDING in found.degraded:
                result["incomplete"] = "Not every file was searched. Narrow with globs or a longer literal."
            if found.truncated or shown < len(hits):
                result["more"] = True
                result["total" if found.total_is_exact else "total_at_least"] = found.total
                result["files"] = files[:shown] or None
                result["hint"] = "Narrow the query, the paths or the sources."
            return result

        return context.room.fit(render, len(hits))

    def _hit(self, context: ToolContext, tree: Tree, match: Match) -> Json:
        hit = context.name_file(tree, match.path)
        if not match.start_line:
            return hit
        locator = None
        if tree.contents.manifest.entries[match.path].is_converted:
            locator = tree.open(match.path).document.locate(match.start_line, match.end_line)
        hit |= describe_lines(match.start_line, match.end_line, locator)

        best, _ = preview(match.text, self.query)
        # A hit can span several short definitions, and only the first is known.
        if (scope := match.scope) and not locator and match.start_line + best <= scope.end_line:
            hit["within"] = shortened(scope.name, 100)
            hit["within_lines"] = f"{scope.start_line}-{scope.end_line}"

        limits = _LIMITS[context.audience]
        first = max(0, best - limits.lines_before)
        lines = [
            line if len(line) <= PREVIEW_CHARACTERS else preview(line, self.query)[1]
            for line in split_lines(match.text)[first : first + limits.excerpt_lines]
        ]
        return hit | {"excerpt": numbered(lines, match.start_line + first)}
