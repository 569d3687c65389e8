"""Telling whether a question could be about using Quoth. Whether it is, the sources decide."""

import re

from quoth.knowledge.guide.sections import is_listed_task

MAX_CHARACTERS = 400

_NAMES_QUOTH = re.compile(r"\bquoth(?:\b|_[A-Z])", re.IGNORECASE)
_ASKS_HOW = re.compile(
    r"^\W*(?:(?:and|so|ok|hi|hello)\W+)*"
    r"(?:(?:how|where) (?:do|can|could|should|would|may) (?:i|we|you|one)|how to|can (?:i|we)|is (?:it possible|there a way)"
    r"|why (?:did|do) i(?= get no answer)|who (?:can|may)|what (?:is|are|does)(?= an? | the (?:wiki|inbox|guide|console))"
    r"|where (?:is|are)(?= my | the \w+\W*$))\b",
    re.IGNORECASE,
)
_PRODUCT_WORDS = re.compile(
    r"\b(?:answer(?:er)?s?|citations?|conversations?|follow-?ups?|knowledge bases?|wiki|inbox|guide|passkeys?"
    r"|operator console|colleagues?|single sign-on|mcp|ask about)\b",
    re.IGNORECASE,
)
# Anyone's code has these too, so they count only in a task that the guide lists.
_COMMON_WORDS = re.compile(
    r"\b(?:questions?|sources?|repo(?:s|sitory|sitories)?|documents?|workspaces?|memor(?:y|ies)|remember|credits"
    r"|invit\w+|members?|models?|ollama|api tokens?|my password|back ?ups?|get started)\b",
    re.IGNORECASE,
)
_OWN_WORK = re.compile(
    r"\b(?:our|this|my) (?:own )?(?:code\w*|repo\w*|project|app\w*|service|library|module|function|class|api)\b"
    r"|`|\w\(|[a-z]_[a-z]|\w\.(?:py|[jt]sx?|go|rs|java|rb|php|cs|c|h)\b",
    re.IGNORECASE,
)


def may_be_about_quoth(question: str) -> bool:
    if len(question) > MAX_CHARACTERS:
        return False
    if _NAMES_QUOTH.search(question):
        return True
    if not (asks := _ASKS_HOW.match(question)) or _OWN_WORK.search(question):
        return False
    if _PRODUCT_WORDS.search(question):
        return True
    return _COMMON_WORDS.search(question) is not None and is_listed_task(question[asks.end() :])
