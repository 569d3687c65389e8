"""Fonts that draw signs in place of letters. Read as letters, a dose of 5 μg would be 5 mg."""

# The Symbol font's letters and commonest signs, and the ticks and boxes of Wingdings.
SYMBOLS = {
    "Symbol": dict(
        zip(
            "abcdefghiklmnpqrstwxyzDFGLPSW\xa3\xb0\xb1\xb3\xb4\xb8\xb9\xbb\xae",
            "αβχδεφγηικλμνπθρστωξψζΔΦΓΛΠΣΩ≤°±≥×÷≠≈→",
            strict=True,
        )
    ),
    "Wingdings": dict(zip("\xfb\xfc\xfd\xfe\xa8o\xe0", "✗✓☒☑☐☐→", strict=True)),
}
# Programs store such a font's characters either as they are, or this much higher.
PRIVATE_USE = 0xF000


def as_drawn(text: str, font: str | None) -> str:
    """What some text shows in a font."""
    if not (signs := SYMBOLS.get(font or "")):
        return text
    return "".join(signs.get(chr(ord(each) ^ PRIVATE_USE)) or signs.get(each, each) for each in text)
