"""Working out what a path or URL that someone typed stands for."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from quoth.base.errors import Conflict, InvalidInput, NotFound, Unavailable
from quoth.base.names import MAX_NAME_LENGTH, tidy_name
from quoth.knowledge.connectors.checkout import CHECKOUT
from quoth.knowledge.connectors.folder import FOLDER
from quoth.knowledge.connectors.git_url import GIT_URL
from quoth.knowledge.connectors.registry import connector_for
from quoth.knowledge.connectors.uploads import UPLOADS
from quoth.lib.documents import MAX_FILE_BYTES, decode
from quoth.lib.git.addresses import identity_of
from quoth.lib.git.checkout import find_checkout
from quoth.lib.git.permalinks import pages_of
from quoth.lib.git.remote import Remote, is_url
from quoth.lib.secrets.screening import holds_private_key, is_secret_name
from quoth.platform.store.tables.sources import Source

# Not str.isprintable, which also refuses the no-break and ideographic spaces of real folder names.
_CONTROL = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a source's files come from. `kind` names its connector, and `name` is the one to suggest."""

    kind: str
    location: str
    name: str
    subfolder: str = ""
    credentials: str | None = field(default=None, repr=False)
    has_working_tree: bool = False


UPLOADS_ORIGIN = Origin(UPLOADS.kind, "", "Uploads")


def find_origin(text: str, home: Path, subfolder: str = "") -> Origin:
    """The Git URL, repository or folder that someone typed."""
    text = text.strip()
    if not text or _CONTROL.search(text):
        raise InvalidInput(
            "The path or URL is empty or holds control characters.", "Give a folder or a Git URL."
        )
    parts = PurePosixPath(subfolder.replace("\\", "/").strip("/")).parts
    if ".." in parts or _CONTROL.search(subfolder):
        raise InvalidInput(
            f"{subfolder!r} is not a folder inside the source.", "Give a path like docs/guide."
        )
    if is_url(text) and not is_folder(text):
        remote = Remote.parse(text)
        name = (
            parts[-1]
            if parts
            else unquote(re.split(r"[/:]", remote.url.removesuffix("/.git"))[-1]).replace("/", " ")
        )
        return Origin(GIT_URL.kind, remote.url, _tidy_name(name), "/".join(parts), remote.credentials)
    return _local_origin(_expanded(text).joinpath(*parts), home)


def is_same_repository(location: str, other: str) -> bool:
    """Whether two locations are equal, or are usual spellings of one Git URL."""

    def identity(url: str) -> str:
        # At some hosts the paths for SSH and for HTTPS differ, and lead to one page.
        pages = pages_of(url)
        return identity_of(pages.url if pages else url)

    return location == other or identity(location) == identity(other)


def find_place(text: str, known: Sequence[Source], home: Path) -> Origin | str:
    """What `--in` means: the name or id of a known source, or an origin."""
    if named := [source for source in known if text in (source.id, source.name)]:
        if not is_folder(text) or any(is_folder_of(text, source) for source in named):
            return text
        raise Conflict(
            f"{text!r} is both a folder here and the name of a source elsewhere ({named[0].location}).",
            f"Write ./{text} for the folder, or {named[0].id} for the source.",
        )
    if text.strip() and not (is_url(text) or set(text) & set("/\\~@") or os.path.lexists(text)):
        raise NotFound(f"There is no source or folder {text!r}.", "`quoth sources` lists the sources.")
    return find_origin(text, home)


def split_place(place: str, names: Sequence[str]) -> tuple[str, str]:
    """`shop/src/cart.py` as the longest of these names that it starts with, and the path after that."""
    name = max((name for name in names if f"{place}/".startswith(f"{name}/")), key=len, default=place)
    return name, place[len(name) :].strip("/")


