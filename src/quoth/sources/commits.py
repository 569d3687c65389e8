"""Reading a commit of a Git source."""

from quoth.errors import Unavailable
from quoth.git.store import SUBMODULE_MODE, SYMLINK_MODE, damaged_store
from quoth.progress import Step
from quoth.sources.intake import Intake
from quoth.sources.manifest import display_path
from quoth.sources.storage import Shelf

_WITHOUT_CONTENT = {SYMLINK_MODE: "symlink", SUBMODULE_MODE: "submodule"}
REPORT_EVERY = 200


def take_commit(intake: Intake, shelf: Shelf, commit: str, subfolder: str) -> None:
    items = shelf.git.items(commit, subfolder)
    if items is None:
        raise Unavailable(
            f"The repository has no folder {subfolder!r} at this revision.",
            "Check its spelling; if it has moved, add the source again.",
            code="folder_missing",
        )
    unread = {}
    for item in items:
        path = display_path(item.path)
        # A crafted tree can hold such names; no checkout would ever show them.
        if path in intake.entries or not {"", ".", "..", ".git"}.isdisjoint(path.split("/")):
            continue
        if item.mode in _WITHOUT_CONTENT:
            intake.skip(path, _WITHOUT_CONTENT[item.mode])
        elif intake.admits(path) and not intake.reuse(path, item.oid):
            unread[path] = item.oid
    sizes = shelf.git.sizes(set(unread.values()))
    for done, (path, oid) in enumerate(unread.items()):
        if done % REPORT_EVERY == 0:
            intake.report(Step("reading_files", "", done, len(unread)))
        if oid not in sizes:
            raise damaged_store()
        if intake.fits(path, sizes[oid]):
            intake.take(path, oid, shelf.original(oid))
    intake.finish()
