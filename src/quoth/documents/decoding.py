"""Bytes to text, for the whole product."""


def decode(data: bytes) -> str | None:
    """The text of `data`, without a byte-order mark or NULs, or None if it is binary."""
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError:
        text = None
    # Valid UTF-8 with NULs in it may be UTF-16, or binary.
    if text is None or "\0" in text:
        import chardet

        # By default chardet looks only at the start, and would miss a late accent.
        encoding = chardet.detect(data, max_bytes=len(data), prefer_superset=True, compat_names=False)[
            "encoding"
        ]
        if encoding is None:
            return None
        if text is None or encoding.startswith(("utf-16", "utf-32")):
            text = data.decode(encoding, "replace")
        text = text.replace("\0", "")
    if "\n" not in text:
        # Classic Mac OS line ends, which Excel's "CSV (Macintosh)" still writes.
        text = text.replace("\r", "\n")
    return text.lstrip("\ufeff")
