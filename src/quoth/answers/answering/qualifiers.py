"""A release, period, path or line in a question: it narrows what is read, or the answer warns that it did not."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from quoth.answers.answering.markers import cited_ids
from quoth.answers.answering.quoting import quotation, quote_passages
from quoth.answers.answering.readings import globs_for, places_named, tag_for
from quoth.answers.answering.research import Draft, Place, Research
from quoth.answers.context.follow_ups import Topic
from quoth.base.errors import NotFound
from quoth.base.evidence import Evidence
from quoth.knowledge.retrieval.finding import Query
from quoth.lib.index.roles import Role, role_of
from quoth.lib.intents.details import LATEST_RELEASE, SLOTS, Details, details_of
from quoth.lib.intents.phrasebook import MAX_CHARACTERS

LINES_BYTES = 2000
AROUND_A_LINE = 4
MAX_NOTES = 20

# "In 3.1", "did 3.1", "as of flask 3.1" and "with flask 3.1" name a release of the source.
# "Python 3.1" and "upgrade to 3.1" do not.
_AT = (
    r"(?:(?:^|(?:\b(?:in|at|as of|on|under|for|did|does|im|en)|在) )(?:%(source)s )?"
    rf"|\b(?:with|using|running) %(source)s ){SLOTS['VERSION']}"
)
_BEFORE = rf"\b(?:before|until|prior to) (?:%(source)s )?{SLOTS['VERSION']}"
_TRAILING = re.compile(rf"(?P<word>[A-Za-z]*)[ ,(]*{SLOTS['VERSION']}[ )]*$")
_COMPARING = frozenset({"to", "from", "than", "before", "until", "is"})
_YEAR_OR_VERSION = re.compile(r"\d+(?:\.\d+)+|(?:19|20)\d\d")
_FILE = re.compile(
    r"[\w./-]*\w\.(?:py|[jt]sx?|go|rs|java|rb|php|cs|cpp|[ch]|md|rst|txt|toml|ya?ml"
    r"|pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|eml|mbox|zip)"
)


def release_asked(research: Research, details: Details) -> str | None:
    """The release at which the question wants the sources read."""
    is_asked = _is_worded(research, details, _AT) or _ends_in_release(research, details)
    return details.version if is_asked else None


def _ends_in_release(research: Research, details: Details) -> bool:
    """Whether a bare version at the end, as in "redirect status 3.1.0", is the source's own."""
    ending, version = _TRAILING.search(details.masked), details.version
    if not (ending and version) or version == LATEST_RELEASE or ending["word"].lower() in _COMPARING:
        return False
    trees = [research.trees[root] for root in research.first_roots]
    if ending["word"].casefold() not in {"", *(tree.name.casefold() for tree in trees)}:
        # "HTTP 1.1" and "Python 3.1.0" are versions of other things, which the sources then write so too.
        pair = rf"\b{ending['word']}[ /=<>~,-]{{0,4}}v?{re.escape(version.lstrip('vV'))}\b"
        if research.search(research.first_roots, Query(pair, "regex", ignore_case=True, limit=1)).matches:
            return False
    # "2.5" may be any number. "2.5.0" is a release, so the answer must say if there is no such tag.
    return version.count(".") == 2 or any(tree.last_commit and tag_for(tree, version) for tree in trees)


def is_period_ignored(research: Research, details: Details, claims: Sequence[str]) -> bool:
    """Whether the question asks about another time, and claims from the present text do not speak of it."""
    if details.is_dated and details.is_definite:
        signs = _YEAR_OR_VERSION.findall(details.when) or [details.when]
    elif details.version and _is_worded(research, details, _BEFORE):
        signs = [details.version.lstrip("vV")]
    else:
        return False
    read = [f"{each.path} {each.table_header or ''} {each.text}" for each in _cited(research, claims)]
    return bool(read) and not any(mentions(read, sign) for sign in signs)


def _is_worded(research: Research, details: Details, pattern: str) -> bool:
    names = "|".join(re.escape(research.trees[root].name) for root in research.first_roots)
    return re.search(pattern % {"source": f"(?:{names})"}, details.masked, re.IGNORECASE) is not None


