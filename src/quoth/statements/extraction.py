"""Text to statements."""

import re

from quoth.search.words import query_terms
from quoth.statements.statement import Statement

_VALUE = re.compile(r"(?P<date>\d{4}-\d\d-\d\d)|(?P<version>\d+\.\d+\.\d+)|(?P<amount>\$?\d(?:[\d,.]*\d)?)")


def extract(text: str, title: str = "") -> list[Statement]:
    found = []
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) < 600 and (match := _VALUE.search(line)):
            terms = tuple(query_terms(_VALUE.sub(" ", line)))
            found.append(Statement(number, number, line.strip(), match.lastgroup or "", match[0], terms))
    return found
