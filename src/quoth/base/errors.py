"""The one family of errors. Each edge (CLI, API, worker) renders it in its own way."""

import errno
import traceback
from datetime import datetime
from pathlib import Path, PurePath


class QuothError(Exception):
    """Something that a person can act on: what went wrong, and what to do about it."""

    code = "error"
    # When trying again can succeed, where whoever refused has said so.
    until: datetime | None = None

    def __init__(self, message: str, remedy: str = "", *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.remedy = remedy
        if code is not None:
            self.code = code

    def __str__(self) -> str:
        return f"{self.message} {self.remedy}".strip()


class InvalidInput(QuothError):
    code = "invalid_input"


class Unauthenticated(QuothError):
    code = "unauthenticated"


class NotFound(QuothError):
    """Missing, or hidden from this person: saying which would confirm that it exists."""

    code = "not_found"


class Forbidden(QuothError):
    """Visible to this person, who may not do this with it."""

    code = "forbidden"


class Conflict(QuothError):
    code = "conflict"


class LimitExceeded(QuothError):
    code = "resource_exhausted"


class Unavailable(QuothError):
    """Something outside Quoth (a remote, a folder, a model, a program) did not deliver."""

    code = "unavailable"


class DiskFull(Unavailable):
    code = "disk_full"

    def __init__(self, whose: str = "The data folder's") -> None:
        super().__init__(f"{whose} disk is full.", "Free some space. Nothing that was stored is lost.")


class Damaged(Unavailable):
    """Part of what Quoth holds of a source cannot be read. `where` tells which source, and is never shown."""

    code = "revision_unavailable"

    def __init__(self, where: Path | None = None, name: str = "this source") -> None:
        super().__init__(
            f"Part of Quoth's copy of {name} is missing or damaged.",
            "Sync it to restore it. `quoth doctor` says more.",
        )
        self.where = where


def explained(error: Exception) -> QuothError:
    """What to tell a person of any error."""
    if isinstance(error, QuothError):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return DiskFull()
    return QuothError("Quoth itself failed.", "Its log says where.", code="internal_error")


def where_raised(error: BaseException) -> str:
    """An error's type and frames, for logs. Never its message, which can quote a question or a source."""
    frames = traceback.extract_tb(error.__traceback__)[-8:]
    return " < ".join(
        [type(error).__name__, *(f"{PurePath(f.filename).name}:{f.lineno}" for f in reversed(frames))]
    )