def _cited(research: Research, claims: Sequence[str]) -> list[Evidence]:
    issued = research.evidence.issued
    return [issued[name] for name in set(cited_ids("\n".join(claims))) & issued.keys()]


def look_at_release(research: Research, version: str, question: str) -> bool:
    """Search the sources that have this release, as they were in it. False if none has."""
    roots = []
    for tree in [research.trees[root] for root in research.first_roots]:
        if tree.last_commit and (tag := tag_for(tree, version)):
            # Someone who may only ask can open a tag that they name, however they spell it.
            named = question if version == LATEST_RELEASE else tag
            with suppress(NotFound):
                roots.append(research.add_root(research.roots.at_ref(tree, "tag", tag, named)))
    research.first_roots = roots or research.first_roots
    return bool(roots)


def release_notes(research: Research, version: str) -> list[str]:
    """The section of a change log that is headed by this very version."""
    number = version.lstrip("vV")
    whole = re.compile(rf"(?<![\d.]){re.escape(number)}(?:\.0)?(?![\w-]|\.\d)")
    roots = research.file_roots
    logs = [
        Place(root, path)
        for root in roots
        for path in research.trees[root].contents.files
        if role_of(path) == Role.HISTORY
    ][:MAX_NOTES]
    # A document can hold release notes under any name.
    matches = research.search(roots, Query(number, "exact", limit=MAX_NOTES)).matches
    for place in dict.fromkeys([*logs, *(Place(roots[match.target], match.path) for match in matches)]):
        for each in research.roots.navigate([research.trees[place.root]]).outline(0, place.path):
            block = each.block
            is_release = place in logs or re.match(r"(?i)(?:version |release |v)\d", block.name)
            if block.kind == "heading" and is_release and whole.search(block.name):
                lines = research.open(place).excerpt(block.start_line, block.end_line, LINES_BYTES)
                return [quotation(research, lines)]
    return []


def quote_within(research: Research, topic: Topic, details: Details) -> Draft:
    """The lines that the question names, or passages from the paths that it names, or else from anywhere."""
    paths = [name for name in details.names if re.search("[./]", name)]
    places = [place for name in paths for place in places_named(research, name)]
    if details.lines and paths:
        claims = list(_lines(research, places, *details.lines))
        return Draft(claims, [] if claims else ["lines_ignored"])
    if places:
        draft = quote_passages(research, replace(topic, within=globs_for(places)))
        if draft.claims:
            return draft
    draft = quote_passages(research, topic)
    unmet = [name for name in paths if _FILE.fullmatch(name) or places_named(research, name)]
    warnings = (
        ["path_ignored"] if draft.claims and not all(mentions(draft.claims, name) for name in unmet) else []
    )
    if draft.claims and details.lines:
        warnings.append("lines_ignored")
    return replace(draft, warnings=warnings)


def ignored_in(research: Research, question: str, claims: Sequence[str]) -> list[str]:
    """Warnings for an answerer that searches only the present text, and no line by its number."""
    if len(question) > MAX_CHARACTERS:
        return []
    details, read = details_of(question, date.today()), _cited(research, claims)
    release = release_asked(research, details)
    warnings = ["release_ignored"] if release and not mentions((each.text for each in read), release) else []
    if details.lines and not any(
        each.start_line <= details.lines[0] <= each.end_line and each.path.endswith(details.names)
        for each in read
    ):
        warnings.append("lines_ignored")
    if is_period_ignored(research, details, claims):
        warnings.append("period_ignored")
    return warnings


def mentions(claims: Iterable[str], words: str) -> bool:
    """Whether a quotation holds these words itself."""
    whole = re.compile(rf"(?<![\d.]){re.escape(words)}(?!\.?\d)", re.IGNORECASE)
    return any(whole.search(claim.replace("\\", "")) for claim in claims)


def _lines(research: Research, places: list[Place], first: int, last: int) -> Iterable[str]:
    for place in places:
        if place.path in research.trees[place.root].contents.files:
            file = research.open(place)
            if 1 <= first <= min(last, len(file.lines)):
                around = AROUND_A_LINE if first == last else 0
                lines = file.excerpt(max(1, first - around), last + around, LINES_BYTES)
                yield quotation(
                    research, lines if lines.end_line >= first else file.excerpt(first, last, LINES_BYTES)
                )
