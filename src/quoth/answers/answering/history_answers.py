"""Answers with no model from a repository's history: commits, who changed some lines, and who owns a path."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from quoth.answers.answering.commits import MESSAGE_BYTES, FoundCommit
from quoth.answers.answering.markdown import code_span, literal
from quoth.answers.answering.quoting import quotation
from quoth.answers.answering.readings import places_named
from quoth.answers.answering.research import Draft, Place, Research
from quoth.base.errors import InvalidInput, LimitExceeded, NotFound
from quoth.knowledge.retrieval.blame import EXPLANATIONS, blame
from quoth.knowledge.retrieval.history import History
from quoth.knowledge.retrieval.owners import ownership
from quoth.lib.git.process import OutOfTime
from quoth.lib.index.roles import is_prose
from quoth.lib.intents.phrasebook import Reading

MAX_RUNS = 10
MAX_AUTHORS = 3
LINES_BYTES = 1000


def commit_claims(research: Research, commits: Sequence[FoundCommit]) -> list[str]:
    """A list of commits by their first lines; a lone one with the rest of its message, which says why."""
    if len(commits) != 1:
        return ["\n".join(f"- {_line(research, found)}" for found in commits)] if commits else []
    body = _message(commits[0]).partition("\n")[2]
    return [_line(research, commits[0]), *([f"> {literal(body)}"] if body.strip() else [])]


def last_changes(research: Research, reading: Reading) -> Draft:
    """The commits that last changed these lines. Nothing else answers that, so without them there is no answer."""
    assert reading.details.lines
    claims = []
    for place, history in _histories(research, places_named(research, reading.names[0])):
        with suppress(InvalidInput, LimitExceeded, NotFound, OutOfTime):
            runs = blame(history, place.path, *reading.details.lines)[:MAX_RUNS]
            lines = research.open(place).excerpt(runs[0].start_line, runs[-1].end_line, LINES_BYTES)
            items = []
            for run in runs:
                span = (
                    f"Line {run.start_line}"
                    if run.start_line == run.end_line
                    else f"Lines {run.start_line}–{run.end_line}"
                )
                said = [_line(research, FoundCommit.of(history, run.commit))] if run.commit else []
                items.append(" ".join([f"- {span}:", *said, EXPLANATIONS.get(run.standing, "")]).rstrip())
            claims += [
                f"Last changes to {code_span(place.path)}:",
                "\n".join(items),
                quotation(research, lines),
            ]
    return Draft(claims, [] if claims else ["lines_ignored"])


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
    return f"{commit.date.date()}, {literal(commit.author)}, `{commit.id[:10]}`{release}: {literal(title)} {markers}"
