"""Bringing a remote's branches and tags into the store."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from quoth.base.cancellation import Cancellation
from quoth.base.errors import Damaged, NotFound, Unavailable
from quoth.lib.git import process
from quoth.lib.git.reasons import reason_in
from quoth.lib.git.remote import Remote
from quoth.lib.git.store import BareStore, object_format_of

_BRANCHES = "refs/heads/"
# Never a mirror's refs/*: that imports replace refs, and its pruning deletes our refs/keep.
_REFSPECS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
_DETACHED_HEAD = "refs/quoth/head"
_FETCH = (
    "fetch",
    "--quiet",
    "--prune",
    "--no-tags",
    "--no-recurse-submodules",
    "--no-auto-gc",
    "--no-write-fetch-head",
)
# Listing a remote's refs gets this part of a fetch's time, and at least these seconds.
LISTING_SHARE = 1 / 30
LISTING_SECONDS = 60
_ORIGIN_IS_DAMAGED = "git_origin_damaged"
_CANNOT_SEND = re.compile(r"repository corruption|did not send all necessary objects")
# How many commits are asked for in turn, of a history that cannot be had whole.
_DEPTHS = [4**power for power in range(1, 10)]


@dataclass(frozen=True, slots=True)
class Head:
    """Where a repository stands. No commit: it has none yet. No branch: its HEAD is detached."""

    commit: str | None
    branch: str | None


@dataclass(frozen=True, slots=True)
class _Line:
    """The line between a store and its remote."""

    store: BareStore
    remote: Remote
    timeout: float
    cancellation: Cancellation
    variables: dict[str, str] = field(default_factory=dict)

    def talk(self, *arguments: str) -> str:
        command, remote = [f"--git-dir={self.store.path}", *arguments], self.remote
        outcome = process.run(
            command,
            remote.environment() | self.variables,
            timeout=self.timeout,
            cancellation=self.cancellation,
        )
        if outcome.status == 0:
            return outcome.text
        error = remote.explain(outcome.complaint)
        if error.code != "git_partial" and _CANNOT_SEND.search(outcome.complaint):
            error = Unavailable(
                f"The repository at {remote.url} cannot send all of its files.",
                "Run `git fsck` in it.",
                code=_ORIGIN_IS_DAMAGED,
            )
        if reason := reason_in(outcome.complaint, remote.credentials):
            error.message += f" Git said: {reason}."
        raise error

    def listing(self, *, may_prompt: bool) -> str:
        """The remote's branches and tags. A host that hangs is found out here, long before a fetch's deadline."""
        seconds = max(LISTING_SECONDS, round(self.timeout * LISTING_SHARE))
        # This also ends Git's HTTP helper, which outlives a Git that is terminated.
        silence = {"GIT_HTTP_LOW_SPEED_LIMIT": "1", "GIT_HTTP_LOW_SPEED_TIME": str(seconds)}
        timeout = self.timeout if may_prompt else min(self.timeout, 2 * seconds)
        # Version 0 of the protocol lists them in one request, and version 2 in two.
        command = ("-c", "protocol.version=0", "ls-remote", "--symref", "--", self.remote.url)
        return replace(self, timeout=timeout, variables=silence).talk(
            *command, "HEAD", "refs/heads/*", "refs/tags/*"
        )

    def fetches(self, *refspecs: str, depth: int | None = None) -> bool:
        """Fetch, and say whether the remote could send all of it."""
        try:
            how = f"--depth={depth}" if depth else "--update-shallow"
            self.talk(*_FETCH, how, "--", self.remote.url, *refspecs)
        except Unavailable as error:
            if error.code != _ORIGIN_IS_DAMAGED:
                raise
            return False
        return True

    def fetch_recent(self, refspec: str) -> None:
        """From a remote that has lost an object: one branch, with the history since about then."""
        if self.fetches(refspec):
            return
        self.talk(*_FETCH, "--depth=1", "--", self.remote.url, refspec)
        for depth in _DEPTHS:
            if not self.fetches(refspec, depth=depth):
                return


def fetch(
    store: BareStore,
    remote: Remote,
    *,
    branch: str | None = None,
    head_only: bool = False,
    may_prompt: bool = False,
    timeout: float,
    cancellation: Cancellation,
) -> Head:
    """Fetch, and return the head of `branch`, or of the remote's default one.

    With `may_prompt`, someone may be typing a passphrase or signing in, and is given the whole time for it.
    """
    line = _Line(store, remote, timeout, cancellation)
    default, advertised = _parse_listing(line.listing(may_prompt=may_prompt))
    if not advertised:
        if store.exists():
            store.drop_branches_and_tags()
        return Head(None, branch)
    if not store.exists():
        store.create(object_format_of(next(iter(advertised.values()))))

    branches = [name.removeprefix(_BRANCHES) for name in advertised if name.startswith(_BRANCHES)]
    if branch is None:
        branch = default if "HEAD" in advertised else _likely_default(branches)
    elif branch not in branches:
        raise NotFound(f"{remote.url} has no branch {branch!r}.", "Choose one with `quoth sync --branch`.")

    detached = branch is None and "HEAD" in advertised
    if head_only:
        if (commit := advertised.get("HEAD")) and store.refs("refs/quoth/").get("head") != commit:
            line.talk(*_FETCH, "--depth=1", "--", remote.url, f"+HEAD:{_DETACHED_HEAD}")
        return Head(store.refs("refs/quoth/").get("head"), branch)
    held = {name: oid for name, oid in store.refs("refs/").items() if name.startswith(("heads/", "tags/"))}
    wanted = {name.removeprefix("refs/"): oid for name, oid in advertised.items() if name != "HEAD"}
    if held == wanted and branch in branches:
        return Head(wanted[f"heads/{branch}"], branch)
    if held != wanted or detached:
        extra = [f"+HEAD:{_DETACHED_HEAD}"] if detached else []
        if not line.fetches(*_REFSPECS, *extra) and (detached or branch):
            line.fetch_recent(extra[0] if detached else f"+{_BRANCHES}{branch}:{_BRANCHES}{branch}")
            # The other branches and the tags may need nothing from before that.
            line.fetches(*_REFSPECS, *extra)
    if detached:
        return Head(store.refs("refs/quoth/").get("head"), None)
    if branch is None:
        return Head(None, None)
    if (commit := store.resolve("branch", branch)) is None:
        # The remote has this branch, so the repository is not empty.
        raise Damaged(store.path)
    return Head(commit, branch)


def fetch_commits(
    store: BareStore, remote: Remote, commits: Collection[str], *, timeout: float, cancellation: Cancellation
) -> None:
    """Fetch and keep those of these commits that the remote still gives out, though no branch leads to them."""
    for commit in sorted(commits):
        try:
            if _Line(store, remote, timeout, cancellation).fetches(commit):
                store.keep(commit)
        except Unavailable as error:
            # Anything but a refusal of this commit may pass, and the next sync can then still save it.
            if error.code not in ("git_fetch_failed", "git_not_found"):
                raise


def _parse_listing(listing: str) -> tuple[str | None, dict[str, str]]:
    default, refs = None, {}
    for line in filter(None, listing.split("\n")):
        target, _, name = line.partition("\t")
        if target.startswith("ref: "):
            if name == "HEAD":
                default = target.removeprefix(f"ref: {_BRANCHES}")
        elif name == "HEAD" or (name.startswith((_BRANCHES, "refs/tags/")) and not name.endswith("^{}")):
            refs[name] = target
    return default, refs


def _likely_default(branches: list[str]) -> str | None:
    """The branch to follow when a remote's HEAD names one that was never pushed."""
    return next((name for name in ("main", "master", *branches) if name in branches), None)
