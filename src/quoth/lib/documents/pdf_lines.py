"""A page's lines as PDFium has them, with their marks, and with right-to-left text in reading order."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from quoth.lib.documents.paragraphs import Line
from quoth.lib.documents.pdf_letters import LINE, Box, Letters
from quoth.lib.documents.pdf_looks import Looks
from quoth.lib.documents.pdf_marking import with_looks
from quoth.lib.documents.writer import squash

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
# These match a letter for each glyph: R and L by direction, N for a digit, J for what joins digits,
# T for what ends a number, and a dot for the rest.
_NUMBER = "T*N+(?:JN+)*T*"
_LEFT_TO_RIGHT_RUN = re.compile(f"N*L(?:[^R]*[LN])?T*|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile("R(?:[^L]*R)?")
_KINDS = {"R": "R", "AL": "R", "L": "L", "EN": "N", "AN": "N", "CS": "J", "ES": "J", "ET": "T"}
_MIRRORED = str.maketrans("()[]", ")(][")
_SOUND_LIGATURE = re.compile("\u0644[\u0622\u0623\u0625\u0627]|\u0627\u0644\u0644\u0647")
# In sizes of the type.
_LEAST_SPACE = 0.2


@dataclass(slots=True)
class _Glyph:
    text: str
    position: int
    box: Box

    @property
    def kind(self) -> str:
        return _KINDS.get(unicodedata.bidirectional(self.text[0]), ".")


def placed_lines(letters: Letters, looks: Looks) -> Iterator[Line]:
    text = letters.text
    is_mostly_right_to_left = 2 * len(RIGHT_TO_LEFT.findall(text)) > sum(map(str.isalpha, text))
    for found in LINE.finditer(text):
        positions = range(*found.span())
        parts, boxes = list(found[0]), [letters.box(positions[0]), letters.box(positions[-1])]
        order: list[int] | range = positions
        if RIGHT_TO_LEFT.search(found[0]) and letters.size(positions[0]):
            glyphs = _in_reading_order(_glyphs(letters, positions), is_mostly_right_to_left)
            parts, order = [glyph.text for glyph in glyphs], [glyph.position for glyph in glyphs]
            boxes = [glyph.box for glyph in glyphs]
        own = {index: looks[position] for index, position in enumerate(order) if position in looks}
        line = (with_looks(parts, own) if own else "".join(parts)).replace("\ufffe", "-")
        left, right = min(box.left for box in boxes), max(box.right for box in boxes)
        yield Line(squash(line), left, boxes[-1].top, right, boxes[-1].bottom)


def _glyphs(letters: Letters, positions: range) -> list[_Glyph]:
    """From left to right, as they are seen. PDFium reverses some words and not others, so only places count."""
    glyphs: list[_Glyph] = []
    accents = []
    for position in positions:
        glyph = _Glyph(letters.text[position], position, letters.box(position))
        if unicodedata.combining(glyph.text):
            accents.append(glyph)
        elif (
            glyphs and glyph.box == glyphs[-1].box and not (glyph.text.isspace() or glyphs[-1].text.isspace())
        ):
            glyphs[-1].text += glyph.text
        # The spaces that PDFium infers have no width, and are often misplaced.
        elif not glyph.text.isspace() or glyph.box.right > glyph.box.left:
            glyphs.append(glyph)
    for glyph in glyphs:
        # PDFium reverses the letters of a ligature, unless it is one that Unicode has a code for.
        if glyph.kind == "R" and not _SOUND_LIGATURE.fullmatch(glyph.text):
            glyph.text = glyph.text[::-1]
    bases = [glyph for glyph in glyphs if not glyph.text.isspace()]
    for accent in accents if bases else ():
        min(bases, key=lambda base: abs(base.box.middle[0] - accent.box.middle[0])).text += accent.text
    least_space = _LEAST_SPACE * letters.size(positions[0])
    spaced: list[_Glyph] = []
    for glyph in sorted(glyphs or accents, key=lambda glyph: glyph.box.middle[0]):
        before = spaced[-1] if spaced else glyph
        if glyph.box.left - before.box.right > least_space or (before.kind, glyph.kind) == ("R", "L"):
            spaced.append(_Glyph(" ", -1, glyph.box))
        spaced.append(glyph)
    return spaced


def _in_reading_order(seen: list[_Glyph], is_on_right_to_left_page: bool) -> list[_Glyph]:
    kinds = _kinds(seen)
    if is_on_right_to_left_page or kinds.count("R") > kinds.count("L"):
        return _right_to_left(seen)
    for run in _RIGHT_TO_LEFT_RUN.finditer(kinds):
        seen[run.start() : run.end()] = _right_to_left(seen[run.start() : run.end()])
    return seen


def _right_to_left(seen: list[_Glyph]) -> list[_Glyph]:
    """Read from the right, except for numbers and for words in other scripts."""
    outside = [True] * len(seen)
    for run in _LEFT_TO_RIGHT_RUN.finditer(_kinds(seen)):
        seen[run.start() : run.end()] = seen[run.start() : run.end()][::-1]
        outside[run.start() : run.end()] = [False] * len(run[0])
    # Some programs store a bracket's shape and some its meaning. The first one to be read must open.
    brackets = [
        glyph for glyph, is_outside in zip(seen, outside, strict=True) if is_outside and glyph.text in "()[]"
    ]
    if len(brackets) > 1 and brackets[-1].text in ")]" and brackets[0].text in "([":
        for glyph in brackets:
            glyph.text = glyph.text.translate(_MIRRORED)
    return seen[::-1]


def _kinds(glyphs: list[_Glyph]) -> str:
    return "".join(glyph.kind for glyph in glyphs)
