"""A page's letters as PDFium has them, and where each one stands."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from ctypes import c_double, c_float
from functools import cached_property
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix

# U+FFFE is a hyphen at the end of a line, with no line break after it.
LINE = re.compile(r"\S(?:[^\r\n\ufffe]*\S)?")
_DEEPEST_FORM = 8


class Box(NamedTuple):
    """Measured from the page's top left corner, as liteparse does."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2


def is_upright(text_page: Any) -> bool:
    """Whether most of the text is level before the page is turned for display."""
    sample = range(0, text_page.count_chars(), 25)
    return 2 * sum(pdfium.FPDFText_GetCharAngle(text_page, at) == 0 for at in sample) > len(sample)


class Letters:
    """Each letter is known by its position in `text`. Every measurement is a call, so ask for few."""

    def __init__(self, page: Any) -> None:
        self.page = page
        self._text_page = page.get_textpage()
        self._raw = self._text_page.raw
        self.text: str = self._text_page.get_text_range(errors="replace")
        self._count = self._text_page.count_chars()
        self._edges = page.get_bbox()
        rotation = page.get_rotation()
        self._rotation = 0 if not rotation or is_upright(self._text_page) else rotation

    def place(self, x: float, y: float) -> tuple[float, float]:
        """A point of the PDF's own space, on the page turned so that its text is level."""
        left, bottom, right, top = self._edges
        match self._rotation:
            case 90:
                return y - bottom, x - left
            case 180:
                return right - x, y - bottom
            case 270:
                return top - y, right - x
        return x - left, top - y

    def place_box(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x, y), (other_x, other_y) = self.place(left, top), self.place(right, bottom)
        return Box(min(x, other_x), min(y, other_y), max(x, other_x), max(y, other_y))

    def box(self, position: int) -> Box:
        """As wide as the letter's advance, and as high as its font."""
        return self.place_box(*self._text_page.get_charbox(self._index(position), loose=True))

    def baseline(self, position: int) -> float:
        x, y = c_double(), c_double()
        pdfium.FPDFText_GetCharOrigin(self._raw, self._index(position), x, y)
        return self.place(x.value, y.value)[1]

    def size(self, position: int) -> float:
        """The size of the type, in points. 0 for a letter that is not level."""
        index, matrix = self._index(position), pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._raw, index, matrix)
        (x, y), (next_x, next_y) = self.place(0, 0), self.place(matrix.a, matrix.b)
        if abs(next_y - y) > 0.02 * (next_x - x):
            return 0
        return float(pdfium.FPDFText_GetFontSize(self._raw, index) * math.hypot(matrix.c, matrix.d))

    def is_one_run(self, start: int, end: int) -> bool:
        """Whether these letters were drawn together, and so in one size on one line."""
        first = self._index(start)
        return bool(pdfium.FPDFText_CountRects(self._raw, first, self._index(end - 1) - first + 1) <= 1)

    @cached_property
    def paths(self) -> list[tuple[Box, Any]]:
        """The lines and shapes that are drawn among the letters, each with its bounds."""
        count = pdfium.FPDFPage_CountObjects(self.page.raw)
        return list(
            self._paths(map(pdfium.FPDFPage_GetObject, [self.page.raw] * count, range(count)), PdfMatrix(), 0)
        )

    def _paths(self, parts: Iterator[Any], outer: Any, depth: int) -> Iterator[tuple[Box, Any]]:
        """`outer` is the matrix of the forms that these parts lie in."""
        edges = c_float(), c_float(), c_float(), c_float()
        for part in parts:
            kind = pdfium.FPDFPageObj_GetType(part)
            if kind == pdfium.FPDF_PAGEOBJ_PATH and pdfium.FPDFPageObj_GetBounds(part, *edges):
                bounds = [edge.value for edge in edges]
                yield self.place_box(*(outer.on_rect(*bounds) if depth else bounds)), part
            elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _DEEPEST_FORM:
                pdfium.FPDFPageObj_GetMatrix(part, matrix := pdfium.FS_MATRIX())
                count = pdfium.FPDFFormObj_CountObjects(part)
                inner = map(pdfium.FPDFFormObj_GetObject, [part] * count, range(count))
                yield from self._paths(inner, PdfMatrix.from_raw(matrix).multiply(outer), depth + 1)

    def _index(self, position: int) -> int:
        if len(self.text) == self._count:
            return position
        # PDFium counts in UTF-16, and leaves some letters out of its text.
        position += bisect_left(self._astral, position)
        index = pdfium.FPDFText_GetCharIndexFromTextIndex(self._raw, position)
        return int(min(max(index, 0), self._count - 1))

    @cached_property
    def _astral(self) -> list[int]:
        return [position for position, letter in enumerate(self.text) if letter > "\uffff"]
