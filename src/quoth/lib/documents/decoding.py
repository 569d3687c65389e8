"""Bytes to text, for the whole product."""

from contextlib import suppress

# Offered all that it knows, chardet takes many Windows files for DOS, Nordic or other rare code pages.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "shift_jis_2004", "euc_kr", "koi8-r", "koi8-u", "mac-roman"),
    *("iso8859-2", "iso8859-7", "iso8859-15"),
)


def decode(data: bytes) -> str | None:
    """The text of `data`, without a byte-order mark or NULs, or None if it is binary."""
    # UTF-8 is never left to a guess, so that its lines are always those of `git grep`. UTF-16 has NULs.
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return _tidied(data.decode())

    import chardet

    encoding = chardet.detect(
        data, max_bytes=len(data), prefer_superset=True, compat_names=False, include_encodings=_CANDIDATES
    )["encoding"]
    return _tidied(data.decode(encoding, "replace").replace("\0", "")) if encoding else None


def _tidied(text: str) -> str:
    # Excel's "CSV (Macintosh)" still ends its lines with a carriage return alone.
    return (text if "\n" in text else text.replace("\r", "\n")).lstrip("\ufeff")
