"""What only the positions of a page's letters can tell, from PDFium."""

import re
from collections.abc import Iterator
from ctypes import c_double
from typing import Any

import pypdfium2.raw as pdfium

from quoth.lib.documents.paragraphs import Line
from quoth.lib.documents.writer import squash

_CHANGE_OF_DIRECTION = re.compile("(?<=[A-Za-z])(?=[\u0590-\u08ff])")
_ALEF_LAM = re.compile("[\u0622\u0623\u0625\u0627]\u0644")
# PDFium starts a new line at digits that are raised far enough.
_NUMBER = re.compile(r"(?<![\d.,])\d+(?:[.,]\d+)*(?:\r\n(?=(\d{1,2})(?![\d.,]\d|\d)))?")


def placed_lines(text_page: Any, text: str) -> Iterator[Line]:
    def box(position: int) -> tuple[float, float, float, float]:
        index = pdfium.FPDFText_GetCharIndexFromTextIndex(text_page, position)
        left, bottom, right, top = text_page.get_charbox(min(max(index, 0), last_index), loose=True)
        return left, -top, right, -bottom

    def unswap(pair: re.Match[str]) -> str:
        # PDFium reverses the two letters of a lam-alef ligature, which share one glyph.
        return pair[0][::-1] if box(pair.start()) == box(pair.end() - 1) else pair[0]

    last_index = text_page.count_chars() - 1
    # U+FFFE is a hyphen at the end of a line, with no line break after it.
    for found in re.finditer(r"\S(?:[^\r\n\ufffe]*\S)?", _ALEF_LAM.sub(unswap, text)):
        first, last = box(found.start()), box(found.end() - 1)
        line = _CHANGE_OF_DIRECTION.sub(" ", found[0].replace("\ufffe", "-"))
        yield Line(squash(line), min(first[0], last[0]), last[1], max(first[2], last[2]), last[3])


def raised_numbers(text_page: Any, text: str) -> dict[str, str]:
    """liteparse runs a power or a footnote mark into the number before it. This maps 8,9353 to 8,935^3."""

    def origin(position: int) -> tuple[float, float]:
        x, y = c_double(), c_double()
        pdfium.FPDFText_GetCharOrigin(
            text_page, pdfium.FPDFText_GetCharIndexFromTextIndex(text_page, position), x, y
        )
        return x.value, y.value

    def is_raised(base: tuple[float, float], position: int) -> bool:
        x, y = origin(position)
        return x > base[0] + 1 and 1.5 < y - base[1] < 9

    raised: dict[str, str] = {}
    level: set[str] = set()
    for found in _NUMBER.finditer(text):
        number, mark = found[0].rstrip(), found[1]
        if len(number) == 1 and not mark:
            continue
        base = origin(found.start())
        if mark and is_raised(base, found.end()):
            raised[number + mark] = f"{number}^{mark}"
        elif is_raised(base, found.start() + len(number) - 1):
            cut = next(at for at in range(len(number)) if is_raised(base, found.start() + at))
            raised[number] = f"{number[:cut]}^{number[cut:]}"
        else:
            level.add(number)
    return {number: shown for number, shown in raised.items() if number not in level}
