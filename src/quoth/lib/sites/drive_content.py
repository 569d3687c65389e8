"""Getting the bytes of Drive's files, and its own documents in forms that Quoth's readers take."""

import io
import re
import shutil
import zipfile
from collections.abc import Iterator

from pydantic import Field

from quoth.lib.documents import MAX_FILE_BYTES
from quoth.lib.hosts import errors
from quoth.lib.sites.drive_api import GoogleApi, GoogleShape
from quoth.lib.sites.drive_files import ALL_DRIVES, NATIVE, File
from quoth.lib.sites.escapes import without_escapes
from quoth.lib.sites.files import file_suffix, why_unread
from quoth.lib.sites.protocol import LeftOut

_OFFICE = "application/vnd.openxmlformats-officedocument."
# CSV would hold one sheet, and Word would hold comments and suggestions, which a viewer may not see.
_EXPORTS = {
    f"{NATIVE}document": (".md", "text/markdown"),
    f"{NATIVE}spreadsheet": (".xlsx", f"{_OFFICE}spreadsheetml.sheet"),
    f"{NATIVE}presentation": (".pptx", f"{_OFFICE}presentationml.presentation"),
    f"{NATIVE}drawing": (".pdf", "application/pdf"),
}
_COMMENTS = re.compile(r"(xl|ppt)/(comments|threadedComments|persons|commentAuthors|authors)")
_IMAGE_DATA = re.compile(r"\[image\d+\]: <?data:")
_IMAGE = re.compile(r"!\[([^\[\]]*)\]\[image\d+\]")


class _Links(GoogleShape):
    export_links: dict[str, str] = Field(default_factory=dict)


def format_of(file: File) -> tuple[str, LeftOut | None]:
    """The suffix that names its reader, and why it cannot be read, if that is known already."""
    if file.shortcut_details:
        return "", "shortcut"
    unread: LeftOut | None
    if file.mime_type.startswith(NATIVE):
        suffix, _ = _EXPORTS.get(file.mime_type, ("", ""))
        unread = None if suffix else "unsupported"
    else:
        suffix = file_suffix(file.name, file.mime_type)
        unread = why_unread(file.name, suffix, file.size)
    return suffix, unread or (None if file.capabilities.can_download else "refused")


def content_of(file_id: str, mime_type: str, api: GoogleApi, editors: GoogleApi) -> bytes:
    """`editors` is docs.google.com, whose exports have no limit of 10 MB."""
    if mime_type not in _EXPORTS:
        return api.download(f"/files/{file_id}", MAX_FILE_BYTES, {**ALL_DRIVES, "alt": "media"})
    suffix, wanted = _EXPORTS[mime_type]
    try:
        content = api.download(f"/files/{file_id}/export", MAX_FILE_BYTES, {"mimeType": wanted})
    except errors.TooLarge:
        links = api.get(f"/files/{file_id}", _Links, {**ALL_DRIVES, "fields": "exportLinks"}).export_links
        if not links.get(wanted, "").startswith(f"{editors.base_url}/"):
            raise
        content = editors.download(links[wanted].removeprefix(editors.base_url), MAX_FILE_BYTES)
    if suffix == ".md":
        return "\n".join(_plain_lines(content.decode(errors="replace"))).encode()
    return _without_comments(content)


def _plain_lines(markdown: str) -> Iterator[str]:
    """Docs writes each image out in base64, and puts a backslash before most punctuation."""
    in_code = False
    for line in markdown.split("\n"):
        if line.lstrip().startswith("```"):
            in_code = not in_code
        if in_code:
            yield line
        elif not _IMAGE_DATA.match(line):
            yield without_escapes(_IMAGE.sub(r"\1", line).replace("&nbsp;", " "))


def _without_comments(content: bytes) -> bytes:
    """An export holds the comments that the credentials see, and Drive shows none to a mere viewer."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content
    kept = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as exported, zipfile.ZipFile(kept, "w") as copy:
        for member in exported.infolist():
            if not _COMMENTS.match(member.filename):
                # Undated, so that the same document gives the same bytes.
                with exported.open(member) as source, copy.open(_undated(member), "w") as target:
                    shutil.copyfileobj(source, target)
    return kept.getvalue()


def _undated(member: zipfile.ZipInfo) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(member.filename)
    entry.compress_type = zipfile.ZIP_DEFLATED
    return entry
