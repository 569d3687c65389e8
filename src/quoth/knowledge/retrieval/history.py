"""A Git source's commits, refs and diffs, for someone with direct access to it.

The caller checks that access: `browsing.browse` does, and so does `Roots.history`.
"""

import calendar
import os
import re
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from itertools import islice

from quoth.base.cancellation import Cancellation
from quoth.base.errors import InvalidInput, NotFound
from quoth.base.evidence import Evidence, EvidenceKind, Provenance, Revision, version_of
from quoth.base.files import display_path
from quoth.knowledge.retrieval import hunks
from quoth.knowledge.retrieval.changes import MAX_COMPARED_BYTES, FileChange, Screen
from quoth.knowledge.retrieval.tree import Tree
from quoth.lib.documents import decode
from quoth.lib.git import log
from quoth.lib.git.blame import first_releases, merges_bringing
from quoth.lib.git.process import Limit, OutOfTime
from quoth.lib.secrets.screening import holds_private_key

DEADLINE_SECONDS = 20
MAX_PATHS = 20
MAX_MESSAGE_BYTES = 16 * 1024
MAX_RENAMES_FOLLOWED = 20
COMPARED_AT_ONCE = 50
SCREENED_AT_ONCE = 200
RELEASES_SECONDS = 10
# What a page of commits may lack.
GAPS = {
    "history_shallow": "Older commits are missing from this clone.",
    "history_incomplete": "Time ran out before the oldest commits. Narrow with path or dates.",
    "releases_unknown": "Time ran out before the commits' releases were found.",
}

_DAY = re.compile(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ]\d\d:.*)?)?)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    parents: Sequence[str]
    author: str
    date: datetime
    committed: int
    message: str
    # The first of its changes that may be shown and that the search asked for.
    changes: Sequence[FileChange]
    # By how much it raised or lowered the count of the text that was searched for.
    balance: int = 0
    # The first tag that holds it, once `with_releases` has looked.
    release: str | None = None


@dataclass(frozen=True, slots=True)
class Selection:
    """Which commits are wanted."""

    path: str = ""
    # Each a date, a tag, a branch or a commit. Dates count in; `since` leaves a commit and its ancestors out.
    since: str | None = None
    until: str | None = None
    # Text that the commit added or removed, in any letter case or, with `as_name`, exactly and as a whole word.
    text: str | None = None
    as_name: bool = False
    # Also commits that edited a line which holds the text before and after.
    in_changed_lines: bool = False
    # Words that its message holds.
    words: Sequence[str] = ()
    # Words of its author's name.
    author: str = ""
    oldest_first: bool = False
    # For going through many: they are read ahead, and each lists only one change.
    to_count: bool = False


@dataclass(frozen=True, slots=True)
class CommitPage:
    commits: list[Commit]
    has_more: bool
    # Keys of GAPS.
    gaps: list[str]


@dataclass(frozen=True, slots=True)
class Diff:
    # None when it shows one commit, against its first parent.
    base: str | None
    target: Commit
    changes: list[FileChange]


