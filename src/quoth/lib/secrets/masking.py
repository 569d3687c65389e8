"""Replacing secret values with a mark. Every line keeps its number, and all but the value."""

import hashlib
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from quoth.lib.index.corpus import to_bytes, to_text
from quoth.lib.secrets import blocks, columns, named, placed, vendors
from quoth.lib.secrets.judging import style_of

MASK = "«masked»"
_NAME_AND_SIGN = (
    rf"""(?ix:(?:{named.PASSWORD_NAME}|{named.KEY_NAME})["'`*]{{0,2}}(?:\ ?[:=]|\ is)[\ "'`*]{{0,4}})"""
)


class Finding(NamedTuple):
    """Where a secret stands, without its value."""

    line: int
    rule: str
    fingerprint: str


class Masked(NamedTuple):
    text: str
    # With those that were released, and so left in the text.
    findings: list[Finding]
    # What was taken out of the text.
    values: set[str]


@dataclass(frozen=True, slots=True)
class Masker:
    # Keeps a value's fingerprint from being the same everywhere.
    salt: str = ""
    # The fingerprints of false matches.
    released: Collection[str] = field(default=frozenset())

    def mask(self, text: str, path: str = "") -> Masked:
        """`path` says what kind of file the text is from."""
        data = to_bytes(text)
        masked = Masked(text, [], set())
        pieces, copied, counted, line = [], 0, 0, 1
        style = style_of(path)
        spans = [*vendors.find(data), *named.find(data, style), *placed.find(data, style)]
        spans += [*blocks.find(data, style), *columns.find(data, path)]
        for start, end, rule in _joined(spans):
            line, counted = line + data.count(b"\n", counted, start), start
            value = data[start:end]
            fingerprint = hashlib.sha256(f"{self.salt}:".encode() + value).hexdigest()[:32]
            masked.findings.append(Finding(line, rule, fingerprint))
            if fingerprint not in self.released:
                masked.values.add(to_text(value))
                pieces += [data[copied:start], re.sub(rb"[^\r\n]+", MASK.encode(), value)]
                copied = end
        return masked._replace(text=to_text(b"".join([*pieces, data[copied:]]))) if pieces else masked


def without(values: Iterable[str], text: str, *, only_named: bool = False) -> str:
    """A text that may repeat these known secrets, as they are or with Markdown's escapes, with them masked."""
    before = _NAME_AND_SIGN if only_named else ""
    unescaped = text.replace("\\", "")
    for value in sorted(
        (each for each in values if each.replace("\\", "") in unescaped), key=len, reverse=True
    ):
        spelt = r"\\?".join(map(re.escape, value))
        text = re.sub(rf"({before})(?<![A-Za-z0-9]){spelt}(?![A-Za-z0-9])", rf"\1{MASK}", text)
    return text


def _joined(spans: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    """In order, with those that overlap made one. It keeps the first one's rule."""
    joined: list[tuple[int, int, str]] = []
    for start, end, rule in sorted(spans, key=lambda span: span[0]):
        if joined and start < joined[-1][1]:
            start, earlier_end, rule = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end, rule))
    return joined
