"""Cutting a reply that is still arriving into its finished claims. Each character is scanned once."""

import re
from collections.abc import Iterator

from pydantic_core import from_json

from quoth.answers.answering.markdown import clean

# Enough of a claim's start to tell whether it opens a code block or a quote.
START_CHARACTERS = 40
# A reply that has not opened its list of claims by now is shown when it is whole.
MAX_PREAMBLE_CHARACTERS = 2000

_LIST_OPENS = re.compile(r'"claims"\s*:\s*\[')
_JSON_SIGN = re.compile(r'\\.?|["{}\[\]]', re.DOTALL)
_FENCE = re.compile(r"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)(.*)")
_ITEM = re.compile(r"(?:[-*+]|[0-9]{1,9}[.)]) {1,4}\S")


class ListedClaims:
    """The strings or objects in the `claims` list of a JSON object."""

    def __init__(self) -> None:
        self.is_closed = False
        # None until the list opens.
        self._scanned: int | None = None
        self._item_start = 0
        self._depth = 0
        self._is_in_string = False

    def finished_in(self, text: str) -> Iterator[str]:
        """The JSON of each item that has been finished since the last call, whose text this one continues."""
        if self._scanned is None:
            if (opening := _LIST_OPENS.search(text, 0, MAX_PREAMBLE_CHARACTERS)) is None:
                return
            self._scanned = opening.end()
        for found in _JSON_SIGN.finditer(text, self._scanned):
            if self.is_closed:
                return
            if found[0] == "\\":
                # The rest of this escape is still to come.
                self._scanned = found.start()
                return
            if self._is_between_items:
                self._item_start = found.start()
            self._take(found[0])
            if self._is_between_items:
                yield text[self._item_start : found.end()]
        self._scanned = len(text)

    def next_start(self, text: str) -> str:
        """How the unfinished string begins, if there is one."""
        if self._depth or not self._is_in_string:
            return ""
        start = text[self._item_start : self._item_start + START_CHARACTERS]
        try:
            return str(from_json(start, allow_partial="trailing-strings"))
        except ValueError:
            return ""

    @property
    def _is_between_items(self) -> bool:
        return self._depth == 0 and not self._is_in_string

    def _take(self, sign: str) -> None:
        if sign == '"':
            self._is_in_string = not self._is_in_string
        elif not self._is_in_string:
            self._depth += (sign in "{[") - (sign in "}]")
            self.is_closed = self._depth < 0


class Paragraphs:
    """The blocks of a prose answer. One is finished when another starts at the margin: after a blank line, or as
    the next item of a list.
    """

    def __init__(self) -> None:
        self._block_start = 0
        self._line_start = 0
        self._searched = 0
        self._is_after_blank = False
        self._has_item = False
        # The fence of the code block that the line is in. A wrong guess only delays: the parser checks each block.
        self._fence = ""

    def finished_in(self, text: str) -> Iterator[tuple[str, str]]:
        """Each block that has been finished since the last call, and the space that follows it."""
        while self._line_start < len(text):
            if self._starts_block(text):
                block = clean(text[self._block_start : self._line_start])
                self._block_start, self._is_after_blank, self._has_item = self._line_start, False, False
                yield block, block[len(block.rstrip()) :]
            end = text.find("\n", self._searched)
            if end < 0:
                self._searched = len(text)
                return
            self._take(text[self._line_start : end])
            self._line_start = self._searched = end + 1

    def next_start(self, text: str) -> str:
        """How the unfinished block begins."""
        return text[self._block_start : self._block_start + START_CHARACTERS]

    def _starts_block(self, text: str) -> bool:
        if self._is_after_blank:
            return text[self._line_start] not in " \t\r\n"
        return self._has_item and not self._fence and _ITEM.match(text, self._line_start) is not None

    def _take(self, line: str) -> None:
        if not self._fence and _ITEM.match(line):
            self._has_item = True
        if fence := _FENCE.match(line):
            if not self._fence:
                self._fence = fence[1]
            elif fence[1].startswith(self._fence) and not fence[2].strip():
                self._fence = ""
        self._is_after_blank = not self._fence and not line.strip(" \t\r")
