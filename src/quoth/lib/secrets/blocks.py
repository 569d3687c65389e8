"""Secrets on the lines below their name in YAML: the data of a Kubernetes Secret, and block values."""

import re
from collections.abc import Iterable, Iterator

from quoth.lib.secrets.judging import Style, is_key_setting, is_strong, real_value
from quoth.lib.secrets.named import KEY_NAME, PASSWORD_NAME
from quoth.lib.secrets.patterns import compiled

_DOCUMENT = re.compile(rb"(?m)^(?!---).*(?:\n(?!---).*)*+")
_IS_SECRET = re.compile(rb"""(?m)^[ -]*kind: *["']?Secret\b""")
_DATA = re.compile(rb"(?m)^( *)(?:data|stringData): *\r?$")
_BLOCK = rf"(?im)^([\x20-]*)[\w.-]*(?:{PASSWORD_NAME}|{KEY_NAME}):\x20*([|>][+-]?)?\r?$"
_NEXT_LINE = re.compile(rb"\n( *)([^\r\n]*)\r?")
_NAME = re.compile(rb"""(?:["']?[\w.-]+["']?:(?: +|$))?["']?""")


def find(data: bytes, style: Style) -> Iterator[tuple[int, int, str]]:
    """The start and end of each such secret in UTF-8 text, with the name of its rule."""
    if style != Style.SETTINGS:
        return
    for document in _DOCUMENT.finditer(data) if b"Secret" in data else ():
        if _IS_SECRET.search(data, *document.span()):
            for start, line in _below(data, _DATA.finditer(data, *document.span())):
                value = _NAME.sub(b"", line, count=1)
                start, value = start + len(line) - len(value), value.rstrip(b"\"'")
                if len(real_value(value)) > 3 and not line.startswith(b"#"):
                    yield start, start + len(value), "kubernetes-secret"
    read_to = 0
    for name in compiled(_BLOCK).finditer(data):
        # Without the sign of a block, the lines below are mostly further settings.
        is_secret = is_key_setting if name.group(2) else is_strong
        for start, line in _below(data, [name] if name.start() >= read_to else []):
            read_to = start
            if is_secret(real_value(line)) and not line.endswith(b":"):
                yield start, start + len(line), "named-secret"


def _below(data: bytes, names: Iterable[re.Match[bytes]]) -> Iterator[tuple[int, bytes]]:
    """The start and text of each line that is indented further than one of these, whose first group is its indent."""
    at = 0
    for name in names:
        at = max(at, name.end())
        while (line := _NEXT_LINE.match(data, at)) and (len(line[1]) > len(name.group(1)) or not line[2]):
            yield line.start(2), line[2].rstrip()
            at = line.end()
