"""Passwords in a table's column: in CSV files, and in Markdown, which spreadsheets are converted to."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from quoth.lib.secrets.judging import is_password_setting, is_random

_HEADING = re.compile(r"\W*(?:\w+[ _-])?(?:password|passwort|passphrase|pwd|密码|密碼)\W*", re.IGNORECASE)
_KEY_HEADING = re.compile(r"\W*(?:\w+[ _-])?(?:api[ _-]?key|secret|token)\W*", re.IGNORECASE)
# A title and empty rows may stand above the header.
HEADER_WITHIN_ROWS = 6
_FILLER = re.compile(rb"[-: ]*|[A-Z]|(?:Column|Unnamed:) \d+")
_ROW = re.compile(rb"[^\r\n]+")
# The rule under a header, and the rows below it, perhaps in a quotation.
_MARKDOWN_BODY = re.compile(rb"\n(?:> )?\|[ :]*-[-|: ]*\r?\n((?:(?:> )?\|[^\n]*\n?)+)")
_MARKDOWN_CELL = re.compile(rb"\|((?:\\.|[^|\n])*+)")
_NO_VALUE = re.compile(rb"(?i)\W*(?:yes|no|none|n/a|true|false|required|optional|masked)?\W*")


def find(data: bytes, path: str) -> Iterator[tuple[int, int, str]]:
    """The start and end of each password in UTF-8 text, with the name of this rule."""
    for body in _MARKDOWN_BODY.finditer(data):
        yield from _in_table(data, _MARKDOWN_CELL, data.rfind(b"\n", 0, body.start()) + 1, body.end())
    if path.lower().endswith((".csv", ".tsv")):
        separator = max((b",", b";", b"\t"), key=data[:1000].count)
        cell = re.compile(rb'(?m)(?:^|%b)((?:"[^"\n]*")+|[^%b\n]*)' % (separator, separator))
        yield from _in_table(data, cell, 0, len(data))


def _in_table(data: bytes, cell: re.Pattern[bytes], start: int, end: int) -> Iterator[tuple[int, int, str]]:
    rows = _ROW.finditer(data, start, end)
    for header in islice(rows, HEADER_WITHIN_ROWS):
        names = [each[1].strip(b' "`') for each in cell.finditer(header[0])]
        judges = {n: judge for n, name in enumerate(names) if (judge := _judge(name))}
        # Below a title, a name in the first column labels its row.
        if judges and (header.start() == start or 0 not in judges):
            break
        if sum(not _FILLER.fullmatch(name) for name in names) > 1:
            return
    else:
        return
    for row in rows:
        for number, each in enumerate(cell.finditer(row[0])):
            value = each[1].strip(b' "`')
            # A long table repeats its header.
            if number not in judges or value == names[number] or _NO_VALUE.fullmatch(value[:100]):
                continue
            if judges[number](value[:100].decode(errors="ignore")):
                at = row.start() + each.start(1) + each[1].index(value)
                yield at, at + len(value), "password-column"


def _judge(heading: bytes) -> Callable[[str], bool] | None:
    """What says whether a value under this heading is a secret, if any is."""
    name = heading.decode(errors="ignore") if len(heading) < 60 else ""
    if _HEADING.fullmatch(name):
        return is_password_setting
    return is_random if _KEY_HEADING.fullmatch(name) else None