class History:
    """Reads one source's Git history. Make one for each call, as its deadline starts now."""

    def __init__(
        self, tree: Tree, cancellation: Cancellation | None = None, seconds: float = DEADLINE_SECONDS
    ) -> None:
        if (tip := tree.last_commit) is None:
            raise NotFound(f"{tree.name} has no Git history.", code="history_unavailable")
        self.tree = tree
        self._tip = tip
        self.store = tree.source_files.git
        self.limit = Limit(seconds, cancellation)
        self._screen = Screen(tree, self.limit)
        self.shallow_edge = log.shallow_edge(self.store)

    @property
    def is_shallow(self) -> bool:
        # A cited commit that was saved without its history is on no branch, and cuts nothing short.
        edge = self.shallow_edge
        return bool(edge and edge - log.unreachable(self.store, edge, self._tip))

    def from_top(self, path: str) -> str:
        """A path of the source, from the top of its repository."""
        return "/".join(filter(None, (self.tree.subfolder, path)))

    def setting(self, name: str) -> str:
        """The text of a file at the repository's top that says how to read history, or "". It is never shown."""
        blob = self._setting_blob(name)
        return (blob and decode(self.tree.source_files.original(blob))) or ""

    def refs(self) -> list[log.Ref]:
        return log.dated_refs(self.store)

    def tag_before(self, commit: str) -> str | None:
        return log.tag_before(self.store, commit)

    def resolve(self, name: str) -> str:
        """The commit that a name stands for: a tag, a branch, HEAD or a reachable id, never an expression."""
        if name == "HEAD":
            return self._tip
        if named := self.store.resolve("tag", name) or self.store.resolve("branch", name):
            return named
        commits = log.commits_starting(self.store, name.lower())
        if len(found := set(commits) - log.unreachable(self.store, commits, self._tip)) != 1:
            raise NotFound(
                "There is no such tag, branch or commit.",
                "Give a plain name, or a commit id from the history.",
                code="ref_not_found",
            )
        return found.pop()

    def page(
        self, selection: Selection, query: str | None = None, offset: int = 0, limit: int = 20
    ) -> CommitPage:
        """A page of commits, the newest first. `query` is looked for in messages, and in added and removed text."""
        ways = [replace(selection, words=[query]), replace(selection, text=query)] if query else [selection]
        found: dict[str, Commit] = {}
        gaps = ["history_shallow"] if self.is_shallow else []
        try:
            for way in ways:
                with closing(self.commits(way)) as commits:
                    for commit in islice(commits, offset + limit + 1):
                        found[commit.id] = commit
        except OutOfTime:
            gaps.append("history_incomplete")
        ordered = sorted(found.values(), key=lambda c: -c.committed) if query else list(found.values())
        shown = ordered[offset : offset + limit]
        try:
            shown = self.with_releases(shown)
        except OutOfTime:
            gaps.append("releases_unknown")
        return CommitPage(shown, len(ordered) > offset + limit, gaps)

    def with_releases(self, commits: Sequence[Commit]) -> list[Commit]:
        """The commits, each with the first tag that holds it. May raise OutOfTime, after a time of its own."""
        with self.limit.restarted(RELEASES_SECONDS):
            releases = first_releases(self.store, self.limit, {each.id: each.committed for each in commits})
        return [replace(commit, release=releases.get(commit.id)) for commit in commits]

    def merges_bringing(self, ids: Sequence[str]) -> dict[str, list[str]]:
        """The first merges that brought each commit into another branch. May raise OutOfTime, after its own time."""
        with self.limit.restarted(RELEASES_SECONDS):
            return merges_bringing(self.store, self.limit, ids, self._tip)

    def commits(self, selection: Selection) -> Generator[Commit]:
        """The commits with a change that may be shown, following a file through renames. May raise OutOfTime."""
        path = plain_path(selection.path)
        if any("\0" in text or "\n" in text for text in (selection.text or "", *selection.words)):
            raise InvalidInput("The text to look for spans lines.", "Give one line of it.")
        stop, first_day = self._bound(selection.since, is_end=False)
        tip, last_day = self._bound(selection.until, is_end=True)
        follows_renames = not (selection.text or selection.words or selection.oldest_first)
        for _ in range(MAX_RENAMES_FOLLOWED):
            walk = log.walk(
                self.store,
                self.limit,
                tip or self._tip,
                stop=stop,
                path=self.from_top(path),
                # Days are the author's own, in whatever zone.
                since=datetime.combine(first_day, time(), UTC) - timedelta(days=1) if first_day else None,
                text=selection.text,
                in_changed_lines=selection.in_changed_lines,
                words=selection.words,
                author=selection.author,
                oldest_first=selection.oldest_first,
                mailmap=self._mailmap,
            )
            last = None
            with closing(walk):
                for last in self._read_ahead(walk) if selection.to_count else walk:
                    in_period = (first_day or date.min) <= last.date.date() <= (last_day or date.max)
                    if in_period and (commit := self._shown(last, selection)):
                        yield commit
            if not (follows_renames and path and last and last.parents):
                return
            # The walk ended where the path first appeared. If that was a rename, carry on under the old name.
            if (old_path := self._renamed_from(last, path)) is None:
                return
            tip, path = last.parents[0], old_path

    def changing(self, path: bytes, ids: Collection[str]) -> Iterator[Commit]:
        """Those of these commits whose change to a file, named from the repository's top, may be shown."""
        selection, remaining = Selection(display_path(path), to_count=True), iter(ids)
        while batch := list(islice(remaining, SCREENED_AT_ONCE)):
            walk = log.walk(
                self.store, self.limit, *batch, path=os.fsdecode(path), alone=True, mailmap=self._mailmap
            )
            yield from filter(None, (self._shown(raw, selection) for raw in self._read_ahead(walk)))

    def arrival(self, path: str) -> Commit | None:
        """The commit that added a file, under the first of its names that may be shown."""
        found = None
        with closing(self.commits(Selection(path, to_count=True))) as commits:
            for commit in commits:
                [change] = commit.changes
                if change.old is None and not (commit.parents and self._old_name(commit, change.path)):
                    found = commit
                    # A merge may only repeat what its branch did.
                    if len(commit.parents) < 2:
                        break
        return found

    def diff(self, target: str, base: str | None = None, path: str = "") -> Diff:
        """One commit's changes, or those between two, at or below `path`. May raise OutOfTime."""
        path = plain_path(path)
        [raw] = log.walk(self.store, self.limit, self.resolve(target), alone=True, mailmap=self._mailmap)
        commit = self._shown(raw, Selection())
        if base is not None:
            base = self.resolve(base)
            changes = log.changes_between(self.store, self.limit, base, raw.id)
        elif raw.id in self.shallow_edge:
            raise NotFound(
                "This is a shallow clone, which lacks what came before that commit.",
                code="history_unavailable",
            )
        else:
            changes = raw.changes
        # A commit that only touched hidden files still bounds a range, but says nothing of itself.
        blank = Commit(raw.id, (), "", raw.date, raw.committed, "", ())
        return Diff(base, commit or blank, self._changes(changes, path))

    def patches(self, changes: Sequence[FileChange]) -> Iterator[tuple[FileChange, str | None]]:
        """Each change with its patch, or None if it is binary, too large, a link or a submodule."""
        for start in range(0, len(changes), COMPARED_AT_ONCE):
            batch = changes[start : start + COMPARED_AT_ONCE]
            texts = [self._screen.texts(change) for change in batch]
            found = log.patches(self.store, self.limit, [pair or ("", "") for pair in texts])
            for change, pair, patch in zip(batch, texts, found, strict=True):
                yield change, patch if pair else None

    def hunks(self, diff: Diff) -> Iterator[Evidence]:
        """A diff as evidence, one piece for each hunk."""
        for change, patch in self.patches(diff.changes):
            provenance = Provenance(diff.base, change.old_path)
            entry = self.tree.contents.manifest.entries.get(change.path)
            for hunk in hunks.hunks(patch or ""):
                evidence = self._evidence("diff", diff.target.id, hunk.text, provenance)
                yield replace(
                    evidence,
                    path=change.path,
                    start_line=hunk.start_line,
                    end_line=hunk.end_line,
                    guessed_encoding=entry.guessed_encoding if entry else None,
                )

    def message(self, commit: Commit, max_bytes: int = MAX_MESSAGE_BYTES) -> Evidence:
        """A commit's message as evidence. It holds the author, date and release, so that those can be cited too."""
        day = commit.date.date()
        spelt = f"{day.day} {calendar.month_name[day.month]} {day.year}"
        message = hunks.shortened(commit.message, max_bytes)
        head = [f"commit {commit.id}", f"Author: {commit.author}", f"Date: {day} ({spelt})"]
        head += [f"First release: {commit.release}"] if commit.release else []
        text = "\n".join([*head, "", message]).rstrip()
        paths = tuple(change.path for change in commit.changes)
        return self._evidence("commit", commit.id, text, Provenance(paths=paths))

    @cached_property
    def _mailmap(self) -> str:
        return self._setting_blob(".mailmap") or ""

    def _setting_blob(self, name: str) -> str | None:
        if self.tree.subfolder:
            blob = self.store.blob_at(self.tree.revision.id, name)
        else:
            # Through the manifest, so that an excluded one is not read. A question's limit renames nobody.
            entry = (self.tree.whole or self.tree).contents.manifest.entries.get(name)
            blob = entry.blob if entry and entry.key else None
        return blob if blob and self.store.sizes([blob]).get(blob, 0) <= MAX_COMPARED_BYTES else None

    def _read_ahead(self, walk: Iterator[log.RawCommit]) -> Iterator[log.RawCommit]:
        while batch := list(islice(walk, SCREENED_AT_ONCE)):
            self._screen.measure(change for raw in batch for change in self._screen.by_name(raw.changes))
            yield from batch

    def _evidence(self, kind: EvidenceKind, commit: str, text: str, provenance: Provenance) -> Evidence:
        return Evidence(
            kind=kind,
            source_id=self.tree.source_id,
            source=self.tree.name,
            revision=Revision(commit, "commit"),
            path="",
            version=version_of(text),
            blob="",
            start_line=1,
            end_line=text.count("\n") + 1,
            text=text,
            provenance=provenance,
        )

    def _shown(self, raw: log.RawCommit, selection: Selection) -> Commit | None:
        """The commit as it may be shown. None if it is not selected, or touched only hidden files."""
        # Git also matches the author's address, and parts of words.
        if selection.author and not re.search(rf"(?i)\b{re.escape(selection.author)}\b", raw.author):
            return None
        # Where a shallow clone begins, every file looks newly added.
        if raw.id in self.shallow_edge and (selection.text or selection.path or self.tree.subfolder):
            return None
        changes: Iterable[FileChange] = self._screen.by_content(self._screen.by_name(raw.changes))
        balance = 0
        if selection.text:
            changes, balance = self._changing_text(changes, selection.text, selection)
            if not changes:
                return None
        shown = list(islice(changes, 1 if selection.to_count else MAX_PATHS))
        if not shown and (raw.changes or self.tree.subfolder or self.tree.only or selection.path):
            return None
        message = raw.message.replace("\r\n", "\n").strip()
        if holds_private_key(message):
            if selection.words:
                return None
            message = "(This message is withheld: it holds a private key.)"
        elif (masked := self.tree.masked(message)) != message:
            # Git looked for the words in the secrets too.
            if not all(word.lower() in masked.lower() for word in selection.words):
                return None
            message = masked
        author = hunks.shortened(raw.author, 200)
        return Commit(raw.id, raw.parents, author, raw.date, raw.committed, message, shown, balance)

    def _changing_text(
        self, changes: Iterable[FileChange], text: str, selection: Selection
    ) -> tuple[list[FileChange], int]:
        """The changes that add or remove the text, and by how much they raise its count in all."""
        word = re.escape(text)
        pattern = re.compile(rf"(?<!\w){word}(?!\w)" if selection.as_name else f"(?i){word}")
        differences = [(change, self._difference(change, pattern, selection)) for change in changes]
        net: Counter[str] = Counter()
        for _, difference in differences:
            net.update(difference)
        # A file counts if it went the same way as the whole commit. So text that only moved counts nowhere.
        counted = [
            change
            for change, difference in differences
            if any(count * net[line] > 0 for line, count in difference.items())
        ]
        return counted, net.total()

    def _difference(self, change: FileChange, pattern: re.Pattern[str], selection: Selection) -> Counter[str]:
        """How many more matches, or more of each matching line, the file holds afterwards."""
        old, new = (
            Counter(line.strip() for line in text.split("\n") if pattern.search(line))
            if selection.in_changed_lines
            else Counter({"": len(pattern.findall(text))})
            for text in self._screen.texts(change) or ("", "")
        )
        new.subtract(old)
        return new

    def _changes(self, raw: Sequence[log.RawChange], path: str) -> list[FileChange]:
        named = list(self._screen.by_name(raw))
        # The other half of a rename may lie outside `path`.
        may_be_renamed = any(change.is_under(path) and change.status != "modified" for change in named)
        wanted = (c for c in named if c.is_under(path) or (may_be_renamed and c.status != "modified"))
        changes = self._screen.with_renames(list(self._screen.by_content(wanted)))
        return [change for change in changes if change.is_under(path)]

    def _renamed_from(self, commit: log.RawCommit, path: str) -> str | None:
        if not any(c.path == path and c.old is None for c in self._screen.by_name(commit.changes)):
            return None
        return self._old_name(commit, path)

    def _old_name(self, commit: log.RawCommit | Commit, path: str) -> str | None:
        raw = log.changes_between(self.store, self.limit, commit.parents[0], commit.id)
        return next((change.old_path for change in self._changes(raw, path) if change.path == path), None)

    def _bound(self, name: str | None, *, is_end: bool) -> tuple[str | None, date | None]:
        """A commit or a day. A year or a month stands for its first or last day."""
        if name is None:
            return None, None
        try:
            return self.resolve(name), None
        except NotFound as error:
            if not (match := _DAY.fullmatch(name)):
                raise NotFound(error.message, "Or give a date as YYYY-MM-DD.", code=error.code) from None
        try:
            year, month = int(match[1]), int(match[2] or (12 if is_end else 1))
            day = int(match[3] or (calendar.monthrange(year, month)[1] if is_end else 1))
            return None, max(date(year, month, day), date(1970, 1, 1))
        except ValueError:
            raise InvalidInput("There is no such date.", "Write it as YYYY-MM-DD.") from None


def plain_path(path: str) -> str:
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if ".." in parts or "\0" in path:
        raise InvalidInput(
            "A path is relative to its source's folder, without .. parts.", code="path_invalid"
        )
    return "/".join(parts)
