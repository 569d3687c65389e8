"""Text to the statements that may hold a value. Every document passes through here, so it reads none of them."""

import re
from dataclasses import replace

from quoth.lib.index.roles import Role, role_of
from quoth.lib.statements.sentences import CHANGE_LOG, RELEASE_NOTES, sentences
from quoth.lib.statements.statement import Statement
from quoth.lib.statements.values import may_hold_value

# In sentences and cells. Past this, a document is a data set. It bounds the time spent on one.
MAX_READ = 2000
# In bytes. A document this short is about one thing, and all its words bear on each of its statements.
SHORT = 1500

# Tests and their data, logs, licences, and the announcement of one release.
_INCIDENTAL = re.compile(
    r"(?:^|/)_*(?:tests?|test[-_]?data|e2e|fixtures?|mocks|snapshots|golden|expected|logs?|[^/]*[._-]tests)_*/"
    r"|(?:^|/)(?:test_|(?:licen[cs]es?|copying|copyright)(?:[.-]|$))[^/]*$|[._]log(?:\.\w+)?$|\d+\.\d+\.\d+[^/]*$",
    re.I,
)
_GENERATED = re.compile(
    r"@generated|^[\W_]*(?:this \w+ (?:is|was|has been) )?(?:auto-?|automatically |code )?generated "
    r"(?:by|from|with|file|automatically)\b",
    re.I | re.M,
)
_LOG_LINE = re.compile(r"^\W?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d", re.M)


def extract(text: str, title: str = "") -> list[Statement]:
    """The sentences, items and rows that may give an amount, a date or a version. `title` is the file's name."""
    title, encoded = title[-300:], text.encode(errors="replace")
    is_short = len(encoded) <= SHORT
    if _is_no_claim(title, text) or (not is_short and RELEASE_NOTES.search(title)):
        return []
    found, read = [], 0
    for sentence in sentences(text, is_short=is_short):
        if may_hold_value(sentence.text):
            found.append(Statement(*sentence))
            read += found[-1].pieces
            if read >= MAX_READ:
                break
    if found:
        opening = encoded[:SHORT].decode(errors="ignore")
        found[0] = replace(found[0], path=title, opening=opening, size=len(encoded))
    return found


def _is_no_claim(path: str, text: str) -> bool:
    """Whether the file is something other than what a team says is so."""
    if CHANGE_LOG.search(path) or _INCIDENTAL.search(path) or role_of(path) > Role.TEST:
        return True
    start = text[:SHORT]
    return bool(_GENERATED.search(f"{start[:600]}\n{text[-600:]}")) or len(_LOG_LINE.findall(start)) > 2
