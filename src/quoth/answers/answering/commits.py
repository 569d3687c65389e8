"""The commits that answer a question about history, for `quotes` and `quick`."""

import re
import time
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Literal

from quoth.answers.answering.readings import defined, navigate, path_in, readings_of, tag_for
from quoth.answers.answering.research import Research
from quoth.base.errors import InvalidInput, NotFound
from quoth.base.evidence import Evidence
from quoth.base.progress import Step
from quoth.base.sequences import distinct
from quoth.knowledge.retrieval.chains import Chain
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.history import DEADLINE_SECONDS, Commit, Diff, History, Selection
from quoth.knowledge.retrieval.tree import Tree
from quoth.lib.git.process import OutOfTime
from quoth.lib.index.roles import is_prose
from quoth.lib.index.words import query_terms, query_words, terms
from quoth.lib.intents.phrasebook import Reading

MAX_IN_RANGE = 15
MAX_RECENT = 3
MAX_CONSIDERED = 200
MESSAGE_BYTES = 800
DESCRIPTION_BYTES = 600
# Each history takes several runs of Git. Of more than this many, only the likeliest few are searched.
MAX_HISTORIES = 30
LIKELIEST_HISTORIES = 8

Event = Literal["added", "removed", "changed", "range"]
# By the kinds of questions.toml.
EVENTS: dict[str, Event] = {
    "added": "added",
    "origin": "added",
    "removed": "removed",
    "fate": "removed",
    "changed": "changed",
    "became": "changed",
    "evolution": "changed",
    "changes": "range",
    "work": "range",
}
# Worded as people also ask about the world ("Who wrote Hamlet?"), so they take a file or a name from code.
_EVERYDAY = ("origin", "fate", "evolution")


@dataclass(frozen=True, slots=True)
class Asked:
    event: Event
    subject: str = ""
    # Whether the subject is a path or a name from code, and not just some words.
    is_name: bool = False
    # Words that may name a file or folder.
    place: str = ""
    # For a range. With only `last`, it is what that release or commit brought; with neither, the latest commits.
    first: str | None = None
    last: str | None = None
    author: str = ""
    is_everyday: bool = False
    # What the subject is said to have been changed to.
    value: str = ""


@dataclass(frozen=True, slots=True)
class FoundCommit:
    commit: Commit
    message: Evidence
    # Where it made the change that was asked about.
    hunk: Evidence | None = None
    # Found by plain words, which may be about the world and not the repository: "When was the tax introduced?"
    is_guess: bool = False
    # The pull request that merged it, and the issues that this closed.
    chain: Chain | None = None

    @classmethod
    def of(cls, history: History, commit: Commit, hunk: Evidence | None = None) -> "FoundCommit":
        return cls(commit, history.message(commit, MESSAGE_BYTES), hunk)

    @property
    def evidence(self) -> list[Evidence]:
        return [self.message, self.hunk] if self.hunk else [self.message]

    @property
    def reasons(self) -> list[Evidence]:
        return [link.evidence(DESCRIPTION_BYTES) for link in self.chain.links] if self.chain else []


@dataclass(frozen=True, slots=True)
class FoundCommits:
    commits: list[FoundCommit] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_commits(research: Research, question: str) -> FoundCommits:
    """The commits that answer a question about history, from the sources that the person reads directly."""
    if not any(map(research.roots.has_history, research.roots.trees)):
        return FoundCommits()
    readings = [reading for reading in readings_of(research, question) if reading.kind in EVENTS]
    return commits_for(research, (_asked(research, reading) for reading in readings))


