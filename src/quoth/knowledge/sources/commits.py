"""Reading a commit of a Git source."""

from quoth.base.errors import Damaged, Unavailable
from quoth.base.files import display_path
from quoth.base.progress import Step
from quoth.knowledge.sources.manifest import Manifest
from quoth.knowledge.sources.manifest_builder import ManifestBuilder
from quoth.knowledge.sources.storage import SourceFiles
from quoth.lib.git.store import SUBMODULE_MODE, SYMLINK_MODE

_WITHOUT_CONTENT = {SYMLINK_MODE: "symlink", SUBMODULE_MODE: "submodule"}
REPORT_EVERY = 200


def take_commit(
    builder: ManifestBuilder,
    source_files: SourceFiles,
    commit: str,
    subfolder: str,
    present: Manifest | None = None,
) -> None:
    """Give the builder every file of a commit that lies below `subfolder`.

    For another commit than the source's own, `present` says which files have been excluded under a later name.
    """
    items = source_files.git.items(commit, subfolder)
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
        if path in builder.entries or not {"", ".", "..", ".git"}.isdisjoint(path.split("/")):
            continue
        if present and present.was_excluded_file(path, item.oid):
            builder.skip(path, "excluded")
        elif item.mode in _WITHOUT_CONTENT:
            builder.skip(path, _WITHOUT_CONTENT[item.mode])
        elif builder.admits(path) and not builder.reuse(path, item.oid):
            unread[path] = item.oid
    sizes = source_files.git.sizes(set(unread.values()))
    for done, (path, oid) in enumerate(unread.items()):
        if done % REPORT_EVERY == 0:
            builder.report(Step("reading_files", "", done, len(unread)))
        if oid not in sizes:
            raise Damaged(source_files.git.path)
        if builder.fits(path, sizes[oid]):
            builder.take(path, oid, source_files.original(oid))
    builder.finish()