def paths_by_source(places: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """The paths that each source is limited to. One that is also named with no path has no limit."""
    paths: dict[str, list[str]] = {}
    for source_id, path in dict.fromkeys(places):
        paths.setdefault(source_id, []).append(path)
    return {source_id: own for source_id, own in paths.items() if all(own)}


def find_part(text: str, known: Sequence[Source], home: Path) -> tuple[Origin | str, str]:
    """What `ask --in` means: as `find_place`, with the file or folder in it that the question is limited to."""
    names = [name for source in known for name in (source.id, source.name)]
    if text in names or is_folder(text):
        return find_place(text, known, home), ""
    if os.path.isfile(_expanded(text)):  # noqa: PTH113, as Path.is_file raises for a name that is too long
        return _source_of_file(_expanded(text).resolve(), known, home)
    name, path = split_place(text, names)
    return (name, path) if name in names else (find_place(text, known, home), "")


def _source_of_file(file: Path, known: Sequence[Source], home: Path) -> tuple[Origin | str, str]:
    """The innermost source that holds a file. If none does, the file alone becomes one."""
    roots = {Path(each.location, each.subfolder): each for each in known if connector_for(each.kind).is_local}
    for folder in file.parents:
        if folder in roots:
            return roots[folder].id, file.relative_to(folder).as_posix()
    if file.is_relative_to(home) or is_secret_name(file.as_posix()) or _holds_private_key(file):
        raise InvalidInput(f"Quoth does not read {file}: it may hold credentials.", "Choose another file.")
    return Origin(FOLDER.kind, str(file), _tidy_name(file.name)), ""


def _holds_private_key(file: Path) -> bool:
    try:
        return file.stat().st_size <= MAX_FILE_BYTES and holds_private_key(decode(file.read_bytes()) or "")
    except OSError:
        # The sync says why it cannot be read.
        return False


def exclude_globs(origin: Origin, typed: Sequence[str]) -> list[str]:
    """The excludes as typed, and also relative to the source if a shell completed them from the working folder."""
    globs = [glob.replace(os.sep, "/") for glob in typed]
    if not connector_for(origin.kind).is_local:
        return globs
    root = Path(origin.location, origin.subfolder)
    for glob in [glob for glob in globs if "/" in glob and not _CONTROL.search(glob)]:
        path = Path(os.path.realpath(_expanded(glob)))
        if root in path.parents and (inside := path.relative_to(root).as_posix()) != glob.strip("/"):
            globs.append(f"/{inside}")
    return globs


def is_folder(text: str) -> bool:
    try:
        return _expanded(text).is_dir()
    except OSError:
        return False


def is_folder_of(text: str, source: Source) -> bool:
    return is_folder(text) and _expanded(text).resolve() == Path(source.location, source.subfolder)


def _expanded(text: str) -> Path:
    # Path.expanduser raises for a name like "~drafts".
    return Path(os.path.expanduser(text))  # noqa: PTH111


def _local_origin(path: Path, home: Path) -> Origin:
    try:
        folder = path.resolve(strict=True)
    except (FileNotFoundError, NotADirectoryError):
        # It may be a mistyped URL with a token in it.
        shown = re.sub(r"[^/\\]+@(?=[\w-]+[.:])", "…@", str(path))
        raise NotFound(f"There is no folder {shown}.", "Check the path, or give a Git URL.") from None
    except (OSError, RuntimeError):
        raise Unavailable(f"The folder {path} cannot be read.", "Check its permissions.") from None
    if not folder.is_dir():
        raise InvalidInput(
            f"{path} is a file, and a source is a folder.", f"Give the folder: {folder.parent}"
        )
    if folder.is_relative_to(home):
        raise InvalidInput(f"{path} is part of Quoth's own data folder.", "Choose another folder.")
    if (found := find_checkout(folder)) is None:
        return Origin(FOLDER.kind, str(folder), _tidy_name(folder.name))
    checkout, subfolder = found
    name = _tidy_name(folder.name if subfolder else checkout.root.name)
    return Origin(CHECKOUT.kind, str(checkout.root), name, subfolder, has_working_tree=not checkout.is_bare())


def _tidy_name(name: str) -> str:
    return tidy_name(name.removesuffix(".git"))[: MAX_NAME_LENGTH - 10] or "source"
