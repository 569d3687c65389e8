"""Rewriting RTF so that anydoc reads what Word shows.

By itself anydoc keeps deleted and hidden text, and drops superscripts, form values, comments and page headers.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from quoth.lib.documents.symbols import SYMBOLS, as_drawn

_TOKEN = re.compile(r"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'([0-9a-fA-F]{2})|\\.|[{}]|[^\\{}]+", re.DOTALL)
_SYMBOL_FONT = re.compile(
    rf"\\f(\d{{1,10}})\b(?:\\[a-z]+\d*| |\{{[^{{}}]{{0,80}}\}}){{0,12}}({'|'.join(SYMBOLS)})[;{{]"
)
_UNREAD_DESTINATION = re.compile(r"\\\*\s*(?=\\annotation\b)")

# Control words that stand for a character.
_CHARACTERS = {"u", "tab", "line", "bullet", "emdash", "endash", "lquote", "rquote", "ldblquote", "rdblquote"}
# Groups whose text is not the document's.
_DATA = {"fonttbl", "stylesheet", "listtable", "pict", "objdata", "fldinst"}
_MARGINS = {place + side for place in ("header", "footer") for side in ("", "l", "r", "f")}
# A form's field has this result until someone fills it in.
_UNFILLED = 25
_CHECK_BOX, _DROP_DOWN = 1, 2


@dataclass(slots=True)
class _Group:
    """What holds between two braces. An inner group starts as its outer one."""

    is_deleted: bool = False
    is_hidden: bool = False
    is_data: bool = False
    # A page's header or footer: its own group, and any group in it.
    is_margin: bool = False
    in_margin: bool = False
    is_page_number: bool = False
    is_choice: bool = False
    font: str | None = None


@dataclass(slots=True)
class _Field:
    settings: dict[str, int] = field(default_factory=dict)
    choices: list[list[str]] = field(default_factory=list)
    is_page_number: bool = False

    def value(self) -> str:
        result = self.settings.get("ffres", _UNFILLED)
        if result == _UNFILLED:
            result = self.settings.get("ffdefres", 0)
        if self.settings.get("fftype") == _CHECK_BOX:
            return _escaped("☒" if result else "☐")
        is_chosen = self.settings.get("fftype") == _DROP_DOWN and 0 <= result < len(self.choices)
        return "".join(self.choices[result]) if is_chosen else ""


def rewritten(data: bytes) -> tuple[bytes, bool]:
    """The new RTF, in which italics stand for superscripts, and whether the file is whole."""
    source = _UNREAD_DESTINATION.sub("", data[data.index(b"{") :].decode("latin-1"))
    rewriter = _Rewriter({int(number): name for number, name in _SYMBOL_FONT.findall(source)})
    return "".join(rewriter.pieces(source)).encode("latin-1"), not rewriter.outer


class _Rewriter:
    def __init__(self, symbol_fonts: dict[int, str]) -> None:
        self.outer: list[_Group] = []
        self._group = _Group()
        self._symbol_fonts = symbol_fonts
        self._field = _Field()

    def pieces(self, source: str) -> Iterator[str]:
        at, previous = 0, None
        while token := _TOKEN.match(source, at):
            at, word, group = token.end(), token[1], self._group
            if word == "bin":
                at += max(0, int(token[2] or 0))
                yield source[token.start() : at]
            elif token[0] == "{":
                self.outer.append(group)
                self._group = replace(group, is_margin=False)
                yield "{"
            elif token[0] == "}":
                self._group = self.outer.pop()
                yield r"\par}" if group.is_margin else "}"
                if not self.outer:
                    return
            elif word and word not in _CHARACTERS:
                yield self._control(word, int(token[2] or 1), token[0])
            elif group.is_choice and self._field.choices:
                self._field.choices[-1].append(token[0])
            elif group.is_data or token[0] == r"\*":
                self._field.is_page_number |= "PAGE" in token[0]
                yield token[0]
            elif not (group.is_deleted or group.is_hidden or group.is_page_number):
                # What follows \u is only its stand-in for older programs.
                yield _in_font(token, group.font) if group.font and previous != "u" else token[0]
            previous = word

    def _control(self, word: str, number: int, written: str) -> str:
        group = self._group
        match word:
            case "deleted":
                group.is_deleted = bool(number)
            case "v":
                group.is_hidden = bool(number)
            case "plain":
                group.is_deleted, group.is_hidden, group.font = False, False, None
            case "f":
                group.font = self._symbol_fonts.get(number)
            case "super" | "up":
                return r"\i " if number > 0 else r"\i0 "
            case "nosupersub" | "sub":
                return r"\i0 "
            case "i" | "ai":
                return r"\shad0 "
            case "annotation":
                return r"\footnote Comment: "
            case "field":
                self._field = _Field()
            case "fftype" | "ffres" | "ffdefres":
                self._field.settings[word] = number
            case "ffl":
                group.is_choice = True
                self._field.choices.append([])
            case "fldrslt":
                group.is_page_number = group.in_margin and self._field.is_page_number
                value, self._field = self._field.value(), _Field()
                return rf"\fldrslt {'' if group.is_deleted or group.is_hidden else value}"
            case _ if word in _MARGINS:
                group.is_margin = group.in_margin = True
                return r"\pard "
            case _ if word in _DATA:
                group.is_data = True
        return written


def _in_font(token: re.Match[str], font: str) -> str:
    if token[1] == "u" and token[2]:
        return rf"\u{ord(as_drawn(chr(int(token[2]) % 0x10000), font))} "
    if token[0].startswith("\\") and not token[3]:
        return token[0]
    text = chr(int(token[3], 16)) if token[3] else token[0].replace("\r", "").replace("\n", "")
    return token[0] if (drawn := as_drawn(text, font)) == text else _escaped(drawn)


def _escaped(text: str) -> str:
    return r"{\uc0" + "".join(rf"\u{ord(each)} " for each in text) + "}"
