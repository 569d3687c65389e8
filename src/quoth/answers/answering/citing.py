"""From a marker to the lines that it cites. They are always lines that the model was shown."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache

from quoth.answers.answering.markers import Reference
from quoth.answers.answering.narrowing import FEW_LINES, MOST_LINES, Narrower, Nearness
from quoth.base.evidence import Evidence
from quoth.lib.documents import Document

# No honest answer has more. Further markers cite their evidence whole, so that checking stays quick.
MAX_NARROWED = 100


class Citer:
    """`document_of` gives the file behind evidence, which knows its pages and rows. No `nearness`, no narrowing."""

    def __init__(
        self,
        shown: Mapping[str, Evidence],
        document_of: Callable[[Evidence], Document],
        nearness: Nearness | None = None,
    ) -> None:
        self.shown = shown
        self._document_of = cache(document_of)
        self._nearness = nearness
        self._narrowed = 0

    def cite(self, reference: Reference, claim: str) -> list[Evidence]:
        """What a reference stands for in this claim. Nothing, if none of it was shown."""
        evidence = self.shown.get(reference.evidence_id)
        if evidence is None:
            return []
        if not evidence.is_lines_of_a_file:
            return [evidence]
        if reference.lines is None:
            return self._needed(evidence, claim)
        first, last = reference.lines
        # Of two reads of one file, models sometimes name the wrong one.
        reads = [evidence, *(each for each in self.shown.values() if _is_same_file(each, evidence))]
        evidence = max(reads, key=lambda read: min(last, read.end_line) - max(first, read.start_line))
        first, last = max(first, evidence.start_line), min(last, evidence.end_line)
        if first > last:
            return []
        named = self._part(evidence, first, last)
        return [named] if last - first < MOST_LINES else self._needed(named, claim)

    def may_narrow(self, reference: Reference) -> bool:
        """Whether what it cites may depend on its claim's words."""
        evidence = self.shown.get(reference.evidence_id)
        if evidence is None or not evidence.is_lines_of_a_file:
            return False
        if reference.lines is None:
            return evidence.end_line - evidence.start_line >= FEW_LINES
        return reference.lines[1] - reference.lines[0] >= MOST_LINES

    def _needed(self, evidence: Evidence, claim: str) -> list[Evidence]:
        self._narrowed += 1
        if self._nearness is None or self._narrowed > MAX_NARROWED:
            return [evidence]
        return [self._part(evidence, *lines) for lines in Narrower(evidence, self._nearness).needed_by(claim)]

    def _part(self, evidence: Evidence, first: int, last: int) -> Evidence:
        if (first, last) == (evidence.start_line, evidence.end_line):
            return evidence
        document = self._document_of(evidence)
        lines = evidence.text.split("\n")[first - evidence.start_line : last - evidence.start_line + 1]
        return replace(
            evidence,
            start_line=first,
            end_line=last,
            text="\n".join(lines),
            locator=document.locate(first, last),
            table_header=document.table_header(first),
        )


def _is_same_file(one: Evidence, other: Evidence) -> bool:
    same = ("kind", "source_id", "revision", "path", "version")
    return all(getattr(one, name) == getattr(other, name) for name in same)