def commits_for(research: Research, questions: Iterable[Asked]) -> FoundCommits:
    """The commits for the first of these that has any."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    warnings: list[str] = []
    for asked in questions:
        found: list[FoundCommit] = []
        for tree in _repositories(research, asked):
            history = research.roots.history(tree, deadline - time.monotonic())
            research.report(Step("searching", f"the history of {tree.name}"))
            try:
                with suppress(NotFound, InvalidInput):
                    commits = _range(history, asked) if asked.event == "range" else _about(history, asked)
                    if asked.event != "range":
                        commits = _with_reasons(research, history, asked, commits)
                    found += [each for each in commits if not (asked.is_everyday and each.is_guess)]
            except OutOfTime:
                research.degrade("history_incomplete")
                break
            if asked.event == "removed" and _is_still_there(research, history, asked):
                warnings = ["still_present"]
            if history.is_shallow:
                research.degrade("history_shallow")
        if len(found) > MAX_IN_RANGE:
            research.degrade("history_cut")
        if found:
            return FoundCommits(found[:MAX_IN_RANGE], warnings)
    return FoundCommits([], warnings)


def _repositories(research: Research, asked: Asked) -> list[Tree]:
    """Those whose history is searched. Of many: the one that is named, or those that speak most of the subject."""
    trees = list(filter(research.roots.has_history, research.roots.trees))
    if len(trees) <= MAX_HISTORIES:
        return trees
    named = [research.trees[root] for root in research.roots_named_in(asked.place)]
    if (meant := list(filter(research.roots.has_history, named))) or not asked.subject:
        return meant or trees
    # What was removed is no longer in the code, but its pull request may name it.
    query = Query(f"{asked.subject} {asked.value}", limit=MAX_CONSIDERED, rerank=False)
    matched = (
        research.roots.trees[each.target]
        for each in research.roots.find(research.roots.trees, query).results.matches
    )
    research.degrade("histories_left_out")
    by_key = {tree.repository or tree.source_id: tree for tree in trees}
    keys = [key for key in distinct(tree.repository or tree.source_id for tree in matched) if key in by_key]
    return [by_key[key] for key in keys[:LIKELIEST_HISTORIES]]


def _asked(research: Research, reading: Reading) -> Asked:
    details, names = reading.details, [*reading.names, "", ""]
    first, last = details.first, details.last or details.version or details.commit
    if reading.kind == "work":
        return Asked("range", place=names[1], first=first, last=last, author=names[0])
    if reading.kind == "changes":
        return Asked("range", place=names[0], first=first, last=last)
    if reading.kind == "became":
        return Asked("changed", names[0], value=names[1])
    is_name = names[0] != reading.guess or bool(defined(navigate(research), reading))
    return Asked(
        EVENTS[reading.kind], names[0], is_name, names[1], first, last, "", reading.kind in _EVERYDAY
    )


def _with_reasons(
    research: Research, history: History, asked: Asked, found: list[FoundCommit]
) -> list[FoundCommit]:
    """The commits with their pull requests and issues, and with their releases unless they are merely the latest."""
    commits = [each.commit for each in found]
    chains = research.roots.chains(history, commits)
    if commits and (chains or asked.value or asked.event != "changed"):
        commits = history.with_releases(commits)
    return [
        replace(
            each, commit=commit, message=history.message(commit, MESSAGE_BYTES), chain=chains.get(commit.id)
        )
        for each, commit in zip(found, commits, strict=True)
    ]


def _is_still_there(research: Research, history: History, asked: Asked) -> bool:
    """Whether what is said to be removed is still in the code. A changelog goes on naming it, so prose does not count."""
    name, place = asked.subject, path_in(history.tree, asked.place)
    if not asked.is_name or (asked.place and place is None):
        return False
    if re.search("[./]", name) and path_in(history.tree, name):
        return True
    query = Query(name, "exact", [f"/{place}"] if place else (), limit=MAX_CONSIDERED)
    whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    matches = research.roots.find([history.tree], query).results.matches
    return any(whole.search(match.text) and not is_prose(match.path) for match in matches)


def _selection(history: History, asked: Asked) -> Selection:
    """The path and the stretch of history that the question keeps to. Raises NotFound if there is no such path."""
    path = path_in(history.tree, asked.place) or ""
    if asked.place and asked.place.casefold() == history.tree.name.casefold():
        path = ""
    elif not path and (asked.event == "range" or re.search("[./]", asked.place)):
        # It may have been deleted since.
        path = asked.place
    first, last = (_spelt(history, end) if end else None for end in (asked.first, asked.last))
    if first is None and last is not None and tag_for(history.tree, last):
        first = history.tag_before(history.resolve(last))
    return Selection(path, first, last, author=asked.author)


def _range(history: History, asked: Asked) -> list[FoundCommit]:
    """The commits between two points, or those that one release or commit brought."""
    selection = _selection(history, asked)
    first, last = selection.since, selection.until
    if first is None and last is not None and re.fullmatch("HEAD|[0-9a-fA-F]{7,}", last):
        target = history.diff(last).target
        return [FoundCommit.of(history, target)] if target.message else []
    # "What changed between 2019 and 2020?" may well be about what the files tell.
    is_guess = re.fullmatch(r"\d{4}[-\d]*", first or "") is not None
    commits = _commits_in(history, selection)
    if not commits and first and last:
        # People also name the later end first.
        commits = _commits_in(history, replace(selection, since=last, until=first))
    return [replace(FoundCommit.of(history, commit), is_guess=is_guess) for commit in commits]


def _commits_in(history: History, selection: Selection) -> list[Commit]:
    """Up to one more than an answer lists. Merges count only if there is nothing else, as they repeat the rest."""
    own: list[Commit] = []
    merges: list[Commit] = []
    with closing(history.commits(selection)) as commits:
        for commit in islice(commits, MAX_CONSIDERED):
            if len(commit.parents) > 1:
                merges.append(commit)
            else:
                own.append(commit)
            if len(own) > MAX_IN_RANGE:
                break
    return own or merges[: MAX_IN_RANGE + 1]


def _spelt(history: History, name: str) -> str:
    """The name as the repository spells it. People leave out a tag's v, or add one."""
    if name.lower() in ("now", "today", "head"):
        return "HEAD"
    return tag_for(history.tree, name) or name


