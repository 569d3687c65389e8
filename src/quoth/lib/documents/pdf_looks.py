"""Which of a page's letters are struck out or raised. A PDF says neither: it only places lines and letters."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from ctypes import c_int, c_uint
from itertools import pairwise
from typing import Any

import pypdfium2.raw as pdfium

from quoth.lib.documents.marks import PLAIN, Look, superscript
from quoth.lib.documents.pdf_letters import LINE, Box, Letters

# By position in the page's text. Plain letters are left out.
Looks = dict[int, Look]

# Measuring every word would be slow. Powers and marks have a digit, or are one letter on another.
_WORTH_MEASURING = re.compile(r"(?<!\S)(?:[^\s\d]*+\d\S*|\W?[A-Za-z]{2}\W?(?!\S))")
_MARK = re.compile(r"(?:[-+−–]?\d|[-+−–]?[A-Za-z]\b)\S*")
# The last of some digits or of some letters: if any are raised, these are.
_ENDING = re.compile(r"\d(?!\d)|[^\W\d](?![^\W\d])")
_NOTE_START = re.compile(r"(\d{1,3})\s*[^\W\d]")
# In points.
_THICKEST_STROKE = 4
# In sizes of the type, above the baseline. An underline is below it, and an overline above 0.65.
_LOWEST_STRIKE, _HIGHEST_STRIKE = 0.14, 0.5
_LEAST_RISE, _MOST_RISE = 0.18, 0.7


def find_looks(letters: Letters) -> Looks:
    lines = [range(*found.span()) for found in LINE.finditer(letters.text)]
    looks: Looks = {}
    raised = list(_raised_runs(letters, lines))
    marks = Counter(letters.text[run.start : run.stop] for run in raised)
    notes = set(_footnotes(letters, lines)) if raised else set()
    for run in raised:
        mark = letters.text[run.start : run.stop]
        # A footnote is pointed at once. With a second raised 2 on the page, either may be a square.
        is_note = mark in notes and marks[mark] == 1 and not _may_be_base(letters.text[: run.start])
        looks |= dict.fromkeys(run, Look(is_raised=True, is_note=is_note))
    for position in (*_under_strokes(letters, lines), *_under_annotations(letters)):
        looks[position] = looks.get(position, PLAIN)._replace(is_struck=True)
    return looks


def _may_be_base(before: str) -> bool:
    """Whether the text ends in 10, a variable or a short unit, whose raised number is likelier a power."""
    return re.search(r"(?:(?<![\d.,])10|(?<![^\W\d])[^\W\d]{1,2})\s*$", before[-8:]) is not None


def _raised_runs(letters: Letters, lines: list[range]) -> Iterator[range]:
    text = letters.text
    for above, line in pairwise([range(0), *lines]):
        start = line.start
        # PDFium starts a new line at letters that are raised far enough.
        if above and (first := _MARK.match(text, start)) and _rises(letters, above[-1], start):
            yield from _raised_in(letters, [above[-1], *range(*first.span())])
            start = first.end()
        if letters.is_one_run(line.start, line.stop):
            continue
        for word in _WORTH_MEASURING.finditer(text, start, line.stop):
            ends = {found.start() for found in _ENDING.finditer(text, word.start() + 1, word.end())}
            if ends and not letters.is_one_run(*word.span()):
                level = letters.baseline(word.start())
                if any(abs(letters.baseline(end) - level) > 1 for end in ends):
                    yield from _raised_in(letters, list(range(*word.span())))


def _raised_in(letters: Letters, word: list[int]) -> Iterator[range]:
    levels = [letters.baseline(position) for position in word]
    base, at = 0, 1
    while at < len(word):
        if levels[base] - levels[at] > 1 and _rises(letters, word[base], word[at], word[at - 1]):
            end = next((n for n in range(at, len(word)) if abs(levels[n] - levels[at]) > 1), len(word))
            run = range(word[at], word[end - 1] + 1)
            mark, after = letters.text[run.start : run.stop], letters.text[run.stop : run.stop + 1]
            # A raised letter inside a word is an ornament, as in the logo of LaTeX.
            if superscript(mark) != mark and not (mark.isalpha() and after.isalpha()):
                yield run
            at = end
            continue
        # What is lowered is no base: the O of H₂O is not raised.
        if levels[at] - levels[base] <= 1:
            base = at
        at += 1


def _rises(letters: Letters, base: int, position: int, previous: int | None = None) -> bool:
    rise = letters.baseline(base) - letters.baseline(position)
    if rise <= 1:
        return False
    size = letters.size(base)
    gap = letters.box(position).left - letters.box(base if previous is None else previous).right
    is_beside = -0.5 * size < gap < 0.3 * size
    return (
        is_beside
        and _LEAST_RISE * size < rise < _MOST_RISE * size
        and 0 < letters.size(position) < size + 0.1
    )


def _footnotes(letters: Letters, lines: list[range]) -> Iterator[str]:
    """The raised numbers that lines begin with."""
    for line in lines:
        if found := _NOTE_START.match(letters.text, line.start):
            size = letters.size(first_letter := found.end() - 1)
            rise = letters.baseline(first_letter) - letters.baseline(line.start)
            if _LEAST_RISE * size < rise < _MOST_RISE * size:
                yield found[1]


def _under_strokes(letters: Letters, lines: list[range]) -> Iterator[int]:
    strokes = sorted(
        (box for box, path in letters.paths if _is_stroke(box, path)), key=lambda box: box.middle[1]
    )
    heights = [stroke.middle[1] for stroke in strokes]
    crossed: dict[Box, list[int]] = {}
    for line in lines if strokes else ():
        levels = letters.baseline(line[0]), letters.baseline(line[-1])
        size = max(letters.size(line[0]), letters.size(line[-1]))
        top, bottom = min(levels) - _HIGHEST_STRIKE * size, max(levels) - 0.5
        near = strokes[bisect_left(heights, top) : bisect_right(heights, bottom)]
        for position in line if near else ():
            if not letters.text[position].isspace():
                for stroke in _through(letters, position, near):
                    crossed.setdefault(stroke, []).append(position)
    for stroke, positions in crossed.items():
        boxes, size = [letters.box(position) for position in positions], letters.size(positions[0])
        # A rule or a chart's grid runs on past the text that it happens to cross. A strike ends with it.
        overhang = max(
            min(box.left for box in boxes) - stroke.left, stroke.right - max(box.right for box in boxes)
        )
        if overhang < size and any(letters.text[position].isalnum() for position in positions):
            yield from positions


def _through(letters: Letters, position: int, strokes: list[Box]) -> Iterator[Box]:
    x = letters.box(position).middle[0]
    if across := [stroke for stroke in strokes if stroke.left < x < stroke.right]:
        baseline, size = letters.baseline(position), letters.size(position)
        for stroke in across:
            is_thin = stroke.bottom - stroke.top < 0.35 * size
            if is_thin and _LOWEST_STRIKE * size < baseline - stroke.middle[1] < _HIGHEST_STRIKE * size:
                yield stroke


def _is_stroke(box: Box, path: Any) -> bool:
    """Whether it is a thin, level line that can be seen."""
    height = box.bottom - box.top
    return height <= _THICKEST_STROKE and box.right - box.left > 1.5 * height and _is_visible(path)


def _is_visible(path: Any) -> bool:
    is_filled, is_stroked = c_int(), c_int()
    pdfium.FPDFPath_GetDrawMode(path, is_filled, is_stroked)
    red, green, blue, opacity = c_uint(), c_uint(), c_uint(), c_uint(255)
    colour = pdfium.FPDFPageObj_GetStrokeColor if is_stroked else pdfium.FPDFPageObj_GetFillColor
    colour(path, red, green, blue, opacity)
    return bool((is_filled or is_stroked) and opacity) and min(red.value, green.value, blue.value) < 230


def _under_annotations(letters: Letters) -> Iterator[int]:
    """What a reviewer struck out in a PDF viewer."""
    areas = []
    for number in range(pdfium.FPDFPage_GetAnnotCount(letters.page)):
        annotation = pdfium.FPDFPage_GetAnnot(letters.page, number)
        if pdfium.FPDFAnnot_GetSubtype(annotation) == pdfium.FPDF_ANNOT_STRIKEOUT:
            for index in range(pdfium.FPDFAnnot_CountAttachmentPoints(annotation)):
                pdfium.FPDFAnnot_GetAttachmentPoints(annotation, index, quad := pdfium.FS_QUADPOINTSF())
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                areas.append(letters.place_box(min(xs), min(ys), max(xs), max(ys)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    for position, letter in enumerate(letters.text if areas else ""):
        x, y = letters.box(position).middle
        if not letter.isspace() and any(a.left < x < a.right and a.top < y < a.bottom for a in areas):
            yield position
