"""Addresses in the web app, for answers that are shown in other programs."""

from dataclasses import dataclass

from quoth.answers.conversations.answers import Answer, Citation


@dataclass(frozen=True, slots=True)
class AnswerLinks:
    """They hold no secret: each opens only for the person who asked, while they may still see it."""

    base_url: str
    workspace_id: str

    def conversation(self, answer: Answer) -> str:
        return f"{self.base_url}/w/{self.workspace_id}/c/{answer.conversation_id}"

    def citation(self, answer: Answer, citation: Citation) -> str:
        return f"{self.conversation(answer)}?cited={citation.marker}.{citation.id}"


def place_of(citation: Citation) -> str:
    """Where a citation leads, in one line."""
    if citation.kind == "wiki":
        return f"Generated wiki page, not an original: {citation.locator or citation.path}"
    if not citation.path:
        return f"{citation.source}, {citation.revision_label}"
    if citation.kind == "diff":
        return f"{citation.source}: {citation.path}, diff of {citation.revision_label}"
    first, last = citation.start_line, citation.end_line
    lines = f"line {first}" if first == last else f"lines {first}–{last}"
    if (at := citation.locator) and at.title:
        parts = (at.page_path, str(at), at.edited_on and f"edited {at.edited_on}", at.url)
        return f"{citation.source}: {', '.join(filter(None, parts))}"
    if citation.locator and citation.locator.url:
        return f"{citation.source}: {citation.locator}, {citation.locator.url}"
    is_numbered = citation.locator is not None and citation.locator.to_json().keys() != {"heading"}
    return f"{citation.source}: {citation.path}, {citation.locator if is_numbered else lines}"
