"""An answer as Markdown for a renderer that we do not control."""

import re
from typing import Any

from quoth.answers.answering.bare_addresses import with_addresses_as_code
from quoth.answers.answering.declining import CLOSEST, NO_ANSWER, what_to_try
from quoth.answers.answering.markdown import is_escaped, kinds_at
from quoth.answers.answering.markers import CITATION_LINK
from quoth.answers.answering.verification import WARNINGS
from quoth.answers.conversations.addresses import AnswerLinks
from quoth.answers.conversations.answers import Answer, Citation
from quoth.knowledge.wiki.markup import code

_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_LEFT_OUT = {
    "sources_withheld": "Some sources were left out: their knowledge base does not allow this model.",
    "index_building": "An index is still being built, so some files were not searched.",
}


def message_of(answer: Answer, links: AnswerLinks) -> dict[str, Any]:
    urls = {each.id: links.citation(answer, each) for each in (*answer.citations, *answer.closest)}

    def marker(number: object, citation_id: str) -> str:
        # Left bare, a marker could join what follows it into a link.
        return f"[[{number}]]({urls[citation_id]})" if citation_id in urls else rf"\[{number}\]"

    if answer.status == "no_answer":
        blocks = [NO_ANSWER]
        if answer.closest:
            places = (f"- {marker(each.marker, each.id)} {code(_place(each))}" for each in answer.closest)
            blocks += [CLOSEST, "\n".join(places)]
        blocks.append(what_to_try(answer.answerer))
    else:
        kinds = {citation.kind for citation in answer.citations}
        origin = "generated wiki" if "wiki" in kinds else "guide" if "guide" in kinds else "sources"
        blocks = [f"Quoted from the {origin}, with no model:"] * (answer.answerer == "quotes")
        text = _without_html(with_addresses_as_code(answer.text))
        blocks.append(CITATION_LINK.sub(lambda link: marker(link[1], link[2]), text))
    blocks += [f"Warning: {WARNINGS[warning]}" for warning in answer.warnings]
    blocks += [note for cause, note in _LEFT_OUT.items() if cause in answer.degraded]
    if answer.proposal or (answer.memory and answer.memory.text):
        blocks.append("This answer proposes a change. Nothing happens until you confirm it in Quoth.")
    if answer.citations:
        blocks.append("Sources:")
        blocks.append("\n".join(f"- {marker(c.marker, c.id)} {code(_place(c))}" for c in answer.citations))
    # The client sends this back with the next question, which is how that finds its conversation.
    blocks.append(f"[Open in Quoth]({links.conversation(answer)}#{answer.id})")
    content = "\n\n".join(blocks)
    annotations = [
        {
            "type": "url_citation",
            "url_citation": {
                "url": urls[citation.id],
                "title": _place(citation),
                "start_index": (start := content.find(link := marker(citation.marker, citation.id))),
                "end_index": start + len(link),
            },
        }
        for citation in answer.citations
    ]
    return {"role": "assistant", "content": content, "annotations": annotations}


def _without_html(text: str) -> str:
    """In Quoth's own Markdown a tag is text. Elsewhere it would be obeyed, or hidden."""
    starts = [tag.start() for tag in _TAG.finditer(text) if not is_escaped(text, tag.start())]
    live = {start for start, kind in zip(starts, kinds_at(text, starts), strict=True) if kind != "code"}
    return _TAG.sub(lambda tag: "&lt;" if tag.start() in live else "<", text)


def _place(citation: Citation) -> str:
    if citation.kind == "wiki":
        return f"Generated wiki page, not an original: {citation.locator or citation.path}"
    if not citation.path:
        return f"{citation.source}, {citation.revision_label}"
    if citation.kind == "diff":
        return f"{citation.source}: {citation.path}, diff of {citation.revision_label}"
    first, last = citation.start_line, citation.end_line
    lines = f"line {first}" if first == last else f"lines {first}–{last}"
    is_numbered = citation.locator is not None and citation.locator.to_json().keys() != {"heading"}
    return f"{citation.source}: {citation.path}, {citation.locator if is_numbered else lines}"