def _about(history: History, asked: Asked) -> list[FoundCommit]:
    """The commits that added, removed or changed the subject: taken as a path, a name in the code, or plain words."""
    phrase, within = asked.subject, replace(_selection(history, asked), oldest_first=asked.event == "added")
    if asked.value:
        return _of_value(history, asked) or _of_message(history, asked, within, f"{phrase} {asked.value}")
    name, path = phrase if asked.is_name else None, path_in(history.tree, phrase)
    is_surely_path = re.search("[./]", name or "") or (path and (name or asked.event == "changed"))
    if is_surely_path and (found := _of_path(history, asked, path or phrase)):
        return found
    if name is not None:
        # A method is defined without its class's name.
        is_method = re.fullmatch(r"\w+\.\w{5,}", name) is not None
        spellings = [name, name.rpartition(".")[2]] if is_method else [name]
        for text in spellings:
            if found := _of_text(history, asked, replace(within, text=text, as_name=True)):
                # "iPhone" and "U.S." look like names from code, but only ever stand in prose.
                in_prose = all(is_prose(change.path) for each in found for change in each.commit.changes)
                return [replace(each, is_guess=in_prose) for each in found]
    if asked.is_everyday and name is None:
        return []
    found = _of_message(history, asked, within, phrase)
    if not found and not name:
        found = _of_text(history, asked, replace(within, text=phrase))
    if not found:
        found = _of_path(history, asked, path or name or "")
    return [replace(each, is_guess=name is None or asked.is_everyday) for each in found]


def _of_path(history: History, asked: Asked, path: str) -> list[FoundCommit]:
    """The commits that did what was asked to this file or folder."""
    if not path:
        return []
    with closing(history.commits(replace(_selection(history, asked), path=path))) as commits:
        own = (commit for commit in commits if len(commit.parents) < 2)
        if asked.event == "changed":
            found = list(islice(own, MAX_RECENT))
        elif asked.event == "added":
            found = [commit for commit in own if any(change.old is None for change in commit.changes)][-1:]
        else:
            found = [commit for commit in islice(own, 1) if all(c.new is None for c in commit.changes)]
    return [FoundCommit.of(history, commit) for commit in found]


def _of_text(history: History, asked: Asked, selection: Selection) -> list[FoundCommit]:
    """The commits that did what was asked to the selection's text, each with a hunk that shows it."""
    if asked.event == "changed":
        with closing(history.commits(replace(selection, in_changed_lines=True))) as commits:
            found = list(islice(commits, MAX_RECENT))
    else:
        with closing(history.commits(selection)) as commits:
            wanted = (commit for commit in commits if (commit.balance > 0) == (asked.event == "added"))
            found = list(islice(wanted, 1))
    return [
        FoundCommit.of(history, commit, _hunk_with(history, commit, selection.text or "")) for commit in found
    ]


def _of_value(history: History, asked: Asked) -> list[FoundCommit]:
    """The latest commit that wrote the new value, and whose message or that very hunk speaks of the subject."""
    wanted = set(query_terms(asked.subject))
    with closing(history.commits(Selection(text=asked.value, as_name=True))) as commits:
        for commit in islice((each for each in commits if each.balance > 0), MAX_CONSIDERED):
            hunk = _hunk_with(history, commit, asked.value)
            said = set(terms(f"{commit.message} {hunk.path} {hunk.text}")) if hunk else set()
            if 2 * len(wanted & said) > len(wanted):
                return [FoundCommit.of(history, commit, hunk)]
    return []


def _hunk_with(history: History, commit: Commit, text: str) -> Evidence | None:
    """The first hunk in which the commit added this text or, if it took more out than it put in, removed it."""
    sign = "-" if commit.balance < 0 else "+"
    # The code says more than the changelog or the test that came with it.
    changes = sorted(commit.changes, key=lambda c: bool(re.search(r"(?i)test|\.(md|rst|txt)$", c.path)))
    for hunk in history.hunks(Diff(None, commit, changes[:3])):
        if any(line.startswith(sign) and text.lower() in line.lower() for line in hunk.text.split("\n")):
            return hunk
    return None


def _of_message(history: History, asked: Asked, within: Selection, subject: str) -> list[FoundCommit]:
    """A commit whose first line names the subject, and does not say the opposite of what was asked."""
    wanted = set(query_terms(subject))
    # Git matches letters, so it is given what all forms of a word share.
    words = [word[: max(4, len(word) - 3)] for word in query_words(subject)]
    if not wanted:
        return []
    with closing(history.commits(replace(within, words=words))) as commits:
        for commit in islice(commits, MAX_CONSIDERED):
            title = commit.message.partition("\n")[0]
            removes = re.search(r"(?i)\b(?:remov|delet|drop)|删除|移除", title) is not None
            if wanted <= set(terms(title)) and (
                asked.event == "changed" or removes == (asked.event == "removed")
            ):
                return [FoundCommit.of(history, commit)]
    return []
