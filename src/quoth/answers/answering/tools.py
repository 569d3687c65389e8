"""The tools that only the model has: opening another revision, and ending the turn."""

from typing import Literal

from pydantic import Field

from quoth.answers.answering.markers import MARKER, has_content
from quoth.answers.answering.research import Draft
from quoth.answers.answering.roots import names_ref
from quoth.answers.answering.tool_context import LoopContext
from quoth.base.progress import Step
from quoth.knowledge.connectors.registry import connector_for
from quoth.knowledge.retrieval.tools.results import Json
from quoth.knowledge.retrieval.tools.tool import ModelText, Offer, Tool


class Ref(Tool[LoopContext]):
    """Open a Git branch, tag or commit of a root as a new root."""

    offers = {"model": Offer("knowledge_ref")}
    points_at = "source"

    kind: Literal["branch", "tag", "commit"]
    name: ModelText

    def expected_bytes(self, context: LoopContext) -> int:
        return 0

    def run(self, context: LoopContext) -> Json:
        research = context.research
        context.report(Step("opening_ref", self.name))
        if self.kind == "commit":
            tree = research.roots.at_commit(context.tree(), self.name)
        else:
            tree = research.roots.at_ref(context.tree(), self.kind, self.name, context.question)
        return research.describe_root(research.add_root(tree))


class Ending(Tool[LoopContext]):
    """A tool that is not run, but ends the turn. It must be the only call in its reply."""

    def draft(self, *, is_budget_spent: bool) -> Draft:
        raise NotImplementedError


class Answer(Ending):
    """Give the final answer. Call it alone."""

    offers = {"model": Offer("knowledge_answer")}
    rules = {
        "claim_empty": "Every claim must state something; evidence markers alone are not a claim.",
        "switch_not_allowed": "Leave switch_to out unless it is a mirrored branch root that switch_request asks for.",
    }

    claims: list[str] = Field(min_length=1, description="Markdown paragraphs, with [E1] after what E1 shows")
    switch_to: str | None = Field(
        None, description="Only if asked to switch the source's branch: that branch's root"
    )
    switch_request: str | None = Field(None, description="The user's words that ask for it, verbatim")
    remember: str | None = Field(
        None, description="Only a lasting fact that the user gave about themselves, verbatim"
    )

    def check(self, context: LoopContext) -> None:
        citing = [claim for claim in self.claims if MARKER.search(claim)]
        if not all(map(has_content, citing or ["\n\n".join(self.claims)])):
            raise self.broken("claim_empty", "claims")
        if self.switch_to is not None and not _may_switch_to(
            self.switch_to, self.switch_request or "", context
        ):
            raise self.broken("switch_not_allowed", "switch_to")

    def draft(self, *, is_budget_spent: bool) -> Draft:
        return Draft(self.claims, switch_to=self.switch_to, remember=self.remember)


class NoAnswer(Ending):
    """End without an answer, when the sources do not hold one. Call it alone."""

    offers = {"model": Offer("knowledge_no_answer")}

    # Never used: Gemini and llama.cpp can refuse a tool that has no arguments at all.
    reason: str | None = None

    def draft(self, *, is_budget_spent: bool) -> Draft:
        return Draft(warnings=["budget_spent"] if is_budget_spent else [])


def _may_switch_to(root: str, request: str, context: LoopContext) -> bool:
    """Whether the root is a branch that the model opened, and that the person's own request names."""
    tree = context.research.trees.get(root)
    if tree is None or root in context.research.first_roots or tree.revision.ref_kind != "branch":
        return False
    name, request = str(tree.revision.ref_name), " ".join(request.split())
    is_quoted = request in " ".join(context.question.split()) and names_ref(context.question, name)
    # A name alone asks for nothing.
    asks = names_ref(request, name) and any(map(str.isalnum, request.replace(name, "")))
    return is_quoted and asks and connector_for(tree.kind).follows_branch
