"""The commits that answer a question about history, for `quotes` and `quick`."""

import re
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import islice

from quoth.answers.answering.history_questions import LATEST_RELEASE, Asked, readings_of
from quoth.answers.answering.research import Research
from quoth.base.errors import InvalidInput, NotFound
from quoth.base.evidence import Evidence
from quoth.base.progress import Step
from quoth.knowledge.retrieval.finding import Query
from quoth.knowledge.retrieval.history import DEADLINE_SECONDS, Commit, Diff, History, Selection
from quoth.lib.git.process import OutOfTime
from quoth.lib.index.roles import is_prose
from quoth.lib.index.words import query_terms, query_words, terms

MAX_IN_RANGE = 15
MAX_RECENT = 3
MAX_CONSIDERED = 200
MESSAGE_BYTES = 800

_QUOTED = re.compile(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?<!\w)'([^']+)'(?!\w)")
_IDENTIFIER = re.compile(r"--\w[\w-]+|[\w./-]*(?:\w[_./]\w|[a-z][A-Z])[\w./-]*|\b_\w+", re.ASCII)
_DRESSING = re.compile(
    r"^(?:(?:the|a|an|our|support for) )+"
    r"| (?:function|method|class|constant|variable|option|setting|flag|file|folder|module|package|feature|support)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class FoundCommit:
    commit: Commit
    message: Evidence
    # Where it made the change that was asked about.
    hunk: Evidence | None = None
    # Found by plain words, which may be about the world and not the repository: "When was the tax introduced?"
    is_guess: bool = False

    @property
    def evidence(self) -> list[Evidence]:
        return [self.message, self.hunk] if self.hunk else [self.message]


@dataclass(frozen=True, slots=True)
class FoundCommits:
    commits: list[FoundCommit] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_commits(research: Research, question: str) -> FoundCommits:
    """The commits that answer a question about history, from the sources that the person reads directly."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    warnings: list[str] = []
    for asked in readings_of(question, date.today()):
        found: list[FoundCommit] = []
        for tree in filter(research.roots.has_history, research.roots.trees):
            history = research.roots.history(tree, deadline - time.monotonic())
            research.report(Step("searching", f"the history of {tree.name}"))
            try:
                with suppress(NotFound, InvalidInput):
                    commits = _range(history, asked) if asked.event == "range" else _about(history, asked)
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


def _is_still_there(research: Research, history: History, asked: Asked) -> bool:
    """Whether what is said to be removed is still in the code. A changelog goes on naming it, so prose does not count."""
    if (name := _name(asked.subject)) is None:
        return False
    if re.search("[./]", name) and _path(history, name):
        return True
    place, name = _path(history, asked.place), name.removesuffix("()")
    if asked.place and place is None:
        return False
    query = Query(name, "exact", [f"/{place}"] if place else (), limit=MAX_CONSIDERED)
    whole = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    matches = research.roots.find([history.tree], query).results.matches
    return any(whole.search(match.text) and not is_prose(match.path) for match in matches)


def _range(history: History, asked: Asked) -> list[FoundCommit]:
    """The commits between two points, or those that one release or commit brought."""
    first = _spelt(history, asked.first) if asked.first else None
    last = _spelt(history, asked.last) if asked.last else None
    path = _path(history, asked.place) or ""
    if first is None and last is not None:
        refs, commit = history.refs(), history.resolve(last)
        if not any(ref.kind == "tag" and ref.name == last for ref in refs):
            # "What changed in docs?" is about a folder, even if a branch has that name.
            target = history.diff(last).target
            is_commit = last == "HEAD" or commit.startswith(last.lower())
            return [_found(history, target)] if is_commit and target.message else []
        first = history.tag_before(commit)
    # "What changed between 2019 and 2020?" may well be about what the files tell.
    is_guess = re.fullmatch(r"\d{4}[-\d]*", first or "") is not None
    commits = _commits_in(history, Selection(path, first, last, author=asked.author))
    if not commits and first and last:
        # People also name the later end first.
        commits = _commits_in(history, Selection(path, last, first, author=asked.author))
    return [replace(_found(history, commit), is_guess=is_guess) for commit in commits]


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
    refs = history.refs()
    if name == LATEST_RELEASE:
        return next((ref.name for ref in refs if ref.kind == "tag"), name)
    names = {ref.name for ref in refs}
    return next((each for each in (name, f"v{name}", name.lstrip("vV")) if each in names), name)


def _name(subject: str) -> str | None:
    """What stands in quotes, or looks like a name from code."""
    if quoted := _QUOTED.search(subject):
        return "".join(group for group in quoted.groups() if group)
    identifier = _IDENTIFIER.search(subject)
    return identifier[0] if identifier else None


def _about(history: History, asked: Asked) -> list[FoundCommit]:
    """The commits that added, removed or changed the subject: taken as a path, a name in the code, or plain words."""
    name, phrase = _name(asked.subject), _DRESSING.sub("", asked.subject)
    path = _path(history, name or phrase)
    is_called_a_file = asked.subject.endswith((" file", " folder", " module", " package"))
    is_surely_path = bool(
        re.search("[./]", name or "") or (path and (name or is_called_a_file or asked.event == "changed"))
    )
    if is_surely_path and (found := _of_path(history, asked, path or name or "")):
        return found
    within = Selection(_path(history, asked.place) or "", oldest_first=asked.event == "added")
    if name is not None:
        name = name.removesuffix("()")
        # A method is defined without its class's name.
        is_method = re.fullmatch(r"\w+\.\w{5,}", name) is not None
        spellings = [name, name.rpartition(".")[2]] if is_method else [name]
        for text in spellings:
            if found := _of_text(history, asked, replace(within, text=text, as_name=True)):
                # "iPhone" and "U.S." look like names from code, but only ever stand in prose.
                in_prose = all(is_prose(change.path) for each in found for change in each.commit.changes)
                is_guess = in_prose and not _QUOTED.search(asked.subject)
                return [replace(each, is_guess=is_guess) for each in found]
    if asked.is_everyday and name is None:
        return []
    found = _of_message(history, asked, within, name or phrase)
    if not found and not name:
        found = _of_text(history, asked, replace(within, text=phrase))
    if not found:
        found = _of_path(history, asked, path or name or "")
    return [replace(each, is_guess=name is None or asked.is_everyday) for each in found]


def _path(history: History, words: str) -> str | None:
    """The one file or folder that these words name, wholly or by its last parts."""
    name, manifest = _DRESSING.sub("", words).strip("`'\"/"), history.tree.contents.manifest
    paths = [*manifest.keys, *manifest.directories]
    if not name or name in paths:
        return name or None
    ending = re.compile(rf"(?:^|/){re.escape(name)}(?:\.\w+)?$", re.IGNORECASE)
    found = sorted(filter(ending.search, paths), key=lambda path: path.count("/"))
    is_clear = len(found) == 1 or (found and found[0].count("/") < found[1].count("/"))
    return found[0] if is_clear else None


def _of_path(history: History, asked: Asked, path: str) -> list[FoundCommit]:
    """The commits that did what was asked to this file or folder."""
    if not path:
        return []
    with closing(history.commits(Selection(path))) as commits:
        own = (commit for commit in commits if len(commit.parents) < 2)
        if asked.event == "changed":
            found = list(islice(own, MAX_RECENT))
        elif asked.event == "added":
            found = [commit for commit in own if any(change.old is None for change in commit.changes)][-1:]
        else:
            found = [commit for commit in islice(own, 1) if all(c.new is None for c in commit.changes)]
    return [_found(history, commit) for commit in found]


def _of_text(history: History, asked: Asked, selection: Selection) -> list[FoundCommit]:
    """The commits that did what was asked to the selection's text, each with a hunk that shows it."""
    if asked.event == "changed":
        with closing(history.commits(replace(selection, in_changed_lines=True))) as commits:
            found = list(islice(commits, MAX_RECENT))
    else:
        with closing(history.commits(selection)) as commits:
            wanted = (commit for commit in commits if (commit.balance > 0) == (asked.event == "added"))
            found = list(islice(wanted, 1))
    return [_found(history, commit, _hunk_with(history, commit, selection.text or "")) for commit in found]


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
                return [_found(history, commit)]
    return []


def _found(history: History, commit: Commit, hunk: Evidence | None = None) -> FoundCommit:
    return FoundCommit(commit, history.message(commit, MESSAGE_BYTES), hunk)
