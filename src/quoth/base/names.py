"""The one rule for the names of sources, people, groups and all else: they hold no hidden characters."""

import re

from quoth.base.errors import InvalidInput

MAX_NAME_LENGTH = 100
# Controls, line breaks, what changes the direction of the text, and what takes no room. Not `str.isprintable`,
# which also refuses no-break and ideographic spaces, and the joiners of Persian, Indic scripts and emoji.
HIDDEN = r"\x00-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb"
_HIDDEN = re.compile(rf"[{HIDDEN}\ud800-\udfff]")


def has_hidden(text: str) -> bool:
    return _HIDDEN.search(text) is not None


def check_name(name: str, what: str) -> str:
    """A name that someone typed, and can type again."""
    name = name.strip()
    if not name or len(name) > MAX_NAME_LENGTH or has_hidden(name):
        raise InvalidInput(
            f"The {what}'s name needs 1 to {MAX_NAME_LENGTH} printable characters.", "Choose another."
        )
    return name


def tidy_name(text: str, mark: str = "") -> str:
    """A name that is taken from elsewhere, on one line, and with `mark` in place of each hidden character."""
    return " ".join(_HIDDEN.sub(lambda found: mark or " " * found[0].isspace(), text).split())
