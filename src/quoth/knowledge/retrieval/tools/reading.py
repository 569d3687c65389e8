"""The tools that list a folder and read a file."""

from pydantic import Field

from quoth.base.evidence import MAX_EVIDENCE_BYTES
from quoth.base.progress import Step
from quoth.knowledge.retrieval.tools.results import Json, describe_lines, numbered, shortened
from quoth.knowledge.retrieval.tools.tool import Line, Offer, Offset, Tool, ToolContext

MAX_LISTED = {"model": 200, "agent": 2000}
DEFAULT_LINES = 200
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

    offset: Offset = Field(0, description="A listing's next_offset")

    def run(self, context: ToolContext) -> Json:
        tree, end = context.tree(), self.offset + MAX_LISTED[context.audience]
        context.report(Step("listing", f"{tree.name}/{context.path}"))
        children = tree.list(context.path)
        entries = [context.name_child(tree, child) for child in children[self.offset : end]]
        head = {"path": context.path, "total": len(children)}
        return context.room.page(head, "entries", entries, self.offset, has_more=end < len(children))


class Read(Tool[ToolContext]):
    """Read numbered lines of a file. PDFs, slides, sheets and other documents come as text. If the result has
    next_line, the file goes on from there."""

    offers = {
        "model": Offer(
            "knowledge_read",
            "Read up to 1000 lines of a file, or of root and path. Gives an evidence id to cite.",
            required={"start_line": Line, "end_line": Line},
        ),
        "agent": Offer("read_file"),
    }
    points_at = "file"
    max_result_bytes = MAX_EVIDENCE_BYTES
    rules = {"read_range_reversed": "end_line must not be less than start_line."}

    start_line: Line = 1
    end_line: Line | None = Field(None, description=f"Default: {DEFAULT_LINES} lines.")

    @property
    def last_line(self) -> int:
        return self.end_line or self.start_line + DEFAULT_LINES - 1

    def check(self, context: ToolContext) -> None:
        if self.last_line < self.start_line:
            raise self.broken("read_range_reversed", "end_line")

    def expected_bytes(self, context: ToolContext) -> int:
        entry = context.tree().contents.manifest.entries.get(context.path)
        if entry is None:
            return 0
        by_lines = EXPECTED_LINE_BYTES * (self.last_line - self.start_line + 1)
        # The size of a PDF or an Office file says nothing about its text.
        return by_lines if entry.is_converted else min(by_lines, 2 * entry.size)

    def run(self, context: ToolContext) -> Json:
        file = context.file()
        head = context.name_file(file.tree, file.path) | {"total_lines": len(file.lines)}
        if SHOWS_REVISION[context.audience]:
            head["revision"] = str(file.tree.revision)
        if not file.lines:
            return head | {"start_line": 1, "end_line": 0, "text": ""}

        def render(max_bytes: int) -> Json:
            evidence = file.excerpt(self.start_line, self.last_line, max_bytes)
            last = evidence.end_line
            ends_within_a_line = not evidence.text.endswith(file.lines[last - 1])
            is_cut = ends_within_a_line or last < min(self.last_line, len(file.lines))
            return {
                "evidence": evidence,
                **head,
                **describe_lines(evidence.start_line, last, evidence.locator),
                "truncated": is_cut or None,
                "next_line": last + 1 if last < len(file.lines) else None,
                "table_header": shortened(evidence.table_header or "", 2000) or None,
                "text": numbered(evidence.text.split("\n"), evidence.start_line),
            }

        whole = file.excerpt(self.start_line, self.last_line)
        result = context.room.fit(render, len(whole.text.encode()))
        context.report(Step("reading", f"{file.path}:{self.start_line}-{result['end_line']}"))
        return result
