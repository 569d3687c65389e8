"""Putting text in a Markdown code block that it cannot break out of."""

import re


def fenced(text: str, language: str = "") -> str:
    """The text as a code block, with a fence longer than any run of backticks in it."""
    longest = max((len(run) for run in re.findall("`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text}\n{fence}"
