"""From a marker to the lines that it cites. They are always lines that the model was shown."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from quoth.answers.answering.markers import Reference
from quoth.base.evidence import Evidence
from quoth.lib.documents import Document


@dataclass(frozen=True)
class Citer:
    shown: Mapping[str, Evidence]
    # The document that a piece of evidence was read from, which knows its pages, rows and headings.
    document_of: Callable[[Evidence], Document]

    def cite(self, reference: Reference) -> list[Evidence]:
        """What a reference stands for. Nothing, if none of it was shown."""
        evidence = self.shown.get(reference.evidence_id)
        if evidence is None:
            return []
        if reference.lines is None or not evidence.is_lines_of_a_file:
            return [evidence]
        first, last = reference.lines
        # Of two reads of one file, models sometimes name the wrong one.
        reads = [evidence, *(each for each in self.shown.values() if _is_same_file(each, evidence))]
        evidence = max(reads, key=lambda read: min(last, read.end_line) - max(first, read.start_line))
        first, last = max(first, evidence.start_line), min(last, evidence.end_line)
        return [self._part(evidence, first, last)] if first <= last else []

    def _part(self, evidence: Evidence, first: int, last: int) -> Evidence:
        if (first, last) == (evidence.start_line, evidence.end_line):
            return evidence
        document = self.document_of(evidence)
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
