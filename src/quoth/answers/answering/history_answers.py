"""Answers with no model from a repository's history: commits, who changed some lines, and who owns a path."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from quoth.answers.answering.commits import DESCRIPTION_BYTES, MESSAGE_BYTES, FoundCommit
from quoth.answers.answering.display import as_markdown
from quoth.answers.answering.markdown import code_span, literal
from quoth.answers.answering.quoting import cited, quotation
from quoth.answers.answering.readings import places_named, readings_of
from quoth.answers.answering.research import Draft, Place, Research
from quoth.answers.answering.thoughts import blocks_of
from quoth.base.errors import InvalidInput, LimitExceeded, NotFound
from quoth.base.sequences import distinct
from quoth.knowledge.retrieval.blame import EXPLANATIONS, blame
from quoth.knowledge.retrieval.chains import Chain, Link
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.history import Commit, History
from quoth.knowledge.retrieval.owners import ownership
from quoth.lib.documents.threads import unquoted
from quoth.lib.git.process import OutOfTime
from quoth.lib.index.roles import is_prose
from quoth.lib.intents.phrasebook import Reading

MAX_RUNS = 10
MAX_CHAINS = 3
MAX_PLACES = 3
MAX_AUTHORS = 3
LINES_BYTES = 1000


def commit_claims(research: Research, commits: Sequence[FoundCommit]) -> list[str]:
    """A list of commits by their first lines; a lone one with the rest of its message, which says why."""
    if len(commits) != 1:
        items = ["\n".join(f"- {_line(research, found)}" for found in commits)] if commits else []
        return [*items, *_reasons(research, [found.chain for found in commits])]
    body = _message(commits[0]).partition("\n")[2]
    said = [_line(research, commits[0]), *([f"> {literal(body)}"] if body.strip() else [])]
    return [*said, *_reasons(research, [commits[0].chain])]


def last_changes(research: Research, reading: Reading) -> Draft | None:
    """The commits that last changed these lines. Nothing else answers that, so without them there is no answer."""
    claims = []
    meant = _lines_meant(research, reading)
    for place, history in _histories(research, list(meant)):
        with suppress(InvalidInput, LimitExceeded, NotFound, OutOfTime):
            runs = blame(history, place.path, *meant[place])[:MAX_RUNS]
            chains = research.roots.chains(history, [run.commit for run in runs if run.commit])
            lines = research.open(place).excerpt(runs[0].start_line, runs[-1].end_line, LINES_BYTES)
            items = []
            for run in runs:
                span = (
                    f"Line {run.start_line}"
                    if run.start_line == run.end_line
                    else f"Lines {run.start_line}–{run.end_line}"
                )
                said = [_line(research, _found(history, run.commit, chains))] if run.commit else []
                items.append(" ".join([f"- {span}:", *said, EXPLANATIONS.get(run.standing, "")]).rstrip())
            claims += [
                f"Last changes to {code_span(place.path)}:",
                "\n".join(items),
                quotation(research, lines),
                *_reasons(research, [chains.get(run.commit.id) for run in runs if run.commit]),
            ]
    if not (claims or reading.details.lines):
        return None
    return Draft(claims, [] if claims else ["lines_ignored"])


def about_pasted_line(research: Research, asked: str) -> Draft | None:
    """For "Why is this line here?" with the line pasted above or below it."""
    lines = [
        line.strip() for line in asked.split("\n") if line.strip() and not line.lstrip().startswith("```")
    ]
    if len(lines) != 2:
        return None
    for question, pasted in (lines, lines[::-1]):
        for reading in readings_of(research, question)[:1]:
            if reading.kind == "blame":
                return last_changes(research, replace(reading, names=reading.names or (pasted,)))
    return None


def owners(research: Research, reading: Reading) -> Draft | None:
    """The deciding lines of CODEOWNERS, and those who made the most commits."""
    places = places_named(research, reading.names[0])
    if reading.guess:
        # "Who is responsible for onboarding?" does not ask who edited the page on it.
        places = [place for place in places if _holds_code(research, place)]
    claims = []
    for place, history in _histories(research, places):
        found = ownership(history, place.path)
        if file := found.codeowners:
            numbers = [line for rule in found.rules for line in (rule.owners_line, rule.line) if line]
            claims += [quotation(research, file.excerpt(line, line, LINES_BYTES)) for line in numbers]
        items = [
            f"- {literal(each.latest.author)}: {each.commits}, the latest on {each.latest.date.date()}"
            f" [{research.evidence.name(history.message(each.latest, MESSAGE_BYTES))}]"
            for each in found.authors[:MAX_AUTHORS]
        ]
        if items:
            counted = "commits" if found.is_complete else "of the recent commits"
            claims += [f"Who made most {counted} to {code_span(place.path)}:", "\n".join(items)]
    return Draft(claims) if claims else None


def _lines_meant(research: Research, reading: Reading) -> dict[Place, tuple[int, int]]:
    """Numbered lines of the file that is named or that the question is limited to, or else a line that is quoted."""
    if reading.details.lines is None:
        return _lines_holding(research, reading.names[0]) if reading.names and not reading.guess else {}
    if reading.names:
        places = places_named(research, reading.names[0])
    else:
        places = [Place(root, path) for root in research.file_roots for path in research.trees[root].only]
        places = places if len(places) == 1 else []
    return dict.fromkeys(places, reading.details.lines)


def _lines_holding(research: Research, text: str) -> dict[Place, tuple[int, int]]:
    """Where this text stands, unless it is so common that any place could be meant."""
    roots = research.file_roots
    found = research.search(roots, Query(text, "exact", limit=MAX_PLACES)) if roots else None
    if found is None or found.truncated:
        return {}
    return {Place(roots[each.target], each.path): (each.start_line, each.end_line) for each in found.matches}


def _found(history: History, commit: Commit, chains: Mapping[str, Chain]) -> FoundCommit:
    return replace(FoundCommit.of(history, commit), chain=chains.get(commit.id))


def _reasons(research: Research, chains: Sequence[Chain | None]) -> list[str]:
    """The first few pull requests in their own words, each followed by the issues that it closed."""
    claims = []
    for chain in distinct(filter(None, chains))[:MAX_CHAINS]:
        claims.append(_in_own_words(research, f"Pull request {chain.pull.number}", chain.pull))
        claims += [_in_own_words(research, f"It closed issue {each.number}", each) for each in chain.issues]
    return claims


def _in_own_words(research: Research, opening: str, link: Link) -> str:
    evidence = link.evidence(DESCRIPTION_BYTES)
    name = research.issue(evidence)
    said = f"{opening}: {literal(link.head.title)} [{name}]"
    description = unquoted("\n".join(evidence.text.split("\n")[link.head.facts_end :]))
    shown = as_markdown(description, blocks_of(description, is_prose=True), evidence.path)
    return f"{said}\n\n{cited(shown, name)}" if shown else said


def _histories(research: Research, places: list[Place]) -> Iterator[tuple[Place, History]]:
    for place in places:
        if research.roots.has_history(tree := research.trees[place.root]):
            yield place, research.roots.history(tree)


def _holds_code(research: Research, place: Place) -> bool:
    files = research.trees[place.root].contents.files
    return any(f"{path}/".startswith(f"{place.path}/") and not is_prose(path) for path in files)


def _message(found: FoundCommit) -> str:
    # The evidence is a header, a blank line and then the message.
    return found.message.text.partition("\n\n")[2]


def _line(research: Research, found: FoundCommit) -> str:
    commit, title = found.commit, _message(found).partition("\n")[0]
    markers = "".join(f"[{research.evidence.name(evidence)}]" for evidence in found.evidence)
    release = f", first released in {literal(commit.release)}" if commit.release else ""
    line = f"{commit.date.date()}, {literal(commit.author)}, `{commit.id[:10]}`{release}: {literal(title)} {markers}"
    if found.chain is None:
        return line
    pull = found.chain.pull
    return f"{line} Merged by pull request {pull.number}. [{research.evidence.name(pull.evidence(DESCRIPTION_BYTES))}]"
