"""Taking out the backslashes that exporters put into Markdown, so that `max\\_size` is found as `max_size`."""

import re

# Inline code, in which a backslash is only itself.
CODE_SPAN = r"(?<!`)(?P<ticks>`{1,8})(?!`).{1,5000}?(?<!`)(?P=ticks)(?!`)"
ESCAPE = r"\\(?P<escaped>[!-/:-@\[-`{-~])"
_CODE_OR_ESCAPE = re.compile(f"{ESCAPE}|{CODE_SPAN}")
_STARTS_A_BLOCK = "#>`~<"


def unescaped(escape: re.Match[str]) -> str:
    """The character that a match of `ESCAPE` stands for. It stays escaped where it would open a heading or code."""
    character = escape["escaped"]
    return escape[0] if escape.start() == 0 and character in _STARTS_A_BLOCK else character


def without_escapes(line: str) -> str:
    """A line of Markdown, outside a code block, with only the backslashes that keep its structure."""

    def plain(found: re.Match[str]) -> str:
        is_in_cell = found["escaped"] == "|" and line.startswith("|")
        return found[0] if found["ticks"] or is_in_cell else unescaped(found)

    return _CODE_OR_ESCAPE.sub(plain, line)
