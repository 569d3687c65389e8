"""Bringing a remote's branches and tags into the store."""

from dataclasses import dataclass

from quoth.base.cancellation import Cancellation
from quoth.base.errors import NotFound
from quoth.lib.git import process
from quoth.lib.git.remote import Remote
from quoth.lib.git.store import BareStore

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


@dataclass(frozen=True, slots=True)
class Head:
    """Where a repository stands. No commit: it has none yet. No branch: its HEAD is detached."""

    commit: str | None
    branch: str | None


def fetch(
    store: BareStore,
    remote: Remote,
    *,
    branch: str | None = None,
    head_only: bool = False,
    timeout: float,
    cancellation: Cancellation,
) -> Head:
    """Fetch, and return the head of `branch`, or of the remote's default one."""

    def talk(*arguments: str) -> str:
        command = [f"--git-dir={store.path}", *arguments]
        outcome = process.run(command, remote.environment(), timeout=timeout, cancellation=cancellation)
        if outcome.status != 0:
            raise remote.explain(outcome.complaint)
        return outcome.text

    default, advertised = _parse_listing(
        talk("ls-remote", "--symref", "--", remote.url, "HEAD", "refs/heads/*", "refs/tags/*")
    )
    if not advertised:
        return Head(None, branch)
    if not store.exists():
        store.create("sha256" if len(next(iter(advertised.values()))) == 64 else "sha1")

    branches = [name.removeprefix(_BRANCHES) for name in advertised if name.startswith(_BRANCHES)]
    if branch is None:
        branch = default if "HEAD" in advertised else _likely_default(branches)
    elif branch not in branches:
        raise NotFound(f"{remote.url} has no branch {branch!r}.", "Choose one with `quoth sync --branch`.")

    detached = branch is None and "HEAD" in advertised
    if head_only:
        if (commit := advertised.get("HEAD")) and store.refs("refs/quoth/").get("head") != commit:
            talk(*_FETCH, "--depth=1", "--", remote.url, f"+HEAD:{_DETACHED_HEAD}")
        return Head(store.refs("refs/quoth/").get("head"), branch)
    held = {name: oid for name, oid in store.refs("refs/").items() if name.startswith(("heads/", "tags/"))}
    wanted = {name.removeprefix("refs/"): oid for name, oid in advertised.items() if name != "HEAD"}
    if held != wanted or detached:
        extra = [f"+HEAD:{_DETACHED_HEAD}"] if detached else []
        talk(*_FETCH, "--update-shallow", "--", remote.url, *_REFSPECS, *extra)
    if detached:
        return Head(store.refs("refs/quoth/").get("head"), None)
    return Head(store.resolve("branch", branch) if branch else None, branch)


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
