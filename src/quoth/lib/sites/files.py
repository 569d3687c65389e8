"""Which of a site's files and attachments are worth downloading, and which reader takes each."""

import mimetypes
import re
from typing import Literal

from quoth.lib.documents import MAX_FILE_BYTES, refusal_by_name
from quoth.lib.documents.formats import extension, is_document

# A file of no kind that Quoth knows may be code or settings. One that is larger is taken to be binary.
MAX_UNKNOWN_BYTES = 4 * 2**20
_MEDIA = ("audio/", "video/", "image/", "font/")


def file_suffix(name: str, mime_type: str = "") -> str:
    """The one in its name, unless only its type tells that it is a document, as with a PDF called "Plan v1.2"."""
    ending = extension(name)
    named = f".{ending}" if re.fullmatch(r"[a-z][a-z0-9]{0,9}", ending) else ""
    by_type = mimetypes.guess_extension(mime_type) or ""
    is_told_by_type = is_document(f"file{by_type}") and not (named and mime_type.startswith("text/"))
    return by_type if is_told_by_type and not is_document(name) else named


def why_unread(name: str, suffix: str, size: int | None = None) -> Literal["unsupported", "too_large"] | None:
    """What its name and size already say against it."""
    path = name + suffix
    if is_document(path):
        if refusal_by_name(path, in_repository=False):
            return "unsupported"
        return "too_large" if (size or 0) > MAX_FILE_BYTES else None
    # TypeScript shares its suffix with a kind of video.
    is_media = suffix != ".ts" and (mimetypes.guess_type(f"file{suffix}")[0] or "").startswith(_MEDIA)
    return "unsupported" if is_media or (size or 0) > MAX_UNKNOWN_BYTES else None
