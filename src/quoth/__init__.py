"""Answers from Git repositories and documents, cited to the exact lines and revision."""

import os
from typing import TYPE_CHECKING

from quoth.base.errors import QuothError
from quoth.base.progress import Progress, silent

if TYPE_CHECKING:
    from quoth.interfaces.client.local import Quoth

__all__ = ["QuothError", "open"]


def open(home: str | os.PathLike[str] | None = None, *, progress: Progress = silent) -> "Quoth":
    """Open a data folder as its owner, creating it on first use."""
    # Imported here so that worker processes and `quoth --help` start quickly.
    from quoth.base.settings import find_home
    from quoth.interfaces.client.local import Quoth

    return Quoth(find_home(home), progress)
