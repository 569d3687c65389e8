"""Text to the statements that may hold a value. Every document passes through here, so it reads none of them."""

from dataclasses import replace

from quoth.lib.statements.sentences import CHANGE_LOG, RELEASE_NOTES, sentences
from quoth.lib.statements.statement import Statement
from quoth.lib.statements.values import may_hold_value

# In sentences and cells. Past this, a document is a data set. It bounds the time spent on one.
MAX_READ = 2000
# In bytes. All the words of a document this short bear on each of its statements.
SHORT = 1500


def extract(text: str, title: str = "") -> list[Statement]:
    """The sentences, items and rows that may give an amount, a date or a version. `title` is the file's name."""
    title, encoded = title[-300:], text.encode(errors="replace")
    is_short = len(encoded) <= SHORT
    if CHANGE_LOG.search(title) or (not is_short and RELEASE_NOTES.search(title)):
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
