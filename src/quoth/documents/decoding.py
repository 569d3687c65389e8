"""Bytes to text, for the whole product."""

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_LE

# Offered all that it knows, chardet takes many Windows files for DOS, Nordic or other rare code pages.
_CANDIDATES = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs", "euc_jis_2004", "shift_jis_2004", "euc_kr", "koi8-r", "koi8-u", "mac-roman"),
    *("iso8859-2", "iso8859-15"),
)
# How much of a file chardet scores, whatever its max_bytes.
_SCORED_BYTES = 16_384
_TEXT_WITH_ONE_NUL = re.compile(rb"[^\0-\x08]+\0[^\0-\x08]*")
# A byte that is not, in Windows-1252, a sign in its usual place: £5, 5 €, 20°C, 3 m², it’s, café, a – b.
_NOT_A_WESTERN_SIGN = re.compile(
    rb"[\x80-\xff](?<![a-z][\x92\xb2\xe9])(?<![ \dck]m\xb3)(?<! [\x96\x97\xa9])"
    rb"(?<!\d[\x80\xa0\xa3\xb0\xb1\xb5\xbc-\xbe\xd7])(?<!\d [\x80\xa3\xb0\xb1\xb5\xd7])"
    rb"(?!(?<=[\x80\xa3\xa7\xb1]) ?\d)"
)


def decode(data: bytes) -> str | None:
    """The text of `data`, without a byte-order mark or NULs, or None if it is binary."""
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        text = None
    # Valid UTF-8 with NULs in it may be UTF-16, or binary.
    if text is None or ("\0" in text and not _TEXT_WITH_ONE_NUL.fullmatch(data)):
        if (encoding := _encoding(data)) is None:
            return None
        text = data.decode(encoding, "replace")
    text = text.replace("\0", "")
    if "\n" not in text:
        # Classic Mac OS line ends, which Excel's "CSV (Macintosh)" still writes.
        text = text.replace("\r", "\n")
    return text.lstrip("\ufeff")


def _encoding(data: bytes) -> str | None:
    """chardet's answer, but for the few common kinds of file that it garbles."""
    import chardet

    # One lone surrogate or stray byte rules an encoding out for it, however plain the rest is.
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) and not data.startswith(BOM_UTF32_LE):
        return "utf-16"
    sample = data
    if data[:_SCORED_BYTES].isascii() and b"\0" not in data:
        sample = b"\n".join(line for line in data.splitlines() if not line.isascii() or b"charset" in line)
    found = chardet.detect(
        sample, max_bytes=len(sample), prefer_superset=True, compat_names=False, include_encodings=_CANDIDATES
    )["encoding"]
    if found is None or found.startswith(("utf-8", "utf-32")):
        return found
    if found.startswith("utf-16"):
        # Any short binary is valid UTF-16. Text has spaces or line ends.
        return found if any(space.encode(found) in data for space in " \n") else None
    valid = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(valid.encode())
    if len(valid) - len(valid.encode("ascii", "ignore")) >= 4 * stray_bytes:
        return "utf-8"
    # A price list has no words to go by, and it reads £5 as Ł5.
    return found if _NOT_A_WESTERN_SIGN.search(data) else "cp1252"
