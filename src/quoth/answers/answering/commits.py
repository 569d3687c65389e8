"""The commits that answer a question about history, for `quotes` and `quick`."""

import re
import time
from collections.abc import Iterator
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
class Finding:
    commit: Commit
    message: Evidence
    # Where it made the change that was asked about.
    hunk: Evidence | None = None
    # Found by plain words, which may be about the world and not the repository: "When was the tax introduced?"
    is_guess: bool = False


@dataclass(frozen=True, slots=True)
class Findings:
    commits: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def find_commits(research: Research, question: str) -> Findings:
    """Nothing unless the question is about history, and a source that the person reads directly answers it."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    warnings: list[str] = []
    for asked in readings_of(question, date.today()):
        found: list[Finding] = []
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
            return Findings(found[:MAX_IN_RANGE], warnings)
    return Findings([], warnings)


def _is_still_there(research: Research, history: History, asked: Asked) -> bool:
    """A changelog goes on naming what was removed, so only code counts."""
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


def _range(history: History, asked: Asked) -> list[Finding]:
    first, last = (name and _spelt(history, name) for name in (asked.first, asked.last))
    path = _path(history, asked.place) or ""
    if first is None and last is not None:
        refs, commit = history.refs(), history.resolve(last)
        if not any(ref.kind == "tag" and ref.name == last for ref in refs):
            # "What changed in docs?" is about a folder, even if a branch has that name.
            target = history.diff(last).target
            is_commit = last == "HEAD" or commit.startswith(last.lower())
            return [_finding(history, target)] if is_commit and target.message else []
        first = history.tag_before(commit)
    # "What changed between 2019 and 2020?" may well be about what the files tell.
    is_guess = re.fullmatch(r"\d{4}[-\d]*", first or "") is not None
    for since, until in [(first, last), (last, first)][: 2 if first and last else 1]:
        own, merges = list[Commit](), list[Commit]()
        with closing(history.commits(Selection(path, since, until, author=asked.author))) as commits:
            for each in islice(commits, MAX_CONSIDERED):
                (own if len(each.parents) < 2 else merges).append(each)
                if len(own) > MAX_IN_RANGE:
                    break
        # A merge mostly repeats what its commits say.
        if found := own or merges:
            return [replace(_finding(history, c), is_guess=is_guess) for c in found[: MAX_IN_RANGE + 1]]
    return []


def _spelt(history: History, name: str) -> str:
    """People leave out a tag's v, or add one."""
    if name.lower() in ("now", "today", "head"):
        return "HEAD"
    refs = history.refs()
    if name == LATEST_RELEASE:
        return next((ref.name for ref in refs if ref.kind == "tag"), name)
    names = {ref.name for ref in refs}
    return next((each for each in (name, f"v{name}", name.lstrip("vV")) if each in names), name)


def _name(subject: str) -> str | None:
    """What stands in quotes, or looks like a name from code."""
    quoted, identifier = _QUOTED.search(subject), _IDENTIFIER.search(subject)
    return "".join(filter(None, quoted.groups())) if quoted else identifier[0] if identifier else None


def _about(history: History, asked: Asked) -> list[Finding]:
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
        # A method is defined without its class's name.
        name = name.removesuffix("()")
        for text in dict.fromkeys(
            [name, name.rpartition(".")[2]] if re.fullmatch(r"\w+\.\w{5,}", name) else [name]
        ):
            if found := _of_text(history, asked, replace(within, text=text, as_name=True)):
                # "iPhone" and "U.S." look like names from code, but only ever stand in prose.
                in_prose = all(is_prose(change.path) for each in found for change in each.commit.changes)
                return [replace(f, is_guess=in_prose and not _QUOTED.search(asked.subject)) for f in found]
    if asked.is_everyday and name is None:
        return []
    found = (
        _of_message(history, asked, within, name or phrase)
        or ([] if name else _of_text(history, asked, replace(within, text=phrase)))
        or _of_path(history, asked, path or name or "")
    )
    return [replace(finding, is_guess=name is None or asked.is_everyday) for finding in found]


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


def _of_path(history: History, asked: Asked, path: str) -> list[Finding]:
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
    return [_finding(history, commit) for commit in found]


def _of_text(history: History, asked: Asked, selection: Selection) -> list[Finding]:
    if asked.event == "changed":
        selection = replace(selection, in_changed_lines=True)
    with closing(history.commits(selection)) as commits:
        wanted = (
            c for c in commits if asked.event == "changed" or (c.balance > 0) == (asked.event == "added")
        )
        found = list(islice(wanted, MAX_RECENT if asked.event == "changed" else 1))
    return [_finding(history, c, next(_hunks(history, c, selection.text or ""), None)) for c in found]


def _hunks(history: History, commit: Commit, text: str) -> Iterator[Evidence]:
    sign = "-" if commit.balance < 0 else "+"
    # The code says more than the changelog or the test that came with it.
    changes = sorted(commit.changes, key=lambda c: bool(re.search(r"(?i)test|\.(md|rst|txt)$", c.path)))
    for hunk in history.hunks(Diff(None, commit, changes[:3])):
        if any(line.startswith(sign) and text.lower() in line.lower() for line in hunk.text.split("\n")):
            yield hunk


def _of_message(history: History, asked: Asked, within: Selection, subject: str) -> list[Finding]:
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
                return [_finding(history, commit)]
    return []


def _finding(history: History, commit: Commit, hunk: Evidence | None = None) -> Finding:
    return Finding(commit, history.message(commit, MESSAGE_BYTES), hunk)
