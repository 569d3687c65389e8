"""Tools that list, search and read sources."""

from typing import Annotated

from pydantic import Field

from quoth.base.errors import InvalidInput
from quoth.base.lines import split_lines
from quoth.interfaces.mcp.tool import (
    MAX_CHARACTERS,
    InnerPath,
    Line,
    Name,
    Offset,
    Result,
    SourceName,
    SourceNames,
    Tool,
    fitting,
    paged,
    place,
    shortened,
)
from quoth.interfaces.mcp.visit import Visit
from quoth.knowledge.retrieval.browsing import browse
from quoth.knowledge.retrieval.finding import Hit, Hits, Mode, Query
from quoth.knowledge.retrieval.history import History
from quoth.knowledge.retrieval.previews import preview
from quoth.knowledge.retrieval.tree import Tree
from quoth.platform.access.lookups import knowledge_bases_for, sources_for, sources_named
from quoth.platform.metering.gateway import Caller

EXCERPT_LINES = 8
EXCERPT_LINE_CHARACTERS = 200
DEFAULT_LINES = 200


class ListSources(Tool):
    """List the repositories and sets of documents that you can use. One whose access is "ask" can be used
    only through the ask tool."""

    name = "list_sources"
    offset: Offset = 0

    def run(self, visit: Visit) -> Result:
        with visit.app.database.read() as db:
            sources = sources_for(db, visit.actor, "ask")
            readable = {source.id for source in sources_for(db, visit.actor, "read")}
            bases = {b.id: b.name for b in knowledge_bases_for(db, visit.actor, "viewer")}
        listed = (
            {
                "name": source.name,
                "id": source.id,
                "kind": "git" if source.kind in ("mirror", "checkout") else "documents",
                "knowledge_base": bases.get(source.knowledge_base_id),
                "files": source.file_count,
                "access": "read" if source.id in readable else "ask",
            }
            for source in sources[self.offset :]
        )
        return paged("sources", listed, self.offset, len(sources))


class Search(Tool):
    """Search code and documents. Each hit gives a file, its lines and a short excerpt; pass its source, path
    and lines to read_file for the rest."""

    name = "search"
    query: Annotated[str, Field(min_length=1, max_length=4000)]
    mode: Mode = Field(
        "ranked",
        description="ranked: a question or keywords. exact: literal text. regex: RE2. files: file names.",
    )
    sources: SourceNames = None
    globs: list[Name] = Field([], max_length=50, description="Only these paths, like src/**; ! leaves out.")
    ignore_case: bool = Field(False, description="For exact and regex.")
    limit: Annotated[int, Field(ge=1, le=50)] = 8

    def run(self, visit: Visit) -> Result:
        visit.catch_up()
        app = visit.app
        with app.database.read() as db:
            trees = app.trees.current(db, sources_named(db, visit.actor, "read", self.sources or None))
        query = Query(self.query, self.mode, self.globs, (), self.ignore_case, self.limit)
        hits = Hits(trees, app.finder.find(trees, query, Caller.waiting(visit.actor)))
        shown = fitting(map(self._shown, hits))
        more = hits.truncated or len(shown) < len(hits)
        return {"hits": shown, "more": more or None, "degraded": hits.degraded or None}

    def _shown(self, hit: Hit) -> Result:
        found = place(hit.source, hit.path, hit.start_line, hit.end_line, hit.locator)
        if not hit.start_line:
            return found
        best = preview(hit.text, self.query)[0]
        first = max(0, best - 2)
        lines = [
            line if len(line) <= EXCERPT_LINE_CHARACTERS else preview(line, self.query)[1]
            for line in split_lines(hit.text)[first : first + EXCERPT_LINES]
        ]
        within = None
        # A hit can span several short definitions, and only the first is named.
        if hit.scope and not hit.locator and hit.start_line + best <= hit.scope.end_line:
            within = shortened(hit.scope.name, 200)
        return found | {"within": within, "excerpt": "\n".join(_numbered(lines, hit.start_line + first))}


class _InTree(Tool):
    source: SourceName
    revision: Name | None = Field(None, description="A tag, branch or commit. Default: the present.")

    def tree(self, visit: Visit) -> Tree:
        visit.catch_up()
        app = visit.app
        tree = browse(app.database, app.trees, visit.actor, self.source, None).tree
        if self.revision is None:
            return tree
        commit = History(tree).resolve(self.revision)
        return browse(app.database, app.trees, visit.actor, tree.source_id, commit).tree


class ListFiles(_InTree):
    """List one folder of a source. Folders end in a slash."""

    name = "list_files"
    path: InnerPath = Field("", description="Default: the top folder.")
    offset: Offset = 0

    def run(self, visit: Visit) -> Result:
        children = self.tree(visit).list(inner_path(self.path))
        names = (
            child.name + {"directory": "/", "file": ""}.get(child.kind, f" ({child.kind}, no text)")
            for child in children[self.offset :]
        )
        return paged("entries", names, self.offset, len(children))


class ReadFile(_InTree):
    """Read numbered lines of a file. PDFs, slides, sheets and other documents come as text. If the result has
    next_line, the file goes on from there."""

    name = "read_file"
    path: InnerPath
    start_line: Line = 1
    end_line: Line | None = Field(None, description=f"Default: {DEFAULT_LINES} lines.")

    def run(self, visit: Visit) -> Result:
        tree = self.tree(visit)
        file, first = tree.open(inner_path(self.path)), self.start_line
        last = self.end_line or first + DEFAULT_LINES - 1
        if first > min(last, max(1, len(file.lines))):
            raise InvalidInput(
                f"{file.path} has {len(file.lines)} lines.",
                "Start within them, and not after end_line.",
                code="range_outside_file",
            )
        wanted = file.lines[first - 1 : min(last, first + MAX_CHARACTERS)]
        lines = fitting(_numbered([shortened(line, MAX_CHARACTERS) for line in wanted], first))
        last = first + len(lines) - 1
        locator = file.document.locate(first, last) if lines else None
        return place(tree.name, file.path, first, last, locator) | {
            "revision": str(tree.revision),
            "total_lines": len(file.lines),
            "next_line": last + 1 if last < len(file.lines) else None,
            "table_header": shortened(file.document.table_header(first) or "", 2000) or None,
            "text": "\n".join(lines),
        }


def inner_path(typed: str) -> str:
    return "/".join(part for part in typed.split("/") if part not in ("", "."))


def _numbered(lines: list[str], first: int) -> list[str]:
    return [f"{number}: {line.rstrip(chr(13))}" for number, line in enumerate(lines, first)]


TOOLS: tuple[type[Tool], ...] = (ListSources, Search, ListFiles, ReadFile)
