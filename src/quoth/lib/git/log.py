"""Walking commits and comparing trees. Only object ids and literal paths ever reach git from here.

Git is never asked to find renames: it would compare the files that the caller goes on to hide.
"""

import re
import tempfile
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, NamedTuple

from quoth.base.errors import Damaged
from quoth.base.evidence import RefKind
from quoth.lib.git import process
from quoth.lib.git.store import BareStore, lines_file

_RAW = ("--raw", "-z", "-r", "--no-abbrev", "--no-renames", "--ignore-submodules=none")
_NO_DRIVERS = ("--no-ext-diff", "--no-textconv", "--no-color")
_AS_COMMITTED = ("--no-notes", "--no-show-signature", "--encoding=UTF-8")
_FORMAT = "--format=%H%x00%P%x00%aN%x00%aI%x00%ct%x00%B"
_SPECIAL = re.compile(r"[\\.[*+?(){|^$]")
_PREFIX = re.compile(r"[0-9a-f]{7,64}")
_COMPARED = re.compile(r"^diff --git .*/(\d+)\"?$", re.MULTILINE)


class Side(NamedTuple):
    mode: str
    oid: str


class RawChange(NamedTuple):
    path: bytes
    old: Side | None
    new: Side | None


@dataclass(slots=True)
class RawCommit:
    id: str
    parents: list[str]
    author: str
    date: datetime
    committed: int
    message: str
    # Against its first parent, and only those that the walk asked for.
    changes: list[RawChange] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Ref:
    kind: RefKind
    name: str
    commit: str
    date: datetime


def walk(
    store: BareStore,
    limit: process.Limit,
    *tips: str,
    stop: str | None = None,
    path: str = "",
    since: datetime | None = None,
    text: str | None = None,
    in_changed_lines: bool = False,
    words: Sequence[str] = (),
    author: str = "",
    oldest_first: bool = False,
    alone: bool = False,
    mailmap: str = "",
) -> Generator[RawCommit]:
    """`text` keeps the changes that add or remove it, and `words` the commits whose message holds them all.

    `mailmap` is the id of the blob by which authors are named.
    """
    options = ["--root", "--fixed-strings", "--regexp-ignore-case", "--all-match"]
    if text:
        options += ["--no-merges", "-G" + _SPECIAL.sub(r"\\\g<0>", text) if in_changed_lines else f"-S{text}"]
    else:
        options.append("--diff-merges=first-parent")
    options += [f"--grep={word}" for word in words]
    options += [f"--author={author}"] if author else []
    options += [f"--max-age={max(0, int(since.timestamp()))}"] if since else []
    options += ["--reverse"] * oldest_first + ["--no-walk"] * alone + [*tips] + ([f"^{stop}"] if stop else [])
    # Set even when empty, or Git would take the one at the store's HEAD.
    command = ("-c", f"mailmap.blob={mailmap}", "log", "--use-mailmap")
    arguments = (
        *command,
        *_RAW,
        *_NO_DRIVERS,
        *_AS_COMMITTED,
        _FORMAT,
        *options,
        "--",
        *filter(None, [path]),
    )
    commit = None
    with closing(records(store, arguments, limit)) as fields:
        for record in fields:
            if commit is not None and record.lstrip(b"\n").startswith(b":"):
                commit.changes.append(_change(record, next(fields)))
                continue
            if commit is not None:
                yield commit
            parents, author, date, committed, message = (
                next(fields).decode(errors="replace") for _ in range(5)
            )
            seconds = int(committed) if committed.isdigit() else 0
            commit = RawCommit(
                record.decode().strip(), parents.split(), author, _date(date), seconds, message
            )
    if commit is not None:
        yield commit


def changes_between(store: BareStore, limit: process.Limit, base: str, target: str) -> list[RawChange]:
    fields = records(store, ("diff-tree", *_RAW, *_NO_DRIVERS, base, target, "--"), limit)
    return [_change(record, next(fields)) for record in fields]


