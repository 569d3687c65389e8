"""Telling whether a question could be about using Quoth. Whether it is, the sources decide."""

import re

MAX_CHARACTERS = 400

_NAMES_QUOTH = re.compile(r"\bquoth(?:\b|_[A-Z])", re.IGNORECASE)
_ASKS_HOW = re.compile(
    r"^\W*(?:(?:and|so|ok|hi|hello)\W+)*"
    r"(?:(?:how|where) (?:do|can|could|should|would|may) (?:i|we|you|one)|how to|can (?:i|we)|is (?:it possible|there a way)"
    r"|who (?:can|may)|what (?:is|are|does)(?= an? | the (?:wiki|inbox|guide|console))"
    r"|where (?:is|are)(?= my | the \w+\W*$))\b",
    re.IGNORECASE,
)
_PRODUCT_WORDS = re.compile(
    r"\b(?:answer(?:er)?s?|citations?|conversations?|questions?|follow-?ups?|sources?|repositor(?:y|ies)|documents?"
    r"|knowledge bases?|workspaces?|memor(?:y|ies)|remember|wiki|inbox|guide|console|passkeys?|operators?|credits"
    r"|invit\w+|colleagues?|members?|models?|tokens?|password|back ?ups?|single sign-on|mcp|get started)\b",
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
    return bool(
        _ASKS_HOW.match(question) and _PRODUCT_WORDS.search(question) and not _OWN_WORK.search(question)
    )
