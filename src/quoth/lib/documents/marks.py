"""How struck-out and raised text is written, whatever the format: `~~14~~28 days`, `10^-3`, `$250[^1]`."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

_TERM = re.compile(r"[-+−–]?[^\W_]+(?:[.,]\d+)*[-+−]?")
_SENTENCE_END = re.compile(r"(?<=[.!?。])((?<=。)|\s+)(?=[^\sa-z])")
_STRUCK = re.compile(r"(?<!~)(?:~~(?![~\s]).*?~~)+")
_LONGEST_SUPERSCRIPT = 16


class Look(NamedTuple):
    """What the look of some text says about its meaning."""

    is_struck: bool = False
    is_raised: bool = False
    # Raised, and known to point at a footnote.
    is_note: bool = False


PLAIN = Look()
Run = tuple[str, Look]


def struck(text: str) -> str:
    """Each line between tildes, with its outer spaces left outside them."""
    return "\n".join(_around(by_sentence(line), "~~", "~~") for line in text.split("\n"))


def without_struck(text: str) -> str:
    """What still stands, on the same lines."""
    return _STRUCK.sub("", text)


def by_sentence(text: str) -> str:
    """Text that lies between tildes, with them closed and opened again after each sentence, which may be quoted alone."""
    return _SENTENCE_END.sub(r"~~\1~~", text)


def superscript(text: str) -> str:
    """Without a mark, 10³ would read as 103. Endings such as "th", signs and bracketed marks need none."""
    core = text.strip()
    is_telling = any(map(str.isdigit, core)) or (len(core.lstrip("-+−–")) == 1 and core[-1].isalpha())
    if not is_telling or core[0] in "[(^" or len(core) > _LONGEST_SUPERSCRIPT:
        return text
    return _around(text, "^", "") if _TERM.fullmatch(core.rstrip(".,;)")) else _around(text, "^(", ")")


def marked(runs: Iterable[Run]) -> str:
    """The runs as one text. Neighbours that look alike share their marks, as programs cut words anywhere."""
    pieces = []
    for is_struck, alike in groupby((run for run in runs if run[0]), lambda run: run[1].is_struck):
        text = "".join(
            _raised("".join(part for part, _ in parts), look)
            for look, parts in groupby(alike, lambda run: run[1])
        )
        pieces.append(struck(text) if is_struck else text)
    return "".join(pieces)


def _raised(text: str, look: Look) -> str:
    if look.is_note:
        return _around(text, "[^", "]")
    return superscript(text) if look.is_raised else text


def _around(text: str, before: str, after: str) -> str:
    core = text.strip()
    return text.replace(core, before + core + after, 1) if core else text
