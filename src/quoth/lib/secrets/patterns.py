"""Compiling the patterns that whole files are searched with."""

import re
from functools import cache
from typing import Any


@cache
def compiled(pattern: str) -> Any:
    """For UTF-8 bytes, with RE2, whose time is linear whatever the text. Line breaks and indents are left out."""
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    return re2.compile(re.sub(r"\n *", "", pattern).encode(), options)
