"""Finding the standing instructions in a person's messages, and the later words that take them back.

An instruction is recognised by examples. The embedder hardly tells a sentence from its denial, so taking one back goes
by grammar words. A constraint is removed only when that is certain. Otherwise both stay, in order, for the model to weigh.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal

from quoth.answers.context.sentences import is_question, sentences, unquoted
from quoth.answers.context.transcript import SummaryFact
from quoth.lib.encoders.embedding import BuiltinEmbedder
from quoth.lib.index.words import STOP_WORDS, query_terms, words
from quoth.lib.intents.phrasebook import MAX_CHARACTERS, Phrasebook, openings

MAX_CLAUSES = 6
MAX_OPENING_WORDS = 7
# A snapshot for an outside agent stores no summary, and so folds the same turns each time.
REMEMBERED = 2048

_EXAMPLES = Phrasebook(
    Path(__file__).with_name("constraints.toml"), least_similarity=0.8, remembered=REMEMBERED
)
# One word more, as in "they do not", and it is no instruction.
_OPENINGS = Phrasebook(
    Path(__file__).with_name("constraint_openings.toml"),
    least_similarity=1,
    least_overlap=1,
    remembered=REMEMBERED,
)

# "Forget the rule about X"; "X is fine now"; "you need not X"; "stop X"; "Y instead".
Change = Literal["withdraws", "permits", "waives", "stops", "replaces"]


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_LEAD = (
    r"(?:^|[,;:] |\bbut )\W*+(?:\d+[.)] )?(?:(?:please|also|and|but|so|okay|ok|actually|oh|btw|note|important|remember"
    r"|by the way|one more thing|just|you can(?= forget| ignore| drop))\b\W*+){0,4}"
)
_CLAUSE_START = _pattern(rf"{_LEAD}|[，；：]|(?=from now on)")
_RULE = r"(?:rule|constraint|requirement|restriction|instruction)s?\b"
# "The token must be expired" is worded like "the token must be signed". Only a model's summary can tell them apart.
_MAY_BE_A_GUESS = _pattern(
    r"\b(?:it|that|this|there|something|(?:the|my|our) (?:\w+ ){0,2}(?!answer|reply|response)\w*[^\Ws])"
    r" must (?:be|have)\b|\b(?:i|we|you) must (?:have \w+ed|be \w+ing)\b"
)
_POLITE = _pattern(r"^(?:can|could|would|will) you (?:please )?(?=always|never|stop|avoid|.*from now on)")
_REPORTED = _pattern(
    r"\b(?:it|errors?|logs?|message|docs?|readme|comment|page|output|e-?mail|ticket|warning) "
    r"(?:says?|said|reads|states?|tells|claims?)\b.*|\b(?:fails?|failed) with\b.*|(?:报错|提示|文档说|写着).*"
)
_CHANGES: dict[Change, re.Pattern[str]] = {
    "withdraws": _pattern(
        rf"{_LEAD}(?:never ?mind|scratch that|disregard|forget|(?:ignore|drop|cancel|remove|lift|undo|scrap) "
        rf"(?:what i (?:said|asked|told you)|that(?=\W*$)|(?:the|that|my) (?:\S+ ){{0,6}}?{_RULE}))(?!\w)"
        r"|\bi(?:['’]ve| have)? (?:retract|withdraw|rescind|changed my mind|take (?:that |it |this )?back)\b"
        rf"|\b{_RULE} (?:\S+ ){{0,6}}?(?:no longer appl|(?:does not|doesn['’]t) apply (?:any ?more|now))"
        r"|(?:^|[，,])请?(?:(?:取消|撤回|收回|忘掉)(?=.*(?:要求|规则|限制|说的))|算了)|(?:要求|规则|限制)作废"
    ),
    "waives": _pattern(
        r"\bno longer (?:needs?|ha(?:ve|s) to|required|necessary)\b"
        r"|(?:\bnot|n['’]t) (?:need|have to)\b.*\bany ?more\b|不再需要|不用再|不必再"
    ),
    "permits": _pattern(
        r"\b(?:you|we) (?:can|may) (?:now\b(?! stop)|.*\b(?:again|after all|now)\W*$)"
        r"|\b(?:is|are) (?:now (?:fine|ok|okay|allowed)|(?:fine|ok|okay|allowed) (?:now|again|after all))\b|现在可以"
    ),
    "stops": _pattern(
        rf"{_LEAD}(?:(?:you can (?:now )?)?stop \w+ing\b|(?:do not|don['’]t) .*\bany ?more\b)|不要再|^别再"
    ),
    "replaces": _pattern(r"\binstead\b|改为|改用|改成|换成"),
}
_FORBIDS = _pattern(
    r"\b(?:not?|never|cannot|stop|avoid\w*|skip\w*|ignor\w+|exclud\w+|forbidden|off[- ]limits|out of scope)\b"
    r"|n['’]t\b|不[要能得许]|禁止|^别"
)
_AVOIDING = _pattern(r"\b(?:avoid|skip|ignor|exclud)|避免")
# As likely to be about the question as about a rule.
_NEVER_MIND = _pattern(r"^\W*(?:never ?mind|算了)\W*$")
_CLAUSES = re.compile(r"[;:,；，]| but ")
# These belong to giving or taking back a rule, and say nothing of which rule.
_FRAMING = frozenset(
    query_terms(
        "always never only not don doesn ve must please actually rule constraint requirement restriction instruction"
        " request said told asked earlier previous last forget ignore drop cancel remove lift undo scrap longer anymore"
        " more no mind nevermind scratch disregard retract withdraw rescind take back changed apply applies now again"
        " fine ok okay allowed need necessary stop instead use all may just"
    )
)
_CHINESE_FRAMING = re.compile(
    "取消|撤回|收回|忘掉|作废|算了|不再需要|不[用必要]再|不[再要]|必须|现在|可以|之前|刚才|那条|关于|规则|要求|限制|说的|[请的了]"
)


def is_instruction(sentence: str, embedder: BuiltinEmbedder | None = None) -> bool:
    return _is_constraint(sentence, embedder) or _change_in(sentence) not in (None, "replaces", "permits")


def may_take_back(message: str) -> bool:
    return any(map(_change_in, sentences(message)))


def is_prohibition(sentence: str) -> bool:
    return _FORBIDS.search(unquoted(sentence)) is not None


def apply_message(
    facts: Sequence[SummaryFact], message_id: str, message: str, embedder: BuiltinEmbedder | None = None
) -> list[SummaryFact]:
    """The facts without the constraints that this message takes back, and with those that it sets."""
    kept = list(facts)
    for sentence in sentences(message):
        change, stays = _change_in(sentence), _is_constraint(sentence, embedder)
        # To resemble a rule is not certain enough to end another.
        if change is not None and (change != "replaces" or _is_constraint(sentence, None)):
            constraints = [fact for fact in kept if fact.type == "constraint"]
            if target := _meant(constraints, sentence, change, int(message_id[1:])):
                kept.remove(target)
                stays = change == "replaces" or any(map(_is_new_rule, _CLAUSES.split(sentence)[1:]))
            elif not stays:
                named = subject_terms(sentence)
                stays = change == "stops" or any(named & subject_terms(fact.text) for fact in constraints)
        if stays:
            kept = [fact for fact in kept if (fact.type, fact.text) != ("constraint", sentence)]
            kept.append(SummaryFact("constraint", "user", sentence, (message_id,)))
    return kept


def subject_terms(text: str) -> set[str]:
    meaningful = [word for word in words(_CHINESE_FRAMING.sub(" ", text)) if word.lower() not in STOP_WORDS]
    return set(query_terms(" ".join(meaningful))) - _FRAMING


def shares_subject(text: str, others: Iterable[str]) -> bool:
    own = subject_terms(text)
    return any(
        2 * len(own & theirs) >= max(1, min(len(own), len(theirs))) for theirs in map(subject_terms, others)
    )


def _asserted(sentence: str) -> str:
    """What the person says in their own voice: no question, quotation or report."""
    own = _REPORTED.sub("", unquoted(sentence))
    if polite := _POLITE.match(own):
        return own[polite.end() :]
    return "" if is_question(sentence) else own


def _is_constraint(sentence: str, embedder: BuiltinEmbedder | None) -> bool:
    """Whether a clause opens as a rule does, or else the nearest example to the whole sentence is one."""
    own = _asserted(sentence)
    stated = _MAY_BE_A_GUESS.sub("", own)
    starts = islice(_CLAUSE_START.finditer(stated), MAX_CLAUSES)
    kinds = {_opening_kind(stated[start.end() :]) for start in starts}
    if kinds & {"rule", "ban"}:
        return True
    return stated == own and bool(own) and _kind_in(_EXAMPLES, own[:MAX_CHARACTERS], embedder) == "rule"


def _opening_kind(clause: str) -> str:
    for opening in openings(clause, MAX_OPENING_WORDS):
        kind = _kind_in(_OPENINGS, opening)
        if kind and (kind != "ban" or opening == clause.rstrip(".! ")):
            return kind
    return ""


def _kind_in(examples: Phrasebook, text: str, embedder: BuiltinEmbedder | None = None) -> str:
    return next((reading.kind for reading in examples.read(text, embedder)), "")


def _is_new_rule(clause: str) -> bool:
    return _is_constraint(clause.strip(), None) and _change_in(clause.strip()) in (None, "stops", "replaces")


def _change_in(sentence: str) -> Change | None:
    own = _asserted(sentence)
    return next((change for change, pattern in _CHANGES.items() if pattern.search(own)), None)


def _meant(
    constraints: Sequence[SummaryFact], sentence: str, change: Change, position: int
) -> SummaryFact | None:
    """The one constraint that these words end. None if they point at none, or at several alike."""
    clause = next((part for part in _CLAUSES.split(sentence) if _change_in(part.strip()) == change), sentence)
    if not (named := subject_terms(clause) or subject_terms(sentence)):
        latest = [fact for fact in constraints if fact.position >= position - 1]
        is_clear = change == "withdraws" and len(latest) == 1 and not _NEVER_MIND.match(sentence)
        return latest[0] if is_clear else None
    # Words that speak of no rule must say nothing but what the rule says.
    least = len(named) // 2 + 1 if change in ("withdraws", "replaces") else len(named)
    shared = [
        (count, fact)
        for fact in constraints
        if (count := len(named & subject_terms(fact.text))) >= least and _can_end(change, sentence, fact.text)
    ]
    best = [fact for count, fact in shared if count == max(count for count, _ in shared)]
    return best[0] if len(best) == 1 else None


def _can_end(change: Change, sentence: str, constraint: str) -> bool:
    """After "never suggest jQuery", "stop suggesting jQuery" repeats the rule."""
    if change == "withdraws":
        return True
    if change == "permits":
        return is_prohibition(constraint)
    if change == "replaces":
        return not is_prohibition(constraint)
    return is_prohibition(constraint) == (_AVOIDING.search(sentence) is not None)
