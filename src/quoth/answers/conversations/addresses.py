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
