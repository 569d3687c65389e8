"""Looking at a repository on this machine, without ever writing to it or running its programs."""

import os
from dataclasses import dataclass
from pathlib import Path

from quoth.lib.git import process
from quoth.lib.git.remote import Remote


@dataclass(frozen=True, slots=True)
class Checkout:
    root: Path

    @property
    def remote(self) -> Remote:
        return Remote(self.root.as_uri())

    def is_bare(self) -> bool:
        return self._git("rev-parse", "--is-bare-repository").text == "true"

    def is_partial(self) -> bool:
        """Whether it is a partial clone, which would download into the user's repository whatever we asked it for."""
        pattern = r"^(remote\..*\.promisor|extensions\.partialclone)$"
        return self._git("config", "--get-regexp", pattern).status == 0

    def branch(self) -> str | None:
        name = self._git("symbolic-ref", "--quiet", "HEAD")
        return name.text.removeprefix("refs/heads/") if name.status == 0 else None

    def has_commits(self) -> bool:
        return self._git("rev-parse", "--verify", "--quiet", "HEAD").status == 0

    def object_format(self) -> str:
        return self._git("rev-parse", "--show-object-format").text

    def tracks(self, subfolder: str) -> bool:
        return bool(self._git("ls-files", "-z", "--", subfolder).output)

    def changed_paths(self, subfolder: str) -> dict[bytes, bool]:
        """Paths that may differ from HEAD, ignored ones aside, and whether Git still counts each in."""
        # Status would run clean filters on touched files, and Git LFS's writes into the repository.
        filters = self._git("config", "--name-only", "--get-regexp", r"^filter\.").text.split("\n")
        config = {key: "false" if key.endswith(".required") else "" for key in filters if key}
        options = ("--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
        status = self._git("status", *options, "--", subfolder or ".", config=config)
        if status.status != 0:
            raise self.remote.explain(status.complaint)
        # A path taken out of the index comes a second time, as untracked, unless it is now ignored.
        return {record[3:]: record[:2] != b"D " for record in status.output.split(b"\0") if record}

    def _git(self, *arguments: str, config: dict[str, str] | None = None) -> process.Outcome:
        # Found with -C, not named with --git-dir, so that Git's check of the folder's owner applies.
        command = ["-C", str(self.root), "--literal-pathspecs", *arguments]
        return process.run(command, process.owner_environment(config))


def find_checkout(folder: Path) -> tuple[Checkout, str] | None:
    """The repository that holds this folder, and the folder's path within it."""
    if not any((parent / ".git").exists() for parent in (folder, *folder.parents)) and not _looks_bare(
        folder
    ):
        return None
    probe = Checkout(folder)
    found = probe._git("rev-parse", "--is-bare-repository", "--is-inside-git-dir", "--show-prefix")
    if found.status != 0:
        if "dubious ownership" in found.complaint:
            raise probe.remote.explain(found.complaint)
        return None
    bare, inside_git_dir, prefix = os.fsdecode(found.output).removesuffix("\n").split("\n", 2)
    if inside_git_dir == "true":
        git_dir = Path(os.fsdecode(probe._git("rev-parse", "--absolute-git-dir").output).removesuffix("\n"))
        return Checkout(git_dir if bare == "true" else git_dir.parent), ""
    subfolder = prefix.removesuffix("/")
    checkout = Checkout(folder.parents[subfolder.count("/")] if subfolder else folder)
    # A folder that merely lies below a repository (a home folder under Git, say) is a plain folder.
    if subfolder and not checkout.tracks(subfolder):
        return None
    return checkout, subfolder


def _looks_bare(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir()
