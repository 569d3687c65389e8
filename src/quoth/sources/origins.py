"""Working out what a path or URL that someone typed stands for."""

import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from quoth.errors import InvalidInput, NotFound, Unavailable
from quoth.git.checkout import find_checkout
from quoth.git.remote import Remote, is_url

MAX_NAME_LENGTH = 100


@dataclass(frozen=True, slots=True)
class Origin:
    kind: str
    location: str
    name: str
    subfolder: str = ""
    credentials: str | None = field(default=None, repr=False)
    has_working_tree: bool = False


def find_origin(text: str, home: Path, subfolder: str = "") -> Origin:
    text = text.strip()
    if not text or not text.isprintable():
        raise InvalidInput(
            "The path or URL is empty or holds control characters.", "Give a folder or a Git URL."
        )
    parts = PurePosixPath(subfolder.replace("\\", "/").strip("/")).parts
    if ".." in parts or not subfolder.isprintable():
        raise InvalidInput(
            f"{subfolder!r} is not a folder inside the source.", "Give a path like docs/guide."
        )
    if is_url(text) and not is_folder(text):
        remote = Remote.parse(text)
        name = parts[-1] if parts else re.split(r"[/:]", remote.url.removesuffix("/.git"))[-1]
        return Origin("mirror", remote.url, _tidy_name(name), "/".join(parts), remote.credentials)
    return _local_origin(Path(text).expanduser().joinpath(*parts), home)


def is_folder(text: str) -> bool:
    try:
        return Path(text).expanduser().is_dir()
    except (OSError, RuntimeError):
        return False


def check_name(name: str, what: str) -> str:
    name = name.strip()
    if not name or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InvalidInput(
            f"A {what}'s name needs 1 to {MAX_NAME_LENGTH} printable characters.", "Choose another."
        )
    return name


def _local_origin(path: Path, home: Path) -> Origin:
    try:
        folder = path.resolve(strict=True)
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound(f"There is no folder {path}.", "Check the path, or give a Git URL.") from None
    except (OSError, RuntimeError):
        raise Unavailable(f"The folder {path} cannot be read.", "Check its permissions.") from None
    if not folder.is_dir():
        raise InvalidInput(
            f"{path} is a file, and a source is a folder.", f"Give the folder: {folder.parent}"
        )
    if folder.is_relative_to(home):
        raise InvalidInput(f"{path} is part of Quoth's own data folder.", "Choose another folder.")
    if (found := find_checkout(folder)) is None:
        return Origin("folder", str(folder), _tidy_name(folder.name))
    checkout, subfolder = found
    name = _tidy_name(folder.name if subfolder else checkout.root.name)
    return Origin("checkout", str(checkout.root), name, subfolder, has_working_tree=not checkout.is_bare())


def _tidy_name(name: str) -> str:
    return name.removesuffix(".git").strip()[: MAX_NAME_LENGTH - 10] or "source"
