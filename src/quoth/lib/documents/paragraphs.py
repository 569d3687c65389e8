"""Joining lines that only the page's width broke."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

CJK = "\u2e80-\u2fd5\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WITHOUT_SPACES = re.compile(f"[{CJK}]")
_STARTS_ITEM = re.compile(r"[•●▪◦■\uf0b7]|[-–*] |\(?(?:\d{1,2}|[a-z])[.)] |\d{1,2}、")
_NOT_LETTERS = re.compile(r"[\W_]+")
_NOT_ASCII_LETTERS = bytes(code for code in range(128) if not chr(code).isalnum())
_LONGEST_LABEL = 80
_NUMBER = re.compile(r"[-+(]?[$€£]?\d[\d.,]*%?\)?")


@dataclass(frozen=True, slots=True)
class Line:
    """`top` and `bottom` are measured downwards."""

    text: str
    left: float
    top: float
    right: float
    bottom: float
    is_row: bool = False


def is_number(word: str) -> bool:
    return _NUMBER.fullmatch(word.strip("~")) is not None


def is_unspaced(text: str) -> bool:
    return _WITHOUT_SPACES.match(text) is not None


def starts_item(line: str) -> bool:
    return _STARTS_ITEM.match(line) is not None


def letters_of(text: str) -> str:
    """Letters and digits only, for comparing two readings of one page."""
    if text.isascii():
        return text.encode().translate(None, _NOT_ASCII_LETTERS).decode()
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFKC", text))


def join_wrapped(before: str, after: str) -> str:
    if before.endswith("~~") and after.startswith("~~") and before[-3:-2] not in ".!?。":
        return join_wrapped(before[:-2], after[2:])
    if before[-1:] == "-" and before[-2:-1].isalpha():
        return before[:-1] + after if before[-2].islower() and after[:1].islower() else before + after
    if _WITHOUT_SPACES.match(before[-1:]) and _WITHOUT_SPACES.match(after):
        return before + after
    return f"{before} {after}"


def continues_sentence(before: str, after: str) -> bool:
    """Whether prose runs on from one block into the next, as at the top of a column."""
    is_unfinished = len(before) > _LONGEST_LABEL and (before[-1].isalpha() or before[-1] in ",-")
    return is_unfinished and after[:1].islower() and not starts_item(after)


def paragraphs(lines: Iterable[Line]) -> list[str]:
    """Wrapped lines become one. Other close lines, such as a table's rows, stay lines of one paragraph."""
    found = [line for line in lines if line.text]
    blocks: list[list[str]] = []
    for index, line in enumerate(found):
        above = found[index - 1]
        height = max(line.bottom - line.top, above.bottom - above.top)
        if index and abs(line.top - above.top) < 0.7 * height and abs(line.left - above.right) < height:
            # The same line goes on after something raised or lowered.
            blocks[-1][-1] += " " * (line.left - above.right > 0.15 * height) + line.text
        elif index and continues_sentence(blocks[-1][-1], line.text) and not _is_row(line):
            blocks[-1][-1] = join_wrapped(blocks[-1][-1], line.text)
        elif index == 0 or not 0 < line.top - above.top < 2.6 * height:
            blocks.append([line.text])
        elif _wraps(above, line, found[max(0, index - 3) : index + 2]):
            blocks[-1][-1] = join_wrapped(blocks[-1][-1], line.text)
        else:
            blocks[-1].append(line.text)
    return ["\n".join(block) for block in blocks]


def _wraps(above: Line, line: Line, neighbours: list[Line]) -> bool:
    if _is_row(above) or _is_row(line) or starts_item(line.text):
        return False
    width = above.right - above.left
    margin = max(other.right for other in neighbours if other.left <= above.right or other is above)
    # The next word would not have fitted.
    first_word = 1 if _WITHOUT_SPACES.match(line.text) else len(line.text.split(" ", 1)[0])
    is_full = margin - above.right < (first_word + 3) * width / len(above.text)
    is_long = width > 12 * (above.bottom - above.top)
    return is_full and (is_long or line.text[:1].islower()) and line.left < above.right


def _is_row(line: Line) -> bool:
    words = line.text.split()
    numbers = sum(map(is_number, words))
    return line.is_row or (numbers >= 2 and (3 * numbers >= len(words) or all(map(is_number, words[-2:]))))
