"""Passwords in a table's column: in CSV files, and in Markdown, which spreadsheets are converted to."""

import re
from collections.abc import Iterator

_HEADING = re.compile(r"\W*(?:\w+[ _-])?(?:password|passwort|passphrase|pwd|密码|密碼)\W*", re.IGNORECASE)
# The rule under a header, and the rows below it.
_MARKDOWN_BODY = re.compile(rb"\n\|[ :]*-[-|: ]*\r?\n((?:\|[^\n]*\n?)+)")
_MARKDOWN_CELL = re.compile(rb"\|((?:\\.|[^|\n])*+)")
_NO_VALUE = re.compile(rb"(?i)\W*(?:yes|no|none|n/a|true|false|required|optional|masked)?\W*")


def find(data: bytes, path: str) -> Iterator[tuple[int, int, str]]:
    """The start and end of each password in UTF-8 text, with the name of this rule."""
    for body in _MARKDOWN_BODY.finditer(data):
        header = data.rfind(b"\n", 0, body.start()) + 1, body.start()
        yield from _in_table(data, _MARKDOWN_CELL, header, body.span(1))
    if path.lower().endswith((".csv", ".tsv")) and (end := data.find(b"\n")) > 0:
        separator = max((b",", b";", b"\t"), key=data[:end].count)
        cell = re.compile(rb'(?m)(?:^|%b)((?:"[^"\n]*")+|[^%b\n]*)' % (separator, separator))
        yield from _in_table(data, cell, (0, end), (end + 1, len(data)))


def _in_table(
    data: bytes, cell: re.Pattern[bytes], header: tuple[int, int], body: tuple[int, int]
) -> Iterator[tuple[int, int, str]]:
    names = [each[1].strip() for each in cell.finditer(data, *header)]
    wanted = {
        n
        for n, name in enumerate(names)
        if len(name) < 60 and _HEADING.fullmatch(name.decode(errors="ignore"))
    }
    for row in re.compile(rb"[^\r\n]+").finditer(data, *body) if wanted else ():
        for number, each in enumerate(cell.finditer(row[0])):
            value = each[1].strip(b' "`')
            # A long table repeats its header.
            if number in wanted and value != names[number] and not _NO_VALUE.fullmatch(value[:100]):
                start = row.start() + each.start(1) + each[1].index(value)
                yield start, start + len(value), "password-column"
