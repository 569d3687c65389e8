"""Finding the standing instructions in a person's messages, and the later words that take them back."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from quoth.context.history import SummaryFact
from quoth.search.words import query_terms

MAX_SENTENCE_CHARACTERS = 500
# Past this, a message is a pasted text. What its author says stands at its ends.
READ_CHARACTERS = 4000

_CODE = re.compile(r"^(```|~~~).*?(?:^\1|\Z)|^(?:>| {4}|\t)[^\n]*", re.MULTILINE | re.DOTALL)
_BREAK = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.[a-z]\.)(?<!\bvs\.)\s+|(?<=[。！？])|\n+")
_LEAD = (
    r"^\W*+(?:\d+[.)] )?(?:(?:please|also|and|but|so|okay|ok|actually|oh|btw|note|important|remember|rule|constraint"
    r"|by the way|one more thing)\b(?: \d+)?\W*+)*"
)
_CONSTRAINT = re.compile(
    _LEAD
    + r"(?:always|never|only|do not|don['’]t|avoid|use|keep|stick|stay|make sure|ensure|assume|treat|prefer"
    r"|ignore|skip|exclude|leave|limit|restrict|focus|answer|reply|respond|write|cite|call|no \w+)\b"
    r"|\b(?:must|mustn['’]t|shall|from now on|going forward|for the rest of|in (?:all|every) (?:of )?(?:your )?answers?"
    r"|(?:should|may|can)(?:n['’]t| not| never| only| always)|(?:answers?|repl(?:y|ies)|examples?|you) should"
    r"|(?:we|i) (?:can['’]t|cannot|only|never|always|require|prefer|want you|need you|don['’]t want|do not want)"
    r"|(?:is|are) (?:not allowed|forbidden|required|off[- ]limits|out of scope))\b"
    r"|必须|不要|不能|不得|不许|禁止|务必|始终|总是|一律|以后|今后|从现在起|只(?:能|用|看|要)|请(?:用|使用|保持)|^别",
    re.IGNORECASE,
)
_RETRACTION = re.compile(
    r"\b(?:no longer|any ?more|never ?mind|scratch that|disregard|retract\w*|withdraw\w*|rescind\w*|changed my mind"
    r"|take (?:that |it |this )?back|after all|(?:does not|doesn['’]t) apply|you (?:can|may) (?:now|stop)"
    r"|(?:is|are) (?:fine|ok|okay|allowed) (?:now|again)|(?:is|are) now (?:fine|ok|okay|allowed)"
    r"|(?:forget|ignore|drop|cancel|remove|lift|undo|scrap) (?:about )?(?:what i (?:said|asked|told you)|that(?=\W*$)"
    r"|(?:the|that|my) (?:\S+ ){0,6}?(?:rule|constraint|requirement|restriction|instruction|request|limit)s?))\b"
    rf"|{_LEAD}(?:forget|stop \w+ing)\b|取消|撤回|收回|作废|不再|不用再|不必|现在可以|算了|忘掉|忘了",
    re.IGNORECASE,
)
_REPLACEMENT = re.compile(r"\binstead\b|改为|改用|改成|换成", re.IGNORECASE)
# These belong to giving or taking back a rule, and say nothing of which rule.
_FRAMING = frozenset(
    query_terms(
        "always never only not don must please actually rule constraint requirement restriction instruction request"
        " said told asked earlier previous forget ignore drop cancel remove lift undo scrap longer anymore no mind"
        " scratch disregard retract withdraw take back changed apply applies now again fine ok okay allowed need stop"
        " instead use all 取消 撤回 收回 不再 不要 必须 现在 可以 之前 刚才 那条 规则 要求 限制"
    )
)


def sentences(message: str) -> list[str]:
    """Whole sentences of the person's own, without code and quoted text. One too long is left out, never cut."""
    if len(message) > 2 * READ_CHARACTERS:
        head, tail = message[:READ_CHARACTERS], message[-READ_CHARACTERS:]
        message = f"{head.rpartition(chr(10))[0]}\n{tail.partition(chr(10))[2]}"
    found = (part.strip() for part in _BREAK.split(_CODE.sub("", message)))
    return [part for part in found if 2 < len(part) <= MAX_SENTENCE_CHARACTERS]


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？"))


def is_instruction(sentence: str) -> bool:
    return not is_question(sentence) and bool(_CONSTRAINT.search(sentence) or _RETRACTION.search(sentence))


def apply_message(facts: Sequence[SummaryFact], message_id: str, message: str) -> list[SummaryFact]:
    """The facts without the constraints that this message takes back, and with those that it sets."""
    kept = list(facts)
    for sentence in filter(is_instruction, sentences(message)):
        retracts = _RETRACTION.search(sentence) is not None
        target = (
            _meant(kept, sentence, int(message_id[1:])) if retracts or _REPLACEMENT.search(sentence) else None
        )
        kept = [fact for fact in kept if fact is not target]
        # Words that take back nothing certain are kept, so that the model can weigh them.
        if target is None or not retracts or _sets_another(sentence):
            kept = [fact for fact in kept if (fact.type, fact.text) != ("constraint", sentence)]
            kept.append(SummaryFact("constraint", "user", sentence, (message_id,)))
    return kept


def subject_terms(text: str) -> set[str]:
    return set(query_terms(text)) - _FRAMING


def shares_subject(text: str, others: Iterable[str]) -> bool:
    own = subject_terms(text)
    return any(
        2 * len(own & theirs) >= max(1, min(len(own), len(theirs))) for theirs in map(subject_terms, others)
    )


def _sets_another(sentence: str) -> bool:
    clauses = re.split(r"[;:,；，]| but ", sentence)[1:]
    is_new = (_CONSTRAINT.search(clause) and not _RETRACTION.search(clause) for clause in clauses)
    return _REPLACEMENT.search(sentence) is not None or any(is_new)


def _meant(facts: Sequence[SummaryFact], retraction: str, position: int) -> SummaryFact | None:
    """The one constraint that these words point at. None if they point at none, or at several alike."""
    constraints = [fact for fact in facts if fact.type == "constraint"]
    if not (named := subject_terms(retraction)):
        latest = max(reversed(constraints), key=lambda fact: fact.position, default=None)
        return latest if latest and latest.position >= position - 1 else None
    held = [subject_terms(fact.text) for fact in constraints]
    holders = Counter(term for own in held for term in own)
    scores = sorted(
        (math.fsum(1 / holders[term] for term in own & named), number)
        for number, own in enumerate(held)
        if 2 * len(own & named) >= max(1, min(len(own), len(named)))
    )
    if not scores or (len(scores) > 1 and scores[-1][0] == scores[-2][0]):
        return None
    return constraints[scores[-1][1]]
