"""The `quotes` answerer: the sources' own words, with no model."""

from quoth.answers.answering.commits import FoundCommit, find_commits
from quoth.answers.answering.markdown import literal
from quoth.answers.answering.quoting import quote_passages
from quoth.answers.answering.research import Draft, Place, Question, Research
from quoth.answers.answering.wiki import opening_of, starting_pages
from quoth.lib.index.words import query_terms, terms

MAX_OVERVIEW_BYTES = 5000


def quotes(research: Research, question: Question) -> Draft:
    """Quote a wiki page, or the commits and the thoughts that answer the question best."""
    # No model reads the context, but building it keeps the summary up to date for follow-ups and outside agents.
    question.context.for_role("router")
    asked = question.topic.asked
    if wiki_pages := starting_pages(research, asked):
        return Draft([_page_claim(research, page) for page in wiki_pages])
    history = find_commits(research, asked)
    quoted = Draft()
    if all(commit.is_guess for commit in history.commits):
        quoted = quote_passages(research, question.topic)
    if not history.commits:
        return Draft(quoted.claims, history.warnings, closest=quoted.closest)
    # Text that speaks of the very event comes before the commit that merely wrote it down.
    claims = [claim for claim in quoted.claims if set(query_terms(asked)) <= set(terms(claim))]
    return Draft(claims + _commit_claims(research, history.commits), history.warnings)


def _page_claim(research: Research, page: Place) -> str:
    opening = opening_of(research, page, MAX_OVERVIEW_BYTES)
    return f"{research.roots.wiki.markdown(opening)}\n\n[{research.issue(opening)}]"


def _commit_claims(research: Research, commits: list[FoundCommit]) -> list[str]:
    """A list of commits by their first lines; a lone one with the rest of its message, which says why."""
    items = []
    for found in commits:
        commit = found.commit
        # The evidence is a header, a blank line and then the message.
        _, _, message = found.message.text.partition("\n\n")
        title, _, body = message.partition("\n")
        markers = "".join(f"[{research.evidence.name(evidence)}]" for evidence in found.evidence)
        line = (
            f"{commit.date.date()}, {literal(commit.author)}, `{commit.id[:10]}`: {literal(title)} {markers}"
        )
        if len(commits) == 1:
            return [line, f"> {literal(body)}"] if body.strip() else [line]
        items.append(f"- {line}")
    return ["\n".join(items)] if items else []
