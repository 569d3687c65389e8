"""Bytes to text, for the whole product."""

import codecs
from contextlib import suppress
from typing import NamedTuple

from quoth.base.errors import InvalidInput

# Offered all that it knows, chardet takes many Windows files for DOS, Nordic or other rare code pages.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "shift_jis_2004", "euc_kr", "koi8-r", "koi8-u", "mac-roman"),
    *("iso8859-2", "iso8859-7", "iso8859-15"),
)
_LEAST_CONFIDENCE = 0.1
# Python lists these among its encodings, but they would rewrite plain ASCII.
_ESCAPE_CODECS = ("unicode-escape", "raw-unicode-escape", "utf-7")


class Decoded(NamedTuple):
    # Without a byte-order mark or NULs. None if the data is binary.
    text: str | None
    # The encoding that it was read in, if that was only a weak guess.
    guessed_encoding: str | None = None
    follows_setting: bool = False


def decode(data: bytes, encoding: str | None = None) -> str | None:
    """The text of `data`, or None if it is binary. `encoding` is for text that is not Unicode."""
    return decode_file(data, encoding).text


def decode_file(data: bytes, encoding: str | None = None) -> Decoded:
    """As `decode`, with how the encoding was chosen."""
    # UTF-8 is never left to a guess, so that its lines are always those of `git grep`. UTF-16 has NULs.
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return Decoded(_tidied(data.decode()))

    import chardet

    found = chardet.detect(
        data, max_bytes=len(data), prefer_superset=True, compat_names=False, include_encodings=_CANDIDATES
    )
    if (guess := found["encoding"]) is None:
        return Decoded(None)
    setting = None if guess.startswith("utf") else encoding
    text = _tidied(data.decode(setting or guess, "replace").replace("\0", ""))
    is_ambiguous = setting is None and found["confidence"] < _LEAST_CONFIDENCE
    return Decoded(text, guess if is_ambiguous else None, setting is not None)


def named_encoding(typed: str) -> str | None:
    """The usual name of an encoding that a person gave. "auto" leaves it to be detected, which is None."""
    if typed.strip().lower() == "auto":
        return None
    with suppress(LookupError, ValueError):
        name = codecs.lookup(typed.strip()).name
        if name not in _ESCAPE_CODECS and b"a\n".decode(name, "replace") == "a\n":
            return name
    raise InvalidInput(
        f"{typed!r} is not an encoding that can be set.",
        "Give one such as cp1252, cp1251, shift_jis or gb18030, or auto. Unicode is recognised by itself.",
    )


def _tidied(text: str) -> str:
    # Excel's "CSV (Macintosh)" still ends its lines with a carriage return alone.
    return (text if "\n" in text else text.replace("\r", "\n")).lstrip("\ufeff")
