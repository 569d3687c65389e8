"""From a model's Markdown to sections in which every sentence is cited and every box is a real definition."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import count, pairwise

from markdown_it.token import Token

from quoth.answers.answering.citing import Citer
from quoth.answers.answering.markdown import PARSER, clean
from quoth.answers.answering.markers import MARKER, SCHEME, join_claims
from quoth.answers.answering.parse_limit import limited_parsing
from quoth.answers.answering.research import Place, Research
from quoth.answers.answering.verification import Beginning, verify_part
from quoth.answers.tour.diagrams import flowchart_in
from quoth.base.evidence import Evidence
from quoth.knowledge.retrieval.excerpts import OutlinedFile
from quoth.knowledge.wiki import markup
from quoth.knowledge.wiki.tour.chapters import Block, Cited, Section

ROOT = "r1"
MAX_SECTIONS = 20
MAX_SENTENCES = 400
MAX_SENTENCE_CHARACTERS = 1500

_ANY = re.compile("")
_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).{1,400}?(?<!`)\1(?!`)")
_MARKERS = rf"(?: *{MARKER.pattern})"
_SENTENCE_END = re.compile(
    rf"""[。！？]{_MARKERS}*|(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?]["'”’)]*(?:{_MARKERS}+|(?= +[^a-z ]))"""
)


@dataclass
class _Part:
    """A paragraph, a list or a diagram, as the model wrote it."""

    # "", "-", "1." or "mermaid".
    form: str
    items: list[str] = field(default_factory=list)


class Checker:
    def __init__(self, research: Research, new_citer: Callable[[], Citer]) -> None:
        self._research = research
        self._tree = research.trees[ROOT]
        self._new_citer = new_citer
        self._outlined = cache(lambda path: OutlinedFile(research.open(Place(ROOT, path))))
        self._ids = count()
        self._sentences_left = MAX_SENTENCES
        # How many sentences and boxes were left out.
        self.dropped = 0

    def sections(self, markdown: str, begun_by: re.Pattern[str] = _ANY) -> Iterator[tuple[Section, bool]]:
        """Each with what passed, and whether the model wrote anything in it. Only a heading `begun_by` starts one."""
        with limited_parsing():
            written = _sections(PARSER.parse(clean(markdown)), begun_by)
        for heading, parts in written[:MAX_SECTIONS]:
            citer = self._new_citer()
            blocks = (
                self._diagram(p.items[0]) if p.form == "mermaid" else self._text(p, citer) for p in parts
            )
            yield Section(heading, [block for block in blocks if block.text]), bool(parts)

    def _text(self, part: _Part, citer: Citer) -> Block:
        cited: list[Evidence] = []
        items = []
        for item in part.items:
            sentences = [self._sentence(each, citer, cited) for each in sentences_in(item)]
            self.dropped += sentences.count("")
            if text := " ".join(filter(None, sentences)):
                items.append(markup.inline(text))
        bullets = (f"{number}." if part.form == "1." else part.form for number in count(1))
        lines = (f"{bullet} {item}".lstrip() for bullet, item in zip(bullets, items, strict=False))
        return Block("\n".join(lines), [*map(self._cited, cited)])

    def _sentence(self, sentence: str, citer: Citer, cited: list[Evidence]) -> str:
        """The sentence as safe Markdown, with its lines added to `cited`; or "" if it fails as an answer's would."""
        self._sentences_left -= 1
        if self._sentences_left < 0 or len(sentence) > MAX_SENTENCE_CHARACTERS:
            return ""
        verified = verify_part(join_claims([sentence]), citer, lambda: f"c{next(self._ids)}", Beginning())
        # The count of a search is evidence in an answer, but has no lines to watch.
        citations = (
            [each for each in verified.citations if each.evidence.kind == "source"] if verified else []
        )
        if verified is None or not citations:
            return ""
        by_address = {f"{SCHEME}//{each.id}": each.evidence for each in citations}
        pieces, is_in_link = [], False
        for token in PARSER.parseInline(verified.text)[0].children or ():
            if token.type in ("link_open", "link_close"):
                is_in_link = token.type == "link_open"
                if evidence := by_address.get(str(token.attrs.get("href"))):
                    cited += [evidence] * (evidence not in cited)
                    number = cited.index(evidence) + 1
                    pieces.append(f"[{number}](cite:{number})")
            elif token.type == "code_inline":
                pieces.append(markup.code(token.content))
            elif token.type in ("strong_open", "strong_close"):
                pieces.append("**")
            elif token.type == "text" and not is_in_link:
                pieces.append(markup.escaped(token.content))
        return markup.one_line("".join(pieces), 8 * MAX_SENTENCE_CHARACTERS)

    def _diagram(self, mermaid: str) -> Block:
        chart = flowchart_in(mermaid)
        defined = {name: found for name in chart.boxes if (found := self._definition(name))}
        arrows = {ends: label for ends, label in chart.arrows.items() if defined.keys() >= set(ends)}
        drawn = list(dict.fromkeys(end for ends in arrows for end in ends))
        self.dropped += len(chart.boxes) - len(drawn) if chart.boxes else 1
        if not arrows:
            return Block("", [])
        legend = " · ".join(f"{markup.code(name)} [{n}](cite:{n})" for n, name in enumerate(drawn, 1))
        text = f"{markup.flowchart(list(arrows), arrows)}\n\n{legend}"
        return Block(text, [self._cited(defined[name]) for name in drawn])

    def _definition(self, name: str) -> Evidence | None:
        """The line that defines a name. Of namesakes, one that the model has read."""
        found = self._research.roots.navigate([self._tree]).definitions(name[:200]) if name else []
        shown = self._research.evidence.issued.values()

        def nearness(path: str, line: int) -> int:
            own = (each for each in shown if each.path == path)
            return max((1 + (each.start_line <= line <= each.end_line) for each in own), default=0)

        best = max(found, key=lambda each: nearness(each.path, each.block.name_line), default=None)
        if best is None:
            return None
        return self._outlined(best.path).file.excerpt(best.block.name_line, best.block.name_line)

    def _cited(self, evidence: Evidence) -> Cited:
        file = self._outlined(evidence.path)
        around = file.around(evidence.start_line, evidence.end_line)
        return Cited.of(self._tree, evidence, file.full_name(around[-1]) if around else "")