def patches(store: BareStore, limit: process.Limit, pairs: Sequence[tuple[str, str]]) -> list[str]:
    """The hunks between each pair of texts. They are compared under made-up names, so no attribute applies."""
    found = [""] * len(pairs)
    with tempfile.TemporaryDirectory(dir=store.path) as scratch:
        folders = Path(scratch, "old"), Path(scratch, "new")
        for side, folder in enumerate(folders):
            folder.mkdir()
            for number, pair in enumerate(pairs):
                (folder / str(number)).write_bytes(pair[side].encode())
        arguments = ("diff", "--no-index", "--no-renames", "--text", *_NO_DRIVERS, "--", *map(str, folders))
        parts = _COMPARED.split(output(store, arguments, limit, success=(0, 1)).decode(errors="replace"))
    for name, patch in zip(parts[1::2], parts[2::2], strict=True):
        found[int(name)] = patch[patch.find("\n@@") + 1 :]
    return found


def dated_refs(store: BareStore) -> list[Ref]:
    """Branches and tags that lead to a commit, the newest first."""
    fields = "%(refname) %(objecttype) %(objectname) %(*objecttype) %(*objectname) %(creatordate:iso-strict)"
    options = ("--sort=-version:refname", "--sort=-creatordate", f"--format={fields}")
    refs = []
    for line in filter(
        None, store.must("for-each-ref", *options, "refs/heads/", "refs/tags/").text.split("\n")
    ):
        full_name, kind, oid, peeled_kind, peeled, date = line.split(" ")
        _, namespace, name = full_name.split("/", 2)
        if "commit" in (kind, peeled_kind):
            refs.append(Ref("tag" if namespace == "tags" else "branch", name, peeled or oid, _date(date)))
    return refs


def tag_before(store: BareStore, commit: str) -> str | None:
    """The nearest tag among a commit's ancestors."""
    described = store.run("describe", "--tags", "--abbrev=0", f"{commit}^")
    return described.text if described.status == 0 else None


def commits_starting(store: BareStore, prefix: str) -> list[str]:
    if not _PREFIX.fullmatch(prefix):
        return []
    objects = store.run("rev-parse", f"--disambiguate={prefix}").text.split()
    return [oid for oid in objects if store.commit(oid) == oid]


def unreachable(store: BareStore, commits: Collection[str], tip: str | None) -> set[str]:
    """Those that no branch or tag leads to, nor `tip`: what was force-pushed away, and snapshots."""
    held = store.sizes(commits).keys()
    if not held:
        if tip and not store.commit(tip):
            raise Damaged(store.path)
        return set(commits)
    with lines_file([*held, *([f"^{tip}"] if tip else [])]) as request:
        lost = store.must("rev-list", "--stdin", "--not", "--branches", "--tags", stdin=request).text.split()
    return set(commits) - (held - set(lost))


def shallow_edge(store: BareStore) -> frozenset[str]:
    """The commits whose parents a shallow clone lacks."""
    file = store.path / "shallow"
    return frozenset(file.read_text().split() if file.exists() else ())


def output(
    store: BareStore,
    arguments: Iterable[str],
    limit: process.Limit,
    success: Collection[int] = (0,),
    stdin: IO[bytes] | None = None,
) -> bytes:
    """All that a command prints, without NULs."""
    return b"".join(records(store, arguments, limit, success, stdin))


def records(
    store: BareStore,
    arguments: Iterable[str],
    limit: process.Limit,
    success: Collection[int] = (0,),
    stdin: IO[bytes] | None = None,
) -> Generator[bytes]:
    command = [f"--git-dir={store.path}", "--literal-pathspecs", *arguments]
    status = yield from process.records(command, process.isolated_environment(), limit, stdin)
    if status not in success:
        raise Damaged(store.path)


def _change(header: bytes, path: bytes) -> RawChange:
    old_mode, new_mode, old, new, _ = header.decode().lstrip("\n:").split(" ")
    sides: Iterator[Side | None] = (
        Side(mode, oid) if oid.strip("0") else None for mode, oid in ((old_mode, old), (new_mode, new))
    )
    return RawChange(path, next(sides), next(sides))


def _date(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        # A commit can claim any date, or none.
        return datetime.fromtimestamp(0, UTC)
