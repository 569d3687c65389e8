"""Keys and tokens in the formats that vendors issue, found by Kingfisher's rules.

Only its scanner is used, which works offline and obeys no comment or rule file in what it scans.
"""

import os
import re
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

# Files with a private key are withheld whole, and `placed` judges passwords in URLs by where they stand.
_LEFT_TO_OTHERS = ("private-key", "generic-credential-uri")
_TO_ASCII = bytes(range(128)) + b" " * 128
# Loading the rules takes a third of a second, which text without anything like a key is spared.
_LIKE_A_KEY = re.compile(rb"[0-9A-Z][\w+/=.~-]{11,}")
_DIGIT_OR_CAPITALS = re.compile(rb"\d|(?:[A-Z][^A-Z]*+){3}")
# Many rules want a space or a quote after the key, and would miss one in a sentence, a table or a link.
_PUNCTUATION_AFTER_KEY = re.compile(rb"[,)\]}|<>&*.:!?](?<=[\w-]{16}.)(?:(?<![.:!?])|(?![\w-]))")
_loading = threading.Lock()
_cache_folder: Path | None = None


def keep_compiled_rules_in(folder: Path) -> None:
    """Compiling them takes seconds, once. Kingfisher's own variable for the folder still counts."""
    global _cache_folder
    _cache_folder = None if "KF_RULE_CACHE_DIR" in os.environ else folder


def find(data: bytes) -> Iterator[tuple[int, int, str]]:
    """The start and end of each key in UTF-8 text, with the name of its rule."""
    if not any(_DIGIT_OR_CAPITALS.search(each[0]) for each in _LIKE_A_KEY.finditer(data)):
        return
    with _loading:
        loaded = _scanner()
    found = loaded.scan(_PUNCTUATION_AFTER_KEY.sub(b" ", data.translate(_TO_ASCII)))
    rules = [re.sub(r"^.*?[./](?:secrets/)?|\.\d+$", "", each.rule_id) for each in found]
    has_key = any(each.visible for each in found)
    for each, rule in zip(found, rules, strict=True):
        # A credential's other half, such as the secret of an AWS key, is reported as invisible.
        is_other_half = has_key and rule.endswith(("secret", "secret-access-key", "security-token"))
        if (each.visible or is_other_half) and rule not in _LEFT_TO_OTHERS:
            yield each.location["start_offset"], each.location["end_offset"], rule


@cache
def _scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(cache_dir=_cache_folder))