def sentences_in(text: str) -> list[str]:
    """Each with the markers that follow its full stop."""
    text = " ".join(text.split())
    outside_code = _CODE_SPAN.sub(lambda span: "0" * len(span[0]), text)
    ends = [0, *(found.end() for found in _SENTENCE_END.finditer(outside_code)), len(text)]
    pieces = (text[start:end].strip() for start, end in pairwise(ends))
    return [piece for piece in pieces if any(map(str.isalnum, piece))]


def _sections(tokens: Sequence[Token], begun_by: re.Pattern[str]) -> list[tuple[str, list[_Part]]]:
    """Nested lists are flattened, and a table's rows become a list. Code blocks are left out."""
    sections: list[tuple[str, list[_Part]]] = [("", [])]
    forms = {"bullet_list_open": "-", "ordered_list_open": "1.", "table_open": "-", "paragraph_open": ""}
    for before, token in zip([None, *tokens], tokens, strict=False):
        parts = sections[-1][1]
        if token.type == "inline" and before and before.type == "heading_open":
            if before.tag != "h1" and begun_by.match(token.content):
                sections.append((markup.title_of(MARKER.sub("", token.content)), []))
        elif token.type == "fence" and token.info.strip().lower() == "mermaid" and not token.level:
            parts.append(_Part("mermaid", [token.content]))
        elif not token.level and token.type in (*forms, "blockquote_open"):
            parts.append(_Part(forms.get(token.type, "")))
        elif token.type in ("list_item_open", "tr_open") and parts:
            parts[-1].items.append("")
        elif token.type == "inline" and parts:
            so_far = parts[-1].items.pop() if parts[-1].items else ""
            joint = ": " if before and before.type in ("td_open", "th_open") and so_far else " "
            parts[-1].items.append(f"{so_far}{joint}{token.content}")
    return sections
